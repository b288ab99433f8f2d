package web

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// list is what the page's inbox shows. It is never modified.
type list struct {
	rows []encodedRow
	rest []byte // a listRest
}

// listRest is the part of a list that every message has whole.
type listRest struct {
	Errors  []reconcile.SourceError `json:"errors"`
	Hosts   []reconcile.Host        `json:"hosts,omitempty"` // only the unreachable ones
	Control bool                    `json:"control"`
}

// row is an agent as `who --json` has it, with what that leaves for a view to say.
type row struct {
	agent.Agent
	Group      string `json:"group"`
	Stale      bool   `json:"stale,omitempty"`
	Remote     bool   `json:"remote,omitempty"`
	WindowName string `json:"window_name,omitempty"`
}

type encodedRow struct {
	agent *agent.Agent
	json  json.RawMessage
}

func compareRows(a, b encodedRow) int { return agent.CompareUrgency(a.agent, b.agent) }

func sameRow(a, b encodedRow) bool { return bytes.Equal(a.json, b.json) }

func encodeRows(agents []agent.Agent) []encodedRow {
	rows := make([]encodedRow, len(agents))
	for i, a := range agents {
		r := row{Agent: a, Group: groupOf(a), Stale: a.Stale, Remote: isRemote(a), WindowName: a.Terminal.WindowName}
		r.StartedAt = r.StartedAt.Truncate(time.Minute) // one that is worked out from the boot time varies
		rows[i].agent = &agents[i]
		rows[i].json, _ = agent.JSON(r) // the pass has made every time valid
	}
	return rows
}

// groupOf names the part of the queue that an agent is in.
func groupOf(a agent.Agent) string {
	switch {
	case a.NeedsPerson():
		return "waiting"
	case a.Unseen && a.Failed():
		return "failed"
	case a.Unseen:
		return "finished"
	case a.State == agent.Working:
		return "working"
	}
	return "rest"
}

func isRemote(a agent.Agent) bool { return a.Source == agent.Fleet.Name }

// lister turns the updates of one loop into lists.
type lister struct {
	control bool
	filter  reconcile.Filter
	last    *list
}

func newLister(filter reconcile.Filter, control bool) *lister {
	return &lister{control: control, filter: filter}
}

// take returns the same list as before if nothing in it has changed.
func (l *lister) take(update reconcile.Update) *list {
	rows := encodeRows(l.filter.Select(update.Rows()))
	rest, _ := agent.JSON(listRest{update.Errors, update.HostsThatAre(reconcile.Unreachable), l.control})
	if l.last == nil || !slices.EqualFunc(rows, l.last.rows, sameRow) || !bytes.Equal(rest, l.last.rest) {
		l.last = &list{rows, rest}
	}
	return l.last
}

// splice is a step from one list's rows to the next: at an index, remove some rows and insert others.
type splice struct {
	At     int               `json:"at"`
	Remove int               `json:"remove"`
	Insert []json.RawMessage `json:"insert"`
}

// encodeAfter returns the members of a message that brings a page from the list that it was last sent,
// if any, to this one.
func (l *list) encodeAfter(sent *list) []byte {
	var old []encodedRow
	if sent != nil {
		old = sent.rows
	}
	steps, _ := agent.JSON(splices(old, l.rows))
	return slices.Concat([]byte(`"list":`), l.rest, []byte(`,"splices":`), steps)
}

// splices compares two sorted lists. Each step's index is in the list as the steps before it leave it.
func splices(old, rows []encodedRow) []splice {
	steps := []splice{}
	stepAt := func(at int) *splice {
		if n := len(steps); n == 0 || steps[n-1].At+len(steps[n-1].Insert) != at {
			steps = append(steps, splice{At: at, Insert: []json.RawMessage{}})
		}
		return &steps[len(steps)-1]
	}
	for at := 0; at < len(rows) || len(old) > 0; {
		both := at < len(rows) && len(old) > 0
		switch {
		case both && sameRow(old[0], rows[at]):
			old, at = old[1:], at+1
		case at == len(rows), both && compareRows(old[0], rows[at]) <= 0:
			stepAt(at).Remove++
			old = old[1:]
		default:
			step := stepAt(at)
			step.Insert = append(step.Insert, rows[at].json)
			at++
		}
	}
	return steps
}
