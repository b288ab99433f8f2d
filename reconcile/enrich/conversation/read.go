package conversation

import (
	"cmp"
	"iter"
	"slices"
	"strconv"

	"reconciler/reconcile/agent"
)

// Messages yields a session's messages, the newest first, without those that the user took back.
func (r Reader) Messages(src *Source, s Session) iter.Seq[*Message] {
	return r.messagesOf(r.Records(src, s))
}

func (r Reader) messagesOf(records iter.Seq[Record]) iter.Seq[*Message] {
	return func(yield func(*Message) bool) {
		failed, started := map[string]bool{}, map[string]bool{}
		undo, earlier := 0, false
		for record := range records {
			undo, earlier = undo+record.Undo, earlier || record.Begins
			if record.Started != "" {
				started[record.Started] = true
			}
			for _, result := range record.Results {
				failed[result.CallID] = failed[result.CallID] || result.Failed
			}
			for i := len(record.Messages) - 1; i >= 0; i-- {
				m := &record.Messages[i]
				if undo > 0 {
					if m.Role == User {
						undo--
					}
					continue
				}
				m.Time, m.Response = agent.Stamp(cmp.Or(m.Time, record.Time)), cmp.Or(record.Response, record.Key)
				m.Key, m.Earlier = cmp.Or(m.Key, record.Key+"."+strconv.Itoa(i)), earlier
				if m.IsCall() {
					r.completeCall(m, failed, started)
				}
				if !yield(m) {
					return
				}
			}
		}
	}
}

// completeCall uses up the call's result, since some models give every call the same id.
func (r Reader) completeCall(m *Message, failed, started map[string]bool) {
	didFail, ended := failed[m.CallID]
	m.Failed, m.Open, m.Started, m.Text = didFail, !ended, started[m.CallID], m.subject()
	delete(failed, m.CallID)
	delete(started, m.CallID)
	if slices.Contains(r.SubagentTools, m.Tool) {
		m.Mark = Subagent
	}
}

// Range is a part of a conversation, counted from its end. Its zero value is the whole.
type Range struct {
	// Before is the key of the message that follows the part.
	Before string
	// Turns is the most prompts, with all that followed them. Messages is the most messages.
	Turns, Messages int
}

// Read returns the messages of a range in their order, and whether there may be earlier ones.
func (r Reader) Read(src *Source, s Session, part Range) (messages []Message, more bool) {
	src.Hurried = part != Range{}
	messages = []Message{}
	skipping, turns := part.Before != "", 0
	for m := range r.Messages(src, s) {
		if skipping {
			skipping = m.Key != part.Before
			continue
		}
		if part.Messages > 0 && len(messages) == part.Messages {
			more = true
			break
		}
		m.Input = nil // it can hold whole files
		messages = append(messages, *m)
		if m.Role == User {
			turns++
		}
		if part.Turns > 0 && turns == part.Turns {
			more = true
			break
		}
	}
	slices.Reverse(messages)
	return messages, more
}

// Follower finds the messages that have been added to a session.
type Follower struct {
	known map[string]bool
	first *Message // the oldest that it has returned
}

// overlap is how many known messages a follower passes before it stops. A reply can still grow after a
// prompt has been queued behind it.
const overlap = 20

// Next returns the given range the first time, and then what is new. It holds back text that is still
// being written, unless the agent has ended.
func (f *Follower) Next(r Reader, src *Source, s Session, first Range, ended bool) (added []Message) {
	starting := f.known == nil
	if starting {
		f.known = map[string]bool{}
	}
	src.Hurried = !starting || first != Range{}
	passed, turns := 0, 0
	for m := range r.Messages(src, s) {
		switch {
		case m.Partial && !ended:
		case f.known[m.Key], starting && first.Turns > 0 && turns == first.Turns, f.first != nil && m.Time.Before(f.first.Time):
			f.known[m.Key] = true
			passed++
		default:
			f.known[m.Key], m.Input = true, nil
			added = append(added, *m)
			if m.Role == User {
				turns++
			}
		}
		if passed == overlap {
			break
		}
	}
	slices.Reverse(added)
	if f.first == nil && len(added) > 0 {
		f.first = &added[0]
	}
	return added
}
