package terminal

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// place is a tty and the process that provides it.
type place struct {
	tty      string       // such as pts/4
	shell    process.Info // the outermost process on the tty
	provider process.Info // the shell's parent
	kind     string       // the provider's, if the catalogue has it
	pid      int          // the process that was looked up or, if wrapped, the program that shows it
	// wrapped says that the process is on a tty of its own, which a program on this one shows.
	wrapped bool
	// variables and folder are an agent's. Those of other processes are not read.
	variables config.Env
	folder    string
}

// ErrNoTerminal means that an agent has no terminal, or that its terminal has been closed.
var ErrNoTerminal = errors.New("no terminal here is known to show it")

// startRounding is more than the error in a process's start time, which is counted in clock ticks.
const startRounding = 100 * time.Millisecond

// locate finds the place of an agent that has its own terminal.
func (r request) locate(ctx context.Context, a agent.Agent, agents []agent.Agent) (place, error) {
	switch {
	case a.Terminal.Guessed:
		return place{}, errors.New("several terminals in that folder could be its own")
	case a.Terminal.TTY == "":
		return r.recordedPane(ctx, a, agents)
	}
	var p place
	if a.State != agent.Gone {
		p = placeOf(r.processes, a.PID, a.Terminal.TTY)
	}
	if p.tty != "" {
		p.variables = r.processes.Environ(a.PID, catalogue.TerminalVariables()...)
	}
	if p.kind == "" {
		// The agent has ended or lost its parent, but the shell may still be there.
		first := r.firstOn(a.Terminal.TTY)
		if reused := a.State == agent.Gone && r.processes.StartedAt(first).Sub(a.Since) > startRounding; !reused {
			variables := p.variables
			p = placeOf(r.processes, first.PID, a.Terminal.TTY)
			p.variables = variables
		}
	}
	if p.tty == "" {
		return place{}, ErrNoTerminal
	}
	p.folder = a.Folder()
	return p, nil
}

// placeOf returns the place of a process, or none if it is not on that tty. From the tty of an
// editor's terminal, or of a wrapper such as `script`, it goes on to the one that shows that program.
func placeOf(processes *process.Table, pid int, tty string) place {
	p := innermostPlace(processes, pid, tty)
	for range maxNesting {
		host, ok := hostOf(processes, p)
		if !ok {
			break
		}
		p = innermostPlace(processes, host.PID, host.TTY)
		p.wrapped = true
	}
	return p
}

// hostOf returns the program that shows a place within its own terminal. A terminal emulator that was
// started from a shell has a terminal too, but does not draw on it. An agent hides the ttys that it makes.
func hostOf(processes *process.Table, p place) (process.Info, bool) {
	if p.kind != "" {
		return process.Info{}, false
	}
	for info := range processes.Lineage(p.provider.PID) {
		if info.TTY == "" && catalogue.TerminalKind(info.Name) == "" { // such as Neovim's server, whose parent draws
			continue
		}
		_, isAgent := scan.Recognise(processes, info)
		return info, !isAgent && info.DrawsOnTerminal()
	}
	return process.Info{}, false
}

func innermostPlace(processes *process.Table, pid int, tty string) place {
	p := place{pid: pid}
	for info := range processes.Lineage(pid) {
		if info.TTY != tty || tty == "" {
			if p.tty != "" {
				p.provider, p.kind = info, catalogue.TerminalKind(info.Name)
			}
			break
		}
		p.tty, p.shell = tty, info
	}
	return p
}

// firstOn returns the oldest process on a tty.
func (r request) firstOn(tty string) (first process.Info) {
	all, _ := r.processes.All()
	for _, info := range all {
		if info.TTY == tty && (first.PID == 0 || info.Start < first.Start) {
			first = info
		}
	}
	return first
}

// running returns the user's processes of a kind of terminal: its servers and its clients.
func (r request) running(kind string) []process.Info {
	all, _ := r.processes.All()
	return slices.DeleteFunc(slices.Clone(all), func(info process.Info) bool {
		return catalogue.TerminalKind(info.Name) != kind || !r.processes.Mine(info.PID)
	})
}

// maxNesting bounds the climb from a multiplexer or a wrapper to the terminal that it runs in.
const maxNesting = 4

// outer returns the request and the place with which to continue at a multiplexer's client.
func (r request) outer(client process.Info) (request, place) {
	if r.depth++; r.depth > maxNesting {
		return r, place{}
	}
	return r, placeOf(r.processes, client.PID, client.TTY)
}

// focusClient brings forward the terminal of a multiplexer's client, which already shows the agent.
// Unless that terminal is tmux, a failure there is only a note.
func (r request) focusClient(ctx context.Context, multiplexer string, client process.Info) (Arrival, error) {
	r, p := r.outer(client)
	arrival, err := r.focus(ctx, p)
	if err == nil || p.kind == "tmux" {
		return arrival, err
	}
	note := multiplexer + " now shows it in the terminal on " + client.TTY
	if !errors.Is(err, errNoWindow) {
		note += ": " + err.Error()
	}
	return Arrival{Note: note}, nil
}

// clientInFront reports whether the terminal of a multiplexer's client has the keyboard.
func (r request) clientInFront(ctx context.Context, client process.Info) (bool, error) {
	r, p := r.outer(client)
	return r.inFront(ctx, p)
}

// inside reports whether the user is typing in a pane that this process provides.
func (r request) inside(provider process.Info) bool {
	return !r.Background && r.ownPlace().provider.PID == provider.PID
}

func ttyName(device string) string { return strings.TrimPrefix(device, "/dev/") }

// project is the word by which an editor's title names the agent's folder.
func (p place) project() string {
	if p.folder == "" {
		return ""
	}
	return filepath.Base(p.folder)
}
