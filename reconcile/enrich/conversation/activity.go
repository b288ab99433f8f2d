package conversation

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
)

// doing is an agent's activity, with the prose that a row may not hold.
type doing struct {
	agent.Activity
	subject string
}

const (
	// maxCounted is the most repeats of a call that are counted.
	maxCounted = 99
	// maxSubject is the most bytes of a command that are kept.
	maxSubject = 1000
)

// doingOf reads back from the end of a turn for as long as its calls are alike.
func (r Reader) doingOf(src *Source, s Session) (now doing) {
	said := false
	records := func(yield func(Record) bool) {
		for record := range r.Records(src, s) {
			progress := len(record.Messages)+len(record.Results) > 0
			if !said && record.Retry {
				now.Retrying, now.Since = true, agent.Stamp(record.Time)
			}
			if !said && progress {
				said, now.ProgressAt = true, cmp.Or(record.Time, s.Modified)
			}
			if !yield(record) {
				return
			}
		}
	}
	var last *Message
	repeats, alike := 0, true
	for m := range r.messagesOf(records) {
		if m.Time.After(now.ProgressAt) {
			now.ProgressAt = m.Time
		}
		if m.Role == User || m.Earlier || m.Mark == Interruption || repeats == maxCounted || !alike && m.Response != last.Response {
			break
		}
		if !m.IsCall() {
			continue
		}
		last = cmp.Or(last, m)
		alike = alike && sameCall(m, last)
		if alike {
			repeats++
		}
		// Of the calls in one response, the first that is open is the one that runs.
		if m.Open && m.Response == last.Response && !now.Retrying {
			now.Tool, now.Since, now.subject = agent.ToolCallName(m.Tool), m.Time, strings.Clone(m.Text[:min(len(m.Text), maxSubject)])
		}
	}
	if repeats > 1 && !slices.Contains(r.PollTools, last.Tool) {
		now.Repeats = repeats
	}
	return now
}

// sameCall ignores a call's description, which a model words anew each time.
func sameCall(a, b *Message) bool {
	arguments := func(m *Message) (all map[string]any) {
		if !lenient.Decode(m.Input, &all) {
			return map[string]any{"": string(m.Input)}
		}
		delete(all, "description")
		return all
	}
	return a.Tool == b.Tool && a.Text == b.Text && reflect.DeepEqual(arguments(a), arguments(b))
}

// Tracker adds to a snapshot what its working agents are doing. It reads a transcript again only once
// that has changed, and is safe for concurrent use.
type Tracker struct {
	Config  *config.Config
	Readers Readers

	// The files are read beside the caller, so that a hung one delays no pass.
	reading fileio.Guard[struct{}, struct{}]

	mu    sync.Mutex
	known map[agent.ID]tracked
}

type tracked struct {
	doing
	session  Session
	stamp    [2]fileio.Stamp
	soughtAt time.Time
}

// seekEvery spaces out the searches for a transcript that is not there.
const seekEvery = 2 * time.Second

// Fill sets the Activity of the agents that work. It waits for their files for at most timeout.
func (t *Tracker) Fill(ctx context.Context, agents []agent.Agent, timeout time.Duration) {
	var working []agent.Agent
	for i := range agents {
		if a := &agents[i]; a.State == agent.Working && t.Readers[a.Tool].Records != nil {
			working = append(working, *a)
		}
	}
	if len(working) > 0 {
		call := t.reading.Start(struct{}{}, func() (struct{}, error) {
			t.read(context.WithoutCancel(ctx), working)
			return struct{}{}, nil
		})
		_, _ = call.Wait(ctx, timeout) // the next pass has what is read later
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(working) == 0 {
		t.known = nil
	}
	for i := range agents {
		if agents[i].State == agent.Working {
			agents[i].Activity = t.known[agents[i].ID].Activity
		}
	}
}

func (t *Tracker) read(ctx context.Context, working []agent.Agent) {
	src := NewSource(ctx)
	defer src.Close()
	src.Reach, src.Hurried = Reach, true
	t.mu.Lock()
	before := t.known
	t.mu.Unlock()
	known := make(map[agent.ID]tracked, len(working))
	for _, a := range working {
		reader, state := t.Readers[a.Tool], before[a.ID]
		if state.session.ID != a.SessionID() || state.session.Path == "" && time.Since(state.soughtAt) > seekEvery {
			state = tracked{session: reader.Locate(src, t.Config, a), soughtAt: time.Now()}
		}
		if stamp := reader.Stamp(state.session); state.session.Path != "" && stamp != state.stamp {
			state.doing, state.stamp = reader.doingOf(src, state.session), stamp
		}
		known[a.ID] = state
	}
	t.mu.Lock()
	t.known = known
	t.mu.Unlock()
}

// Subject returns the command or file of the call that a row's Activity names. That is prose.
func (t *Tracker) Subject(a *agent.Agent) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if state := t.known[a.ID]; a.Activity.Tool == state.Tool {
		return state.subject
	}
	return ""
}
