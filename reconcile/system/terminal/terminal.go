// Package terminal finds the pane that an agent runs in, and focuses it, reads it, or tells whether
// the user is looking at it. It never types into a terminal.
//
// Variables such as TMUX_PANE are inherited by terminals within terminals, so they do not say which
// terminal an agent is in. Its ancestors do: the first one that is not on the agent's tty provides
// that tty. Each kind of terminal has a file that implements pane. A multiplexer passes on to the
// terminal that its client runs in, and the last terminal to its window on the desktop.
package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// Controller reaches terminals from the process that its environment describes. Each method that
// takes an agent also takes the whole list, because a subagent is in its parent's terminal.
type Controller struct {
	Env config.Env
	// Command is [jump] command. It may be empty.
	Command []string
	// HasTerminal says that the caller has a terminal in which a detached session can be attached.
	HasTerminal bool
	// Background says that the user is not typing where the caller runs, as with the daemon.
	Background bool
}

// Arrival is what a jump leaves to say or to do.
type Arrival struct {
	// Note tells where to look, if the terminal may not be in front.
	Note string
	// Attach is set if no terminal shows the agent's session. Running it shows it in the caller's.
	Attach *exec.Cmd
	// TTY is that of the pane, if it is known. It is not the agent's where an editor shows that.
	TTY string
}

// pane is one tty in a terminal.
type pane interface {
	focus(ctx context.Context) (Arrival, error)
	// read returns the visible text, with colours if the terminal gives them.
	read(ctx context.Context) (string, error)
	// inFront reports whether the pane has the keyboard. An error means that this is not known.
	inFront(ctx context.Context) (bool, error)
}

// request is one call of a Controller's method.
type request struct {
	Controller
	processes *process.Table
	depth     int // how many multiplexers it has passed
}

func (c Controller) request() request { return request{Controller: c, processes: process.NewTable()} }

// open returns the pane of a place.
func (r request) open(ctx context.Context, p place) (pane, error) {
	switch p.kind {
	case "tmux":
		return r.openTmux(ctx, p)
	case "screen":
		return r.openScreen(p)
	case "zellij":
		return r.openZellij(p)
	case "kitty":
		return r.openKitty(ctx, p), nil
	case "wezterm":
		return r.openWezTerm(ctx, p)
	case "konsole":
		return konsolePane{r, p}, nil
	case "ghostty":
		return r.openGhostty(p), nil
	case "iterm2":
		return scriptedPane{r, p, iTerm}, nil
	case "terminal.app":
		return scriptedPane{r, p, appleTerminal}, nil
	}
	return windowPane{request: r, place: p}, nil
}

func (r request) focus(ctx context.Context, p place) (Arrival, error) {
	opened, err := r.open(ctx, p)
	if err != nil {
		return Arrival{}, err
	}
	return opened.focus(ctx)
}

func (r request) inFront(ctx context.Context, p place) (bool, error) {
	opened, err := r.open(ctx, p)
	if err != nil {
		return false, err
	}
	front, err := opened.inFront(ctx)
	if front && p.wrapped {
		return false, errors.New("its pane has the keyboard, but the program in it may show something else")
	}
	return front, err
}

// Focus brings an agent's pane to the front. Its error says where that agent is.
func (c Controller) Focus(ctx context.Context, target agent.Agent, agents []agent.Agent) (Arrival, error) {
	owner := Owner(target, agents)
	target.Terminal = cmp.Or(owner.Terminal, target.Terminal)
	arrival, err := c.request().focusAgent(ctx, target, owner, agents)
	if err != nil {
		return arrival, fmt.Errorf("cannot jump to %s %s (%s): %w", target.Tool, target.ID.Short(), c.whereabouts(target), err)
	}
	return arrival, nil
}

func (r request) focusAgent(ctx context.Context, target, owner agent.Agent, agents []agent.Agent) (Arrival, error) {
	p, err := r.locate(ctx, owner, agents)
	if err != nil && !errors.Is(err, ErrNoTerminal) {
		return Arrival{}, err
	}
	// The user's command comes first for all but tmux and two terminals of macOS, and those two may
	// refuse to be scripted.
	if err == nil && (len(r.Command) == 0 || p.kind == "tmux" || p.kind == "iterm2" || p.kind == "terminal.app") {
		arrival, err := r.focus(ctx, p)
		arrival.TTY = p.tty
		if err == nil || len(r.Command) == 0 || p.kind == "tmux" {
			return arrival, err
		}
	}
	if len(r.Command) == 0 {
		return Arrival{}, err
	}
	input, _ := agent.JSON(target) // an agent always encodes
	_, err = r.runWithin(ctx, promptTimeout, string(input)+"\n", r.Command...)
	return Arrival{}, err
}

// Read returns the text on an agent's screen. It has no control character but the newline.
func (c Controller) Read(ctx context.Context, a agent.Agent, agents []agent.Agent) (string, error) {
	text, err := c.request().read(ctx, a, agents)
	return sanitise(text, false), err
}

// ReadColour is Read with the SGR sequences kept, where the terminal gives them. Each line starts
// and ends in the default style, so a caller can show any of the lines.
func (c Controller) ReadColour(ctx context.Context, a agent.Agent, agents []agent.Agent) (string, error) {
	text, err := c.request().read(ctx, a, agents)
	return sanitise(text, true), err
}

func (r request) read(ctx context.Context, a agent.Agent, agents []agent.Agent) (string, error) {
	if a.State == agent.Gone { // its terminal may show another agent by now
		return "", ErrNoTerminal
	}
	p, err := r.locate(ctx, Owner(a, agents), agents)
	if err != nil {
		return "", err
	}
	opened, err := r.open(ctx, p)
	if err != nil {
		return "", err
	}
	return opened.read(ctx)
}

// inFrontTimeout is how long a hung terminal can hold up an alert.
const inFrontTimeout = 2 * time.Second

// InFront reports whether the user is looking at an agent's pane. It is false when that is not known.
func (c Controller) InFront(ctx context.Context, a agent.Agent, agents []agent.Agent) bool {
	ctx, cancel := context.WithTimeout(ctx, inFrontTimeout)
	defer cancel()
	r := c.request()
	p, err := r.locate(ctx, Owner(a, agents), agents)
	if err != nil {
		return false
	}
	front, err := r.inFront(ctx, p)
	return front && err == nil
}

// Owner returns the agent itself or, for a subagent, the parent in whose terminal it runs.
func Owner(a agent.Agent, agents []agent.Agent) agent.Agent {
	owner, parent := a, a
	for range agents { // bounded, because another host's rows could make a cycle
		i := slices.IndexFunc(agents, func(p agent.Agent) bool { return p.Host == a.Host && p.ID == parent.Parent })
		if i < 0 || owner.Terminal.TTY != "" {
			break
		}
		parent = agents[i]
		if parent.Terminal != (agent.Terminal{}) {
			owner = parent
		}
	}
	return owner
}

func (c Controller) whereabouts(a agent.Agent) string {
	parts := []string{a.Host, a.Terminal.TTY, c.Env.Abbreviator()(cmp.Or(a.Dir, a.Worktree.Repo))}
	return cmp.Or(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", "), "place unknown")
}
