// Package records is the store that `hook`, `wrap` and `declare` write, and their observers read:
// one small JSON file per agent in the state folder. A reader takes no lock.
package records

import (
	"cmp"
	"sync/atomic"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

// version is the format's. Adding a field does not change it.
const version = 1

// Record is what a writer knows about one agent. Its JSON form is a stored format.
type Record struct {
	Version int    `json:"version"`
	Tool    string `json:"tool"`
	// NativeID is empty for an agent that is known by its process.
	NativeID  string `json:"native_id,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	agent.Status
	Since     time.Time     `json:"since,omitzero"`
	UpdatedAt time.Time     `json:"updated_at,omitzero"`
	Process   agent.Process `json:"process,omitzero"`
	Hosted    bool          `json:"hosted,omitempty"`
	agent.Details
	Branch string `json:"branch,omitempty"`
	Parent string `json:"parent,omitempty"`
	Tmux   string `json:"tmux,omitempty"`
	// TTY is the process's terminal, for when the process has ended and cannot be asked.
	TTY string `json:"tty,omitempty"`

	// Headless marks a run with no prompt.
	Headless bool `json:"headless,omitempty"`
	// Closed means that the tool has reported the end of the session, and Quit that the user asked for it.
	Closed bool `json:"closed,omitempty"`
	Quit   bool `json:"quit,omitempty"`
	// HungUpAt is when the process was first found to have lost its terminal.
	HungUpAt time.Time `json:"hung_up_at,omitzero"`
	// ExitCode is set when a wrapped command has ended.
	ExitCode *int `json:"exit_code,omitempty"`
	// Turn is what hooks must remember from one event to the next.
	Turn Turn `json:"turn,omitzero"`
	// Report is a plugin's latest report.
	Report Report `json:"report,omitzero"`
	// Window is the context's size in tokens, and ExhaustedUntil the reset of a quota that is used up,
	// as the latest usage report gave them.
	Window         int64     `json:"window,omitempty"`
	ExhaustedUntil time.Time `json:"exhausted_until,omitzero"`
	// Note is for doctor: what the writer did not understand.
	Note string `json:"note,omitempty"`
	// Unconfirmed says that the process is not known to run the tool whose hooks it ran.
	Unconfirmed bool `json:"unconfirmed,omitempty"`

	// Ended is the last record under the same key, if [End] removed it a moment ago. Only Update sets it.
	Ended *Record `json:"-"`
}

// Report is the part of a record that only plugins write.
type Report struct {
	// Sequence is the number of the latest report. One with a lower number is late.
	Sequence uint64 `json:"sequence"`
	// Sessions are a server's. The record of a server is no agent itself.
	Sessions []Session `json:"sessions,omitempty"`
	// NeedsTerminal says that the server's sessions are of interest at rest only in a terminal.
	NeedsTerminal bool `json:"needs_terminal,omitempty"`
	// Shared says that the server's terminals report too.
	Shared bool `json:"shared,omitempty"`
	// Claims are the ids of a shared server's sessions that this terminal's row stands for.
	Claims []string `json:"claims,omitempty"`
}

// Session is one of a server's sessions or, with no ID, a folder that the server has open.
type Session struct {
	ID string `json:"id,omitempty"`
	agent.Status
	Since time.Time `json:"since,omitzero"`
	agent.Details
}

// Turn is the part of a record that only hooks write.
type Turn struct {
	// Announced says that this session's hooks tell when a turn starts.
	Announced bool `json:"announced,omitempty"`
	// Tool is the name of the tool call that started last or, in needs_input, of the one that waits.
	Tool string `json:"tool,omitempty"`
	// Call and Caller are the ids of the call that waits and of its subagent, if the tool gave them.
	Call   string `json:"call,omitempty"`
	Caller string `json:"caller,omitempty"`
	// Continues says that the end of the turn named a subagent that still runs.
	Continues bool `json:"continues,omitempty"`
	// Stop is set while the user's own hooks on the turn's end may still resume the turn.
	Stop Stop `json:"stop,omitzero"`
	// Transcript is the session's log, which tells of what fires no hook.
	Transcript string `json:"transcript,omitempty"`
	// Subagents are the running ones, by the tool's own id.
	Subagents map[string]Subagent `json:"subagents,omitempty"`
}

// Stop tells the hooks on a turn's end from the agent's other child processes.
type Stop struct {
	// After is the earliest time at which one can have started.
	After time.Time `json:"after"`
	// OwnHook is the pid of ours.
	OwnHook      int       `json:"own_hook,omitempty"`
	WorkingSince time.Time `json:"working_since,omitzero"`
}

// Subagent is one that a hook announced.
type Subagent struct {
	StartedAt time.Time `json:"started_at"`
	Dir       string    `json:"dir,omitempty"`
}

// Set gives the record a status, and notes the time if that changes its state.
func (r *Record) Set(status agent.Status, now time.Time) {
	if r.Status != status {
		r.Status, r.Since = status, now
	}
	if r.StartedAt.IsZero() {
		r.StartedAt = now
	}
	r.UpdatedAt = now
}

// InTurn reports whether the record's last status is that of an open turn.
func (r *Record) InTurn() bool { return r.State == agent.Working || r.NeedsPerson() }

// HangUpTime is how long an agent may take to stop its turn and exit once its terminal has closed.
const HangUpTime = 5 * time.Second

// CutOff reports whether the closing of its terminal stopped a turn. Tools report that as an interrupt.
func (r *Record) CutOff() bool {
	after := r.Since.Sub(r.HungUpAt)
	return !r.HungUpAt.IsZero() && after >= 0 && after < HangUpTime && r.LastTurn == agent.Interrupted
}

// Lost reports whether a session in a terminal, once it has ended, is known not to have been quit.
func (r *Record) Lost() bool {
	tool := catalogue.Lookup(r.Tool)
	return !r.Quit && !r.Headless && r.TTY != "" && (r.Closed || !r.HungUpAt.IsZero() || tool != nil && tool.Hooks.TellsOfQuit)
}

// Entry is a record as it was found in the store.
type Entry struct {
	Record
	Path string
	// Fault says why the file could not be used. Only Tool is then known.
	Fault error
	// StopEnded is a reader's note that the hooks of [Turn.Stop] have ended. It saves a loop from
	// reading every process in each pass.
	StopEnded atomic.Bool

	modified time.Time
}

// Observation returns the record as an observation from that source.
func (e *Entry) Observation(source agent.Source) agent.Observation {
	if e.Fault != nil {
		return agent.Observation{Tool: e.Tool, Source: source, NativeID: e.Path, Path: e.Path, Fault: e.Fault}
	}
	o := agent.Observation{
		Tool: e.Tool, NativeID: e.NativeID, SessionID: e.SessionID, Parent: e.Parent, Source: source, Path: e.Path,
		Status: e.Status, Since: e.Since, UpdatedAt: e.UpdatedAt,
		Details: e.Details, Branch: e.Branch, Terminal: agent.Terminal{TTY: e.TTY, Tmux: e.Tmux}, Process: e.Process, Note: e.Note,
	}
	o.Turn.Continues = e.Turn.Continues
	o.Transcript, o.ContextWindow = e.Turn.Transcript, e.Window
	if e.LastTurn == agent.Failed { // With paid extra usage, turns go on past the quota.
		o.LimitedUntil = cmp.Or(o.LimitedUntil, e.ExhaustedUntil)
	}
	if e.Unconfirmed {
		o.Role = agent.Unconfirmed
	} else if e.Hosted {
		o.Role = agent.Hosted
	}
	o.End = agent.End{Quit: e.Quit, Lost: e.Lost(), Headless: e.Headless}
	if e.Closed || e.ExitCode != nil {
		o.End.At = e.UpdatedAt
	}
	return o
}
