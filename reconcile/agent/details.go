package agent

import (
	"cmp"
	"time"
)

// Details are the facts that pass unchanged from a record to an observation to a row, under the
// same JSON names. To add one, declare it here and merge it in [Details.Or].
type Details struct {
	// Name is one that the user chose. A title that a model wrote is prose, and never goes here.
	Name      string    `json:"name,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	Dir       string    `json:"dir,omitempty"`
	PR        int       `json:"pr,omitempty"`
	Subagents int       `json:"subagents,omitempty"`
}

// Or returns d, with each field that it lacks taken from other.
func (d Details) Or(other Details) Details {
	return Details{
		Name:      cmp.Or(d.Name, other.Name),
		StartedAt: cmp.Or(d.StartedAt, other.StartedAt),
		Dir:       cmp.Or(d.Dir, other.Dir),
		PR:        cmp.Or(d.PR, other.PR),
		Subagents: cmp.Or(d.Subagents, other.Subagents),
	}
}
