// Package agent is the vocabulary that every other package speaks: what a source observed, and
// the agent that those observations add up to. No type here has a field for prose.
package agent

import (
	"cmp"
	"slices"
	"time"
)

// State is what an agent is doing.
type State string

// The states. Gone appears only as the end of a transition.
const (
	NeedsInput State = "needs_input"
	Working    State = "working"
	Idle       State = "idle"
	Done       State = "done"
	Suspended  State = "suspended"
	Unknown    State = "unknown"
	Gone       State = "gone"
)

// States returns the states that a listed agent can be in, the most urgent first.
func States() []State { return []State{NeedsInput, Working, Idle, Done, Suspended, Unknown} }

// AtRest reports whether the state is one that follows a turn, and so may carry a LastTurn.
func (s State) AtRest() bool { return s == Idle || s == Done }

// WaitingFor is what an agent in NeedsInput is blocked on.
type WaitingFor string

// A Dialog is one that the user opened: it is shown, but calls nobody.
const (
	Permission WaitingFor = "permission"
	Question   WaitingFor = "question"
	Dialog     WaitingFor = "dialog"
)

// LastTurn is how an agent's latest turn ended.
type LastTurn string

// The ways in which a turn ends.
const (
	Completed   LastTurn = "completed"
	Interrupted LastTurn = "interrupted"
	Failed      LastTurn = "failed"
)

// Status is a state with its detail. Two equal values mean that nothing has changed.
type Status struct {
	State      State      `json:"state"`
	WaitingFor WaitingFor `json:"waiting_for,omitempty"`
	LastTurn   LastTurn   `json:"last_turn,omitempty"`
}

// NeedsPerson reports whether the agent is blocked on someone who may not know it.
func (s Status) NeedsPerson() bool { return s.State == NeedsInput && s.WaitingFor != Dialog }

// Agent is one row of `who`. Its JSON form is a public contract.
type Agent struct {
	ID   ID     `json:"id"`
	Host string `json:"host,omitempty"` // set only in a fleet's list
	Tool string `json:"tool"`
	Status
	Since     time.Time `json:"since,omitzero"`
	StartedAt time.Time `json:"started_at,omitzero"`
	Source    string    `json:"source,omitempty"`
	PID       int       `json:"pid,omitempty"`
	Dir       string    `json:"dir,omitempty"`
	Worktree  Worktree  `json:"worktree,omitzero"`
	PR        int       `json:"pr,omitempty"`
	Parent    ID        `json:"parent,omitempty"`
	Subagents int       `json:"subagents,omitempty"`
	Terminal  Terminal  `json:"terminal,omitzero"`

	// Seen holds the observations that were merged into this row, the winner first.
	Seen []*Observation `json:"-"`
}

// Finished reports whether the agent rests after a turn or a run, rather than at a fresh prompt.
func (a Agent) Finished() bool {
	hadTurn := a.LastTurn != "" || slices.ContainsFunc(a.Seen, func(o *Observation) bool { return o.HadTurn })
	return a.State == Done || a.State == Idle && hadTurn
}

// Folder is where the agent works: its worktree, or outside git its own folder.
func (a Agent) Folder() string { return cmp.Or(a.Worktree.Path, a.Dir) }

// PartOfTurn reports whether the row is a subagent that its parent's state already speaks for.
func (a Agent) PartOfTurn() bool { return len(a.Seen) > 0 && a.Seen[0].PartOfTurn }

// Worktree is the git checkout that an agent works in. The counts are filled only on request.
type Worktree struct {
	Path        string `json:"path,omitempty"`
	Repo        string `json:"repo,omitempty"`
	Branch      string `json:"branch,omitempty"`
	Uncommitted *int   `json:"uncommitted,omitempty"`
	Ahead       *int   `json:"ahead,omitempty"`
	Behind      *int   `json:"behind,omitempty"`
}

// Terminal is where a person finds the agent.
type Terminal struct {
	TTY  string `json:"tty,omitempty"`
	Tmux string `json:"tmux,omitempty"` // a pane id, such as %3
	// Guessed is set when several terminals could be this agent's and nothing tells them apart.
	Guessed bool `json:"guessed,omitempty"`
}

// Key identifies an agent across hosts.
type Key struct {
	Host string
	ID   ID
}

// Key returns the agent's identity across hosts.
func (a Agent) Key() Key { return Key{a.Host, a.ID} }

// ByUrgency orders agents as every list shows them: those that need a person first, and within a
// state the one that has been in it longest.
func ByUrgency(a, b Agent) int {
	if order := cmp.Compare(a.urgency(), b.urgency()); order != 0 {
		return order
	}
	return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID))
}

func (s Status) urgency() int {
	if s.NeedsPerson() {
		return -1
	}
	for rank, state := range States() {
		if s.State == state {
			return rank
		}
	}
	return len(States())
}

// Stamp puts a time in the form that all output has: UTC, in whole milliseconds. One that JSON
// cannot hold becomes unknown, or a single bad file would fail the whole output.
func Stamp(t time.Time) time.Time {
	if t = t.UTC(); t.Year() < 0 || t.Year() > 9999 {
		return time.Time{}
	}
	return t.Truncate(time.Millisecond)
}

// ContinuesAs reports whether a later row has taken over one of this row's observations. If this
// row is no longer listed, that is the same agent under a new id.
func (a Agent) ContinuesAs(later Agent) bool {
	return a.Tool == later.Tool && slices.ContainsFunc(a.Seen, func(old *Observation) bool {
		return slices.ContainsFunc(later.Seen, func(o *Observation) bool { return o.NativeID == old.NativeID })
	})
}
