package conversation

import "iter"

// Link is a record's place in a tree. Going back to an earlier prompt begins a new branch, and leaves
// the old one in the file.
type Link struct {
	// ID is empty for a record that is outside the tree.
	ID, Parent string
	// First means that the conversation begins here.
	First bool
}

// maxHurried is how many records a hurried reader looks through for a parent.
const maxHurried = 4000

// Branch leaves out the messages that the newest record does not descend from. A parent that is not in
// the file, as after a torn line, is taken to be the record before.
func (s *Source) Branch(records iter.Seq[Record]) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		b := branch{yield: yield, waitingIDs: map[string]string{}}
		for record := range records {
			b.waiting = append(b.waiting, record)
			if record.Link.ID != "" {
				b.waitingIDs[record.Link.ID] = record.Response
			}
			if !b.release(func() bool { return s.Hurried && len(b.waiting) > maxHurried }) {
				return
			}
		}
		b.release(func() bool { return true })
	}
}

type branch struct {
	yield func(Record) bool
	// wanted is the parent of the last record that was on the branch, and response that record's response.
	wanted, response string
	// waiting are the records that have been read in the search for it. waitingIDs has the response of each.
	waiting    []Record
	waitingIDs map[string]string
}

// release yields the waiting records whose place is known, and reports whether to go on.
func (b *branch) release(giveUp func() bool) bool {
	for len(b.waiting) > 0 {
		record := b.waiting[0]
		wantedResponse, found := b.waitingIDs[b.wanted]
		onBranch := record.Link.ID != "" && (b.wanted == "" || record.Link.ID == b.wanted || !found)
		if b.wanted != "" && !found && record.Link.ID != "" && !giveUp() {
			return true
		}
		b.waiting = b.waiting[1:]
		delete(b.waitingIDs, record.Link.ID)
		// Calls that ran side by side are siblings, of which only one leads on.
		sibling := record.Response != "" && (record.Response == wantedResponse || record.Response == b.response)
		switch {
		case onBranch:
			b.wanted, b.response = record.Link.Parent, record.Response
		case record.Link.ID != "" && !sibling:
			record = Record{Results: record.Results}
		}
		if !b.yield(record) || onBranch && record.Link.First {
			return false
		}
	}
	return true
}
