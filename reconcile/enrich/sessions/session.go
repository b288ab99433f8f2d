// Package sessions stores what it takes to open a session again, and tells how each one ended.
//
// A session is recorded while it lives, since nothing may be running when it ends. The daemon, the hook
// and the launcher each record what they see, so any one of them is enough. One that ended without its
// owner quitting or stopping it is lost.
package sessions

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/terminal"
	"reconciler/resources/catalogue"
)

// Session is one conversation of a tool, as it last ran. Its JSON form is a stored format.
type Session struct {
	// ID is that of its latest row. It and End come first, so that a reader can skip the rest of a line.
	ID  agent.ID `json:"id"`
	End End      `json:"end"`
	// EndedAt is when it was first found to have ended. It can be set while End is still open.
	EndedAt time.Time `json:"ended_at,omitzero"`
	// SeenAt is when it was last seen running, to within a day.
	SeenAt time.Time `json:"seen_at"`
	// EarlierIDs are those of its rows before it was resumed.
	EarlierIDs []agent.ID `json:"earlier_ids,omitempty"`

	Tool       string `json:"tool"`
	NativeID   string `json:"native_id,omitempty"`
	Transcript string `json:"transcript,omitempty"`
	// Prompted means that it has a conversation. A tool cannot resume a session that has none.
	Prompted bool           `json:"prompted,omitempty"`
	Name     string         `json:"name,omitempty"`
	Dir      string         `json:"dir"`
	Worktree agent.Worktree `json:"worktree,omitzero"`
	OnBase   bool           `json:"on_base,omitempty"`
	// GitDir is the repository's git folder, from which a removed worktree can be made again.
	GitDir string `json:"git_dir,omitempty"`
	Command

	Run Run `json:"run"`
	// Error says why the latest resume failed.
	Error string `json:"error,omitempty"`
	Limit Limit  `json:"limit,omitzero"`
}

// Run is what is known of the process that a session last ran in.
type Run struct {
	Process agent.Process `json:"process,omitzero"`
	// Launcher is our own process that started it, if one did.
	Launcher agent.Process `json:"launcher,omitzero"`
	// Opened is the session that the launcher opened in it.
	Opened   string            `json:"opened,omitempty"`
	Terminal terminal.Location `json:"terminal,omitzero"`
	// Surroundings is [Surroundings] of the process.
	Surroundings string `json:"surroundings,omitempty"`
	// Watched means that the daemon saw it, Hooked that its hooks ran, and Closing that one told of its end.
	Watched bool `json:"watched,omitempty"`
	Hooked  bool `json:"hooked,omitempty"`
	Closing bool `json:"closing,omitempty"`
}

// End is how a session ended.
type End string

// The ends. A session is Open while it runs, and until its end has been judged.
const (
	Open    End = "open"
	Lost    End = "lost"
	Stopped End = "stopped"
	Closed  End = "closed"
)

const (
	// kept is how long a session is stored after its end, and lostKept how long it counts as lost.
	kept     = 30 * 24 * time.Hour
	lostKept = 14 * 24 * time.Hour
	// Grace is how long a terminal must outlive an agent for the two not to have ended together.
	Grace = 2 * time.Second
)

// Agent returns the session as the row of an agent that has ended.
func (s *Session) Agent() agent.Agent {
	a := agent.Agent{
		ID: s.ID, Tool: s.Tool, Status: agent.Status{State: agent.Gone}, Since: s.lastTime(), Worktree: s.Worktree, OnBase: s.OnBase,
		Details: agent.Details{Name: s.Name, Dir: s.Dir, Transcript: s.Transcript},
	}
	if s.NativeID != "" {
		a.SessionIDs, a.NativeIDs = []string{s.NativeID}, []string{s.NativeID}
	}
	if window := s.Run.Terminal.Tmux; window.Session != "" {
		a.Terminal = agent.Terminal{Kind: "tmux", Label: agent.Printable(fmt.Sprintf("%s:%d", window.Session, window.Index)), WindowName: window.Name}
	}
	a.Label = a.BareLabel()
	return a
}

func (s *Session) lastTime() time.Time { return cmp.Or(s.EndedAt, s.SeenAt) }

// Resumable reports whether the tool has a conversation to open.
func (s *Session) Resumable() bool { return s.NativeID != "" && s.Prompted }

// Is reports whether a row is this session.
func (s *Session) Is(a *agent.Agent) bool {
	return a.Tool == s.Tool && s.NativeID != "" && a.KnownAs(s.NativeID)
}

// HasExited reports whether the session's process is known to be gone. Until its end is known, its launcher
// must be gone too, since that records the end.
func (s *Session) HasExited(table *process.Table) bool {
	return s.isGone(table, s.Run.Process) && (s.End != Open || s.isGone(table, s.Run.Launcher))
}

func (s *Session) isGone(table *process.Table, claim agent.Process) bool {
	if claim.PID == 0 {
		return true
	}
	_, err := table.Verify(claim)
	if errors.Is(err, process.ErrUnverifiable) {
		// A container that is started again has a new pid namespace, in the same boot.
		return process.InOtherNamespace(claim) && s.Run.Terminal.Tmux.ServerIsGone()
	}
	return err != nil
}

// judge returns the end of an open session whose process has exited, or Open if it is too soon to tell.
// Most tools end in the same way at a quit and at a signal. Such a session is lost only if its terminal's
// server or the boot ended with it, which takes a daemon to see.
func (s *Session) judge(table *process.Table, died bool, now time.Time) End {
	run, tool := s.Run, catalogue.Lookup(s.Tool)
	rebooted := run.Process.PID != 0 && (!process.IsLocal(run.Process) || run.Process.Boot == "" && s.SeenAt.Before(table.BootTime()))
	serverEnded := run.Terminal.Server.PID != 0 && !run.Terminal.Alone && s.isGone(table, run.Terminal.Server)
	switch {
	case died, run.Launcher.PID != 0: // the launcher records a quit
		return Lost
	case run.Watched && (rebooted || serverEnded):
		return Lost
	case run.Hooked && !run.Closing && tool != nil && tool.Hooks.TellsOfQuit:
		return Lost
	case s.EndedAt.IsZero() || now.Sub(s.EndedAt).Abs() < Grace:
		return Open
	}
	return Closed
}

// EndNow returns how the session stands, whether or not that has been stored. exited are the rows of a
// snapshot's HowEnded.
func (s *Session) EndNow(table *process.Table, exited []agent.Agent, now time.Time) End {
	switch {
	case s.End == Lost && now.Sub(s.lastTime()) > lostKept:
		return Closed
	case s.End != Open || !s.HasExited(table):
		return s.End
	}
	died := slices.ContainsFunc(exited, func(a agent.Agent) bool { return a.Died && a.ID == s.ID })
	return s.judge(table, died, now)
}

// surroundingVariables differ between an agent's own commands and those that the user runs in a terminal
// or an editor which that agent once started.
var surroundingVariables = []string{
	"TMUX", "TMUX_PANE", "STY", "WINDOW", "ZELLIJ_PANE_ID", "KITTY_WINDOW_ID", "WEZTERM_PANE", "WINDOWID", "TERM_PROGRAM", "NVIM", "INSIDE_EMACS",
}

// Surroundings returns a hash of the variables that name a process's terminal.
func Surroundings(table *process.Table, pid int) string {
	variables := table.Environ(pid, surroundingVariables...)
	slices.Sort(variables)
	return string(agent.NewID("", strings.Join(variables, "\x00")))
}
