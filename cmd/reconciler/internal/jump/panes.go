package jump

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"reconciler/observers/scan"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/process"
)

// server is a tmux server. Its socket can be anywhere (-L, -S), so it is found from its process.
type server struct {
	pid    int
	socket string
}

// pane is a pane as one session has it. A window can be linked into several.
type pane struct {
	server
	session, window, id string // such as $1, @2 and %3
	tty                 string
	attached            bool
}

func (p pane) target() string { return p.session + ":" + p.window + "." + p.id }

// tmuxPatience is for a server that is stopped or hung.
const tmuxPatience = 5 * time.Second

func (j Jumper) tmux(ctx context.Context, s server, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, tmuxPatience)
	defer cancel()
	return j.run(ctx, nil, append([]string{"tmux", "-S", s.socket}, args...)...)
}

// servers returns the user's tmux servers among some processes.
func servers(processes *process.Table, among []process.Info) []server {
	var found []server
	for _, info := range among {
		// Only on Linux does a server rename itself.
		if (info.Name == "tmux: server" || info.Name == "tmux") && processes.Mine(info.PID) {
			for _, socket := range processes.Sockets(info.PID) {
				found = append(found, server{info.PID, socket})
			}
		}
	}
	return found
}

// panesOn returns the live panes that fit. It fails only if there are none and a server did not answer.
func (j Jumper) panesOn(ctx context.Context, all []server, fits func(pane) bool) (panes []pane, err error) {
	for _, s := range all {
		// Ids and numbers only: names can hold any separator. A dead pane's tty may be in use again.
		listed, failure := j.tmux(ctx, s, "list-panes", "-a", "-F",
			"#{session_id} #{window_id} #{pane_id} #{session_attached} #{pane_dead} #{pane_tty}")
		err = errors.Join(err, failure)
		for line := range strings.Lines(listed) {
			if f := strings.Fields(line); len(f) == 6 && f[4] == "0" {
				if p := (pane{s, f[0], f[1], f[2], ttyName(f[5]), f[3] != "0"}); fits(p) {
					panes = append(panes, p)
				}
			}
		}
	}
	if len(panes) > 0 {
		return panes, nil
	}
	return nil, err
}

func ttyName(device string) string { return strings.TrimPrefix(device, "/dev/") }

// panesShowing finds the pane of the terminal that a process has. The servers that it runs under are
// asked first, and the failure of any other is not its concern.
func (j Jumper) panesShowing(ctx context.Context, processes *process.Table, pid int, tty string) ([]pane, error) {
	fits := func(p pane) bool { return p.tty == tty }
	panes, err := j.panesOn(ctx, servers(processes, slices.Collect(processes.Lineage(pid))), fits)
	if len(panes) == 0 && err == nil {
		all, _ := processes.All()
		panes, _ = j.panesOn(ctx, servers(processes, all), fits)
	}
	return panes, err
}

// panesOf finds an agent's pane. The pane id that an agent records names no server, and every server
// has a %0. So it counts only where there is no tty to go by, as with a job that a terminal shows,
// and then only if just one such pane runs the agent's tool for nobody else.
func (j Jumper) panesOf(ctx context.Context, processes *process.Table, a agent.Agent, agents []agent.Agent) ([]pane, error) {
	if a.Terminal.TTY != "" {
		return j.panesShowing(ctx, processes, a.PID, a.Terminal.TTY)
	}
	if a.Terminal.Tmux == "" {
		return nil, nil
	}
	all, _ := processes.All()
	tools, _ := scan.Of(processes, a.Tool)
	panes, _ := j.panesOn(ctx, servers(processes, all), func(p pane) bool {
		return p.id == a.Terminal.Tmux &&
			slices.ContainsFunc(tools, func(m scan.Match) bool { return m.TTY == p.tty }) &&
			!slices.ContainsFunc(agents, func(other agent.Agent) bool { return other.Terminal.TTY == p.tty })
	})
	if slices.ContainsFunc(panes, func(p pane) bool { return p.tty != panes[0].tty }) {
		return nil, errors.New("several tmux servers have a pane " + a.Terminal.Tmux + " that could be its own")
	}
	return panes, nil
}
