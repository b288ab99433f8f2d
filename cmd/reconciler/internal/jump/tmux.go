package jump

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/process"
)

// client is a terminal that is attached to a tmux server.
type client struct {
	pid      int
	activity int64
	session  string
	tty      string // with /dev/, as tmux names it
}

// deepestNesting bounds the climb from a tmux client to the tmux pane that it runs in.
const deepestNesting = 4

func (j Jumper) focusTmux(ctx context.Context, processes *process.Table, a agent.Agent, agents []agent.Agent) (Arrival, error) {
	panes, err := j.panesOf(ctx, processes, a, agents)
	if err != nil {
		return Arrival{}, err
	}
	if len(panes) == 0 {
		return Arrival{}, errElsewhere
	}
	return j.show(ctx, processes, panes, deepestNesting)
}

// show selects a pane, which is given once for each session that has it, and puts it in front.
func (j Jumper) show(ctx context.Context, processes *process.Table, panes []pane, depth int) (Arrival, error) {
	here, session := j.here()
	p := nearest(panes, here, session)
	if _, err := j.tmux(ctx, p.server, "select-window", "-t", p.target(), ";", "select-pane", "-t", p.target()); err != nil {
		return Arrival{}, err
	}
	c, attached, err := j.bestClient(ctx, p)
	switch {
	case err != nil:
		return Arrival{}, err
	case !attached:
		return j.bringHere(ctx, p, here)
	case p.pid == here.pid:
		// With no client named, tmux takes the one that the user is typing in.
		_, err = j.tmux(ctx, p.server, "switch-client", "-t", p.target())
		return Arrival{}, err
	}
	if _, err := j.tmux(ctx, p.server, "switch-client", "-c", c.tty, "-t", p.target()); err != nil {
		return Arrival{}, err
	}
	if outer, _ := j.panesShowing(ctx, processes, c.pid, ttyName(c.tty)); len(outer) > 0 && depth > 0 {
		return j.show(ctx, processes, outer, depth-1)
	}
	if err = j.focusMacTerminal(ctx, processes, ttyName(c.tty)); errors.Is(err, errElsewhere) {
		return Arrival{Note: "tmux now shows it in the terminal on " + ttyName(c.tty)}, nil
	}
	return Arrival{}, err
}

// here returns the server and session that we run in, from TMUX=SOCKET,PID,SESSION.
func (j Jumper) here() (s server, session string) {
	fields := strings.Split(j.Env.Get("TMUX"), ",")
	if n := len(fields) - 2; n > 0 {
		s.pid, _ = strconv.Atoi(fields[n])
		s.socket, session = strings.Join(fields[:n], ","), "$"+fields[n+1]
	}
	return s, session
}

// nearest prefers our own session, and then one that somebody is looking at.
func nearest(panes []pane, here server, session string) pane {
	if i := slices.IndexFunc(panes, func(p pane) bool { return p.pid == here.pid && p.session == session }); i >= 0 {
		return panes[i]
	}
	return panes[max(0, slices.IndexFunc(panes, func(p pane) bool { return p.attached }))]
}

// bestClient prefers a terminal that shows the pane's session already, and then the last one used.
func (j Jumper) bestClient(ctx context.Context, p pane) (best client, ok bool, err error) {
	listed, err := j.tmux(ctx, p.server, "list-clients", "-F", "#{client_pid} #{client_activity} #{session_id} #{client_tty}")
	for line := range strings.Lines(listed) {
		var c client
		if _, err := fmt.Sscan(line, &c.pid, &c.activity, &c.session, &c.tty); err != nil {
			continue // a program in control mode has no terminal
		}
		if !ok || (c.session == p.session || !p.attached) && (c.activity > best.activity || p.attached && best.session != p.session) {
			best, ok = c, true
		}
	}
	return best, ok, err
}

// bringHere shows a server that no terminal is attached to.
func (j Jumper) bringHere(ctx context.Context, p pane, here server) (Arrival, error) {
	argv := []string{"tmux", "-S", p.socket, "attach-session", "-t", p.target()}
	line := shellLine(argv)
	switch {
	case here.socket == "" && j.HasTerminal:
		attach := exec.Command(argv[0], argv[1:]...)
		attach.Env = j.Env
		return Arrival{Attach: attach}, nil
	case here.socket != "" && here.pid != p.pid:
		// A client cannot switch between servers, but it can become a client of the other.
		if _, err := j.tmux(ctx, here, "detach-client", "-E", "exec "+line); err == nil {
			return Arrival{}, nil
		}
	}
	return Arrival{}, errors.New("no terminal is attached to its tmux; run: " + line)
}

// shellLine quotes for sh and for fish, where a backslash escapes even within single quotes.
func shellLine(argv []string) string {
	escape := strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`)
	words := slices.Clone(argv)
	for i, word := range words {
		if strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-") != "" {
			words[i] = "'" + escape.Replace(word) + "'"
		}
	}
	return strings.Join(words, " ")
}
