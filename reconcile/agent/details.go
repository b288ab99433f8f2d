package agent

import (
	"cmp"
	"time"
)

// Details are the facts that pass unchanged from a record to an observation to a row, under the
// same JSON names. To add one, declare it here and merge it in [Details.Or]. Its words go in
// view.Row. A fleet entry does not embed this type, so nothing leaves the machine by accident.
type Details struct {
	// Name is one that the user chose. A title that a model wrote is prose, and never goes here.
	Name      string    `json:"name,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	Dir       string    `json:"dir,omitempty"`
	PR        int       `json:"pr,omitempty"`
	Subagents int       `json:"subagents,omitempty"`
	Usage     Usage     `json:"usage,omitzero"`
	Tasks     Tasks     `json:"tasks,omitzero"`
	// LimitedUntil is when the rate limit that has stopped the agent is reset.
	LimitedUntil time.Time `json:"limited_until,omitzero"`

	// Transcript is the path of the session's log, if a source knows it.
	Transcript string `json:"-"`
	// Driven means that another program, such as an editor, gives it its prompts and answers.
	Driven bool `json:"-"`
	// ContextWindow is what Usage.ContextPercent is a share of, where the source reports only between turns.
	ContextWindow int64 `json:"-"`
}

// Or returns d, with each field that it lacks taken from other.
func (d Details) Or(other Details) Details {
	return Details{
		Name:      cmp.Or(d.Name, other.Name),
		StartedAt: cmp.Or(d.StartedAt, other.StartedAt),
		Dir:       cmp.Or(d.Dir, other.Dir),
		PR:        cmp.Or(d.PR, other.PR),
		Subagents: cmp.Or(d.Subagents, other.Subagents),

		Usage:         d.Usage.Or(other.Usage),
		Tasks:         cmp.Or(d.Tasks, other.Tasks),
		LimitedUntil:  cmp.Or(d.LimitedUntil, other.LimitedUntil),
		Transcript:    cmp.Or(d.Transcript, other.Transcript),
		Driven:        d.Driven || other.Driven,
		ContextWindow: cmp.Or(d.ContextWindow, other.ContextWindow),
	}
}
