package agent

import (
	"cmp"
	"time"
)

// Transition is a settled change of state, or of id. Its JSON form is a public contract.
type Transition struct {
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
	Host    string    `json:"host"`
	ID      ID        `json:"id"`
	// PreviousID is set when the agent was listed under that id until now. From may then equal To.
	PreviousID ID         `json:"previous_id,omitempty"`
	Tool       string     `json:"tool"`
	Name       string     `json:"name,omitempty"`
	From       State      `json:"from,omitempty"`
	To         State      `json:"to"`
	LastTurn   LastTurn   `json:"last_turn,omitempty"`
	WaitingFor WaitingFor `json:"waiting_for,omitempty"`
	ExitCode   *int       `json:"exit_code,omitempty"`
	Died       bool       `json:"died,omitempty"`
	Parent     ID         `json:"parent,omitempty"`
	Worktree   Worktree   `json:"worktree,omitzero"`
	// Label is the agent's, in a transition that has not been stored.
	Label string `json:"-"`
}

// Agent returns what a transition tells of the agent after it.
func (t Transition) Agent() Agent {
	a := Agent{ID: t.ID, Tool: t.Tool, Details: Details{Name: t.Name}, Status: t.Status(), Parent: t.Parent, Worktree: t.Worktree}
	a.Label = cmp.Or(t.Label, a.BareLabel())
	return a
}

// Status returns the state that the transition leads to, with its detail.
func (t Transition) Status() Status { return Status{t.To, t.WaitingFor, t.LastTurn} }

// ByTime orders transitions as they happened.
func ByTime(a, b Transition) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID))
}
