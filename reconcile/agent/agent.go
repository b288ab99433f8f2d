// Package agent has the types that all other packages share: what a source observed, and the
// agent that those observations are merged into. No type here has a field for prose.
package agent

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Agent is one row of `who`. Its JSON form is a public contract.
type Agent struct {
	ID   ID     `json:"id"`
	Host string `json:"host,omitempty"` // set only in a fleet's list
	Tool string `json:"tool"`
	// Label is what every view calls the agent, and selects it. It is set after the pass.
	Label string `json:"label,omitempty"`
	Status
	Since  time.Time `json:"since,omitzero"`
	Source string    `json:"source,omitempty"`
	PID    int       `json:"pid,omitempty"`
	Details
	Worktree Worktree `json:"worktree,omitzero"`
	Parent   ID       `json:"parent,omitempty"`
	Terminal Terminal `json:"terminal,omitzero"`
	// Activity is set for a working agent, in the views that read transcripts.
	Activity Activity `json:"activity,omitzero"`
	// ExitCode is set only for a wrapped command that is Gone.
	ExitCode *int `json:"exit_code,omitempty"`
	// Died means that the agent is Gone, and was in the middle of a turn.
	Died bool `json:"died,omitempty"`
	// Unseen means that the user has not yet seen how its latest turn or its run ended.
	Unseen bool `json:"unseen,omitempty"`
	// Muted means that the user has turned off this agent's alerts.
	Muted bool `json:"muted,omitempty"`

	// ContinuesAt is when the daemon will send it "continue", since its limit has lifted by then.
	ContinuesAt time.Time `json:"continues_at,omitzero"`
	// MemoryBytes and Ports are those of its processes. They are filled only on request.
	MemoryBytes int64 `json:"memory_bytes,omitempty"`
	Ports       []int `json:"ports,omitempty"`
	// PullStatus is its branch's. It is filled only on request, and with [github] on.
	PullStatus

	// Finished means that the agent is at rest after a turn or a run, and not at a fresh prompt. The
	// user may have opened a dialog since.
	Finished bool `json:"-"`
	// PartOfTurn marks a subagent whose work its parent's state already covers.
	PartOfTurn bool `json:"-"`
	// TurnEndedAt is the time that the source of LastTurn gives it, if any.
	TurnEndedAt time.Time `json:"-"`
	// ResultAt is when it finished, failed or died. It is zero unless that is how the agent stands now.
	ResultAt time.Time `json:"-"`
	// TurnBeganAt is set where ResultAt can move without a new turn, to tell one result from the next.
	TurnBeganAt time.Time `json:"-"`
	// Stale means that the source of the state cannot be read now. The state is the last one seen.
	Stale bool `json:"-"`
	// Observer is the name under which a failure of that source appears in a snapshot's errors.
	Observer string `json:"-"`
	// OnBase means that its branch is the repository's base branch.
	OnBase bool `json:"-"`
	// WorktreeUnknown means that the agent's folder could not be read, now or earlier.
	WorktreeUnknown bool `json:"-"`

	// NativeIDs, SessionIDs and PIDs are those of the observations that were merged, the winner's first.
	NativeIDs, SessionIDs []string `json:"-"`
	PIDs                  []int    `json:"-"`
	// ProcessOnly means that no source knows the agent's session.
	ProcessOnly bool `json:"-"`
	// PairedByFolder means that PID is the agent's only because the two are in the same folder.
	PairedByFolder bool `json:"-"`
}

// SessionID returns the tool's own id for the agent's session, or "" if no source gave one.
func (a Agent) SessionID() string {
	for _, id := range slices.Concat(a.SessionIDs, a.NativeIDs) {
		if !strings.HasPrefix(id, ProcessPrefix) {
			return id
		}
	}
	return ""
}

// KnownAs reports whether a source gave the agent that native id or session id.
func (a Agent) KnownAs(id string) bool {
	return slices.Contains(a.NativeIDs, id) || slices.Contains(a.SessionIDs, id)
}

// Failed reports whether the agent died, or its latest turn failed.
func (a Agent) Failed() bool { return a.Died || a.LastTurn == Failed }

// EndedKept is the longest that an agent is listed after it has ended with its result unseen.
const EndedKept = 7 * 24 * time.Hour

// Folder is where the agent works: its worktree, or outside git its own folder.
func (a Agent) Folder() string { return cmp.Or(a.Worktree.Path, a.Dir) }

// Worktree is the git checkout that an agent works in. The counts are filled only on request.
type Worktree struct {
	Path        string `json:"path,omitempty"`
	Repo        string `json:"repo,omitempty"`
	RepoDir     string `json:"repo_dir,omitempty"` // for a linked worktree with no Repo: the repository's folder
	Branch      string `json:"branch,omitempty"`
	Uncommitted *int   `json:"uncommitted,omitempty"`
	Ahead       *int   `json:"ahead,omitempty"`
	Behind      *int   `json:"behind,omitempty"`
}

// RepoName is what every command calls the repository: the origin's owner/name, or else its folder.
func (w Worktree) RepoName() string { return cmp.Or(w.Repo, w.RepoDir, w.Path) }

// Terminal is where a person finds the agent.
type Terminal struct {
	TTY  string `json:"tty,omitempty"`
	Tmux string `json:"tmux,omitempty"` // a pane id, such as %3
	// Kind, Label and WindowName are filled after the pass, by a terminal.Labeller.
	Kind  string `json:"kind,omitempty"`  // such as tmux or kitty
	Label string `json:"label,omitempty"` // where it is in a multiplexer, such as work:2
	// WindowName is the name that the user gave its tmux window.
	WindowName string `json:"-"`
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
	return a.Tool == later.Tool && slices.ContainsFunc(later.NativeIDs, func(id string) bool {
		return slices.Contains(a.NativeIDs, id) || slices.Contains(a.SessionIDs, id)
	})
}
