package agent

import (
	"strconv"
	"time"
)

// Observation is what one source says about one agent, before validation.
type Observation struct {
	Tool string
	// NativeID is the tool's own id. Left empty, it becomes the id of the verified Process.
	NativeID string
	// SessionID is a second id by which another source may know the same agent.
	SessionID string
	Parent    string // the parent's native id, session id or id

	Source Source
	// Observer is the name of the observer that reported it. The pass sets it.
	Observer string
	// Path is the file that it was read from, if any. While that file or a folder above it cannot be
	// read, the pass keeps the last observation from it.
	Path string

	Status
	Since     time.Time // when the state began, if the source knows
	UpdatedAt time.Time
	Turn      Turn

	Details
	Branch   string // shown instead of git's
	Terminal Terminal

	// Process shows that the agent is alive. Without one (PID 0) the observation holds until Expires.
	Process Process
	Role    Role
	Expires time.Time

	// Fault says why the source could not use the file. The observation is dropped and counted.
	Fault error
	// NoAgent says why a valid file describes no agent, such as a spare process. It is not counted.
	NoAgent string
	// Note is for doctor: what the source did not understand, though the observation is used.
	Note string
	// ExitCode comes with NoAgent when a run is known to have ended with it.
	ExitCode *int
	End      End
}

// End is what a source knows about the end of a session, beyond its last status.
type End struct {
	// At is set if the source knows that the session has ended. The observation is then dropped.
	At time.Time
	// Quit means that the user ended it.
	Quit bool
	// Lost means that a signal or a closed terminal ended it, so its last result may not have been seen.
	Lost bool
	// Headless marks a run with no prompt, whose result nobody sees as it ends.
	Headless bool
}

// ID returns the id that the observation gives its agent.
func (o *Observation) ID() ID { return NewID(o.Tool, o.NativeID) }

// Role is how an observation's process relates to its session.
type Role int

// The roles.
const (
	// Standalone is a session that runs in a process of its own, or in no known process.
	Standalone Role = iota
	// Hosted is a session in a server. A terminal of its tool in its folder may be showing it.
	Hosted
	// HostedIfShown is Hosted, and is listed only while a terminal shows it.
	HostedIfShown
	// Background is a session that its source knows to have no terminal.
	Background
	// Hidden is a Background session that is left over. It is not listed, whatever other sources say.
	Hidden
	// ProcessOnly is a process whose session is not known. It joins the session that runs in it.
	ProcessOnly
	// Viewer is a process that may show a Hosted session, and is no agent by itself.
	Viewer
	// Unconfirmed is a session that a process of no known tool reported. It is used only together
	// with another observation of the same session.
	Unconfirmed
)

// InServer reports whether the process, if there is one, is a server's rather than a terminal's.
func (r Role) InServer() bool {
	return r == Hosted || r == HostedIfShown || r == Background || r == Hidden
}

// KnowsSession reports whether the observation is of a session, and not only of a process.
func (r Role) KnowsSession() bool { return r != ProcessOnly && r != Viewer }

// Turn is what a source knows about a session's turns, beyond its status.
type Turn struct {
	// NotBefore is the earliest time at which the latest turn can have ended. A LastTurn that
	// another source learned before then belongs to an earlier turn.
	NotBefore time.Time
	// Finished means that the session has finished a turn, even if LastTurn is not known.
	Finished bool
	// Continues means that the turn has been reported as ended while a subagent of it still runs.
	Continues bool
	// SilentInterrupt means that no hook fires when a turn is interrupted.
	SilentInterrupt bool
	// PartOfParents marks a subagent that cannot outlast its parent's turn.
	PartOfParents bool
}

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

// ProcessPrefix starts the native id of an agent that is known by its process.
const ProcessPrefix = "process:"

// NativeID is the id of an agent that is known by its process. Every source derives the same one,
// so the agent keeps its id when a better source appears or its session changes.
func (p Process) NativeID() string {
	return ProcessPrefix + strconv.Itoa(p.PID) + ":" + strconv.FormatUint(p.Start, 10) + ":" + p.Boot
}
