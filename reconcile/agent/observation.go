package agent

import (
	"cmp"
	"strconv"
	"time"
)

// Source names where observations come from, and how much its word counts.
type Source struct {
	Name     string
	Priority int
}

// The built-in sources. The agent's own live state outranks hooks, because no hook fires when a
// permission is granted, and often none on Esc.
var (
	ClaudeSession = Source{"claude-session", 300}
	CodexDaemon   = Source{"codex-daemon", 300}
	ClaudeJob     = Source{"claude-job", 250}
	Declared      = Source{"declared", 200}
	Hooks         = Source{"hooks", 180}
	Logs          = Source{"logs", 120}
	Wrapper       = Source{"wrapper", 20}
	ProcessScan   = Source{"process", 10}
)

// Process is a source's claim about which process it saw. A pid alone proves nothing, since pids
// are reused: a claim has Start, Seen or both.
type Process struct {
	PID int `json:"pid"`
	// Start is the kernel's own start value: ticks since boot on Linux, milliseconds on macOS.
	Start     uint64 `json:"start,omitempty"`
	Boot      string `json:"boot,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Machine   string `json:"machine,omitempty"`
	// Seen is a wall-clock time at which the process was already running.
	Seen time.Time `json:"seen,omitzero"`
}

// NativeID is the id of an agent that is known by its process. Every source arrives at the same
// one, so the agent keeps its id when a better source turns up or its session changes.
func (p Process) NativeID() string {
	return "process:" + strconv.Itoa(p.PID) + ":" + strconv.FormatUint(p.Start, 10) + ":" + p.Boot
}

// Observation is what one source says about one agent, before validation.
type Observation struct {
	Tool   string
	Source Source
	// NativeID is the tool's own id. Left empty, it becomes the id of the verified Process.
	NativeID string
	// SessionID is a second name by which another source may know the same agent.
	SessionID string

	Status
	Since     time.Time // when the state began, if the source knows
	StartedAt time.Time
	UpdatedAt time.Time

	// Process vouches for the agent. Without one (PID 0) the observation lives until Expires.
	Process Process
	Expires time.Time

	Dir       string
	Branch    string
	PR        int
	Parent    string // the parent's native id, session id or id
	Subagents int
	Tmux      string

	// ProcessOnly marks a source that saw a process but no session. It joins the session in it.
	ProcessOnly bool
	// Viewer marks a ProcessOnly terminal that may show a Hosted session, and is no agent by itself.
	Viewer bool
	// Hosted marks a session whose Process is a server or a supervisor rather than a terminal's.
	Hosted bool
	// NeedsTerminal marks a Hosted session that merely lingers unless some terminal shows it.
	NeedsTerminal bool
	// Unshown marks a session at rest that its source knows no terminal to show. It is not listed,
	// whatever other sources say, and accounts for no process.
	Unshown bool
	// Guessed says that Process is one of several terminals that could be the session's.
	Guessed bool
	// PartOfTurn marks a subagent that cannot outlast its parent's turn.
	PartOfTurn bool
	// Decisive marks a log line that records what hooks miss, such as the end of a turn or the
	// answer to a prompt. It beats a hook that is older than UpdatedAt.
	Decisive bool
	// TurnAfter is the earliest time at which the latest turn can have ended. A LastTurn that
	// another source learned before it belongs to an earlier turn.
	TurnAfter time.Time
	// HadTurn marks a session that is known to be past its first turn, even with no LastTurn.
	HadTurn bool
	// SilentInterrupt marks a session that fires no hook when its turn is interrupted.
	SilentInterrupt bool

	// Fault says why the source could not use the record; the observation is dropped and counted.
	Fault string
	// NoAgent says why a sound record is no agent (a spare, a run that has ended). It is not counted.
	NoAgent string
	// Note is for doctor: what the source did not understand, though the observation stands.
	Note string
	// ExitCode comes with NoAgent when a run is known to have ended so.
	ExitCode *int
}

// ID returns the id that the observation gives its agent.
func (o *Observation) ID() ID { return NewID(o.Tool, o.NativeID) }

// Transition is a settled change of state. Its JSON form is a public contract.
type Transition struct {
	Version    int        `json:"version"`
	Time       time.Time  `json:"time"`
	Host       string     `json:"host"`
	ID         ID         `json:"id"`
	Tool       string     `json:"tool"`
	From       State      `json:"from,omitempty"`
	To         State      `json:"to"`
	LastTurn   LastTurn   `json:"last_turn,omitempty"`
	WaitingFor WaitingFor `json:"waiting_for,omitempty"`
	ExitCode   *int       `json:"exit_code,omitempty"`
	Parent     ID         `json:"parent,omitempty"`
	Worktree   Worktree   `json:"worktree,omitzero"`
}

// Status returns the state that the transition leads to, with its detail.
func (t Transition) Status() Status { return Status{t.To, t.WaitingFor, t.LastTurn} }

// ByTime orders transitions as they happened.
func ByTime(a, b Transition) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Host, b.Host), cmp.Compare(a.ID, b.ID))
}
