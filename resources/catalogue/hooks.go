package catalogue

import (
	"slices"
	"strconv"
	"strings"
)

// Hooks describes a tool's command hooks: where they are installed, and what each event means.
type Hooks struct {
	// Format is the dialect of File.
	Format Format `toml:"format"`
	// File is the settings file, within a root. If it or its folder is missing it is created, and
	// removed again with our entries. It is empty for a tool whose events come from a Plugin.
	File string `toml:"file"`
	// OverrideFile is a JSON file, within a root, with events at its top level. Each replaces the same
	// event in File, so our hook is added to the events that it has, and to no others.
	OverrideFile string `toml:"override_file"`
	// KeepPositions is for a tool that ties its trust in a hook to that hook's position.
	KeepPositions bool `toml:"keep_positions"`
	// TrustFile is the TOML file, within a root, in which such a tool keeps that trust, as Codex does.
	TrustFile string `toml:"trust_file"`
	// Matcher is written for each event that has none of its own.
	Matcher string `toml:"matcher"`
	// Switches are the tool's own settings that keep installed hooks from running.
	Switches []Switch `toml:"switches"`
	// Comments says that the tool accepts comments and trailing commas in File.
	Comments bool `toml:"comments"`
	// Timeout is written into each entry, in the tool's own unit.
	Timeout int  `toml:"timeout"`
	Async   bool `toml:"async"`
	// OptIn keeps the hooks off until the tool's own toggle is set.
	OptIn bool `toml:"opt_in"`
	// StopCanResume says that another hook on the event that completes a turn can send the agent
	// back to work. The turn is then over only when those hooks have ended.
	StopCanResume bool `toml:"stop_can_resume"`
	// SilentRun says that a headless run has no event for its prompt, so its start is that of a turn.
	SilentRun bool `toml:"silent_run"`
	// TellsOfQuit says that every quit fires the hook for a session's end, so an exit without it was no quit.
	TellsOfQuit bool `toml:"tells_of_quit"`
	// Variables are set in the environment of its hooks, and not all in that of its commands. The first
	// has the session's id.
	Variables []string `toml:"variables"`
	// PIDVariable names a variable in which the tool gives a hook the session's pid.
	PIDVariable string `toml:"pid_variable"`
	// Shared says that one process holds many sessions, so a session is known by its id.
	Shared bool `toml:"shared"`
	// Marks are payload fields that only this tool sends. It also runs other tools' hooks, and an
	// event of theirs that has such a field is ignored.
	Marks   []string `toml:"marks"`
	Payload Payload  `toml:"payload"`
	Events  []Event  `toml:"events"`
}

// Payload says where a hook's input has each fact, if not under its usual name. A place is a dotted
// path, in which a number is an index into an array.
type Payload struct {
	SessionID  string `toml:"session_id"`
	Cwd        string `toml:"cwd"`
	Transcript string `toml:"transcript_path"`
	ToolName   string `toml:"tool_name"`
	CallID     string `toml:"tool_call_id"`
	AgentID    string `toml:"agent_id"`
	// ParentSessionID is for a tool whose subagents have sessions of their own. It has no usual name.
	ParentSessionID string `toml:"parent_session_id"`
	// SuffixAfter is for a tool that also names a parent when it continues a session under a new id.
	// Both ids then have the same text after the last occurrence of this separator.
	SuffixAfter string `toml:"suffix_after"`
}

// Event is one meaning of a hook event. Several may share a Name: the first whose When holds
// applies, and the hook is installed once.
type Event struct {
	Name  string `toml:"name"`
	Means Signal `toml:"means"`
	// When lists dotted paths in the payload, with the text that each must have. tool_name is
	// compared without a namespace.
	When    map[string]string `toml:"when"`
	Matcher string            `toml:"matcher"`
	// Since is the first version known to have the event, and Before the first known to lack it.
	Since  string `toml:"since"`
	Before string `toml:"before"`
}

// Signal is what an event says, in words that are the same for every tool.
type Signal string

// The signals.
const (
	SessionStart    Signal = "session-start"
	SessionEnd      Signal = "session-end"
	TurnStart       Signal = "turn-start"
	ToolStart       Signal = "tool-start"
	ToolEnd         Signal = "tool-end"
	Waits           Signal = "waits" // on a person, for something that is not known
	AsksPermission  Signal = "asks-permission"
	AsksQuestion    Signal = "asks-question"
	Answered        Signal = "answered"
	TurnCompleted   Signal = "turn-completed"
	TurnInterrupted Signal = "turn-interrupted"
	TurnFailed      Signal = "turn-failed"
	Error           Signal = "error" // a failed turn, unless the tool carries on
	Ready           Signal = "ready" // for a prompt: a turn that is still open was interrupted
	SubagentStart   Signal = "subagent-start"
	SubagentEnd     Signal = "subagent-end"
)

// ForSubagents reports whether the event serves only to list subagents. Such an event is installed
// only with `claude.subagents` on, whatever the tool.
func (e Event) ForSubagents() bool { return e.Means == SubagentStart || e.Means == SubagentEnd }

// Gated reports whether only some versions of the tool have the event.
func (e Event) Gated() bool { return e.Since != "" || e.Before != "" }

// In reports whether a version is known to have the event. An unknown one ("") has no gated event.
func (e Event) In(version string) bool {
	return !e.Gated() || version != "" &&
		(e.Since == "" || CompareVersions(version, e.Since) >= 0) &&
		(e.Before == "" || CompareVersions(version, e.Before) < 0)
}

// CompareVersions orders dotted versions by their numbers, ignoring a leading v and any suffix.
func CompareVersions(a, b string) int { return slices.Compare(numbers(a), numbers(b)) }

// Major returns the first number of a version.
func Major(version string) int { return numbers(version)[0] }

func numbers(version string) []int {
	version, _, _ = strings.Cut(strings.TrimPrefix(version, "v"), "-")
	parts := make([]int, 3)
	for i, part := range strings.SplitN(version, ".", len(parts)) {
		parts[i], _ = strconv.Atoi(part)
	}
	return parts
}
