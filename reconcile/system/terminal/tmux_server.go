package terminal

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// tmuxServer is a tmux server. Its socket can be anywhere (-L, -S).
type tmuxServer struct {
	pid    int
	socket string
}

// tmux runs a command. Without -u, tmux replaces tabs and all but ASCII in its output.
func (c Controller) tmux(ctx context.Context, s tmuxServer, args ...string) (string, error) {
	if s.socket == "" {
		return "", errors.New("the socket of its tmux server cannot be found")
	}
	return c.run(ctx, append([]string{"tmux", "-u", "-S", s.socket}, args...)...)
}

// tmuxList runs a listing command, and returns each line's fields. Only the last may hold a tab.
func (c Controller) tmuxList(ctx context.Context, s tmuxServer, formats []string, command ...string) ([][]string, error) {
	listed, err := c.tmux(ctx, s, append(command, "-F", strings.Join(formats, "\t"))...)
	var rows [][]string
	for line := range strings.SplitSeq(listed, "\n") {
		if fields := strings.SplitN(line, "\t", len(formats)); len(fields) == len(formats) {
			rows = append(rows, fields)
		}
	}
	return rows, err
}

// parseTmuxVariable reads TMUX=SOCKET,PID,SESSION.
func parseTmuxVariable(value string) (s tmuxServer, session string) {
	fields := strings.Split(value, ",")
	if n := len(fields) - 2; n > 0 {
		s.pid, _ = strconv.Atoi(fields[n])
		s.socket, session = strings.Join(fields[:n], ","), "$"+fields[n+1]
	}
	return s, session
}

// tmuxServerOf prefers the agent's variable, which is cheaper than listing a process's sockets.
func (r request) tmuxServerOf(p place) tmuxServer {
	if s, _ := parseTmuxVariable(p.variables.Get("TMUX")); s.pid == p.provider.PID && strings.HasPrefix(s.socket, "/") {
		return s
	}
	s := tmuxServer{pid: p.provider.PID}
	if sockets := r.processes.Sockets(s.pid); len(sockets) > 0 {
		s.socket = sockets[0]
	}
	return s
}

// tmuxServers returns all of the user's servers.
func (r request) tmuxServers() []tmuxServer {
	var servers []tmuxServer
	for _, info := range r.running("tmux") {
		if info.TTY != "" { // a client
			continue
		}
		if s := r.tmuxServerOf(place{provider: info}); s.socket != "" {
			servers = append(servers, s)
		}
	}
	return servers
}

// tmuxLink is a pane as one session has it. A window can be linked into several sessions.
type tmuxLink struct {
	server                 tmuxServer
	session, window, pane  string // such as $1, @2 and %3
	pid                    int
	tty                    string
	attached, everAttached bool
	label                  string // such as work:2
	windowName             string // empty unless the user chose it
}

func (l tmuxLink) target() string { return l.session + ":" + l.window + "." + l.pane }

// tmuxLinks lists a server's live panes. A dead pane's tty may be in use again.
func (c Controller) tmuxLinks(ctx context.Context, s tmuxServer) ([]tmuxLink, error) {
	rows, err := c.tmuxList(ctx, s, []string{
		"#{session_id}", "#{window_id}", "#{pane_id}", "#{pane_pid}", "#{pane_tty}", "#{pane_dead}", "#{session_attached}",
		"#{session_last_attached}", "#{session_name}:#{window_index}", "#{b:default-shell}", "#{?automatic-rename,,#{window_name}}",
	}, "list-panes", "-a")
	var links []tmuxLink
	for _, f := range rows {
		link := tmuxLink{
			server: s, session: f[0], window: f[1], pane: f[2], tty: ttyName(f[4]),
			attached: f[6] != "0", everAttached: f[7] != "" && f[7] != "0", label: f[8],
		}
		link.pid, _ = strconv.Atoi(f[3])
		// Where automatic-rename is off for all windows, each keeps the shell's name until it is renamed.
		if f[10] != f[9] {
			link.windowName = f[10]
		}
		if f[5] == "0" {
			links = append(links, link)
		}
	}
	return links, err
}

// tmuxClient is a terminal that is attached to a server.
type tmuxClient struct {
	process              process.Info
	device               string // such as /dev/pts/4, which is also tmux's name for the client
	session, pane        string // what it shows
	activity             time.Time
	focused, focusEvents bool
}

// tmuxClients lists a server's clients, the last one used first.
func (r request) tmuxClients(ctx context.Context, s tmuxServer) ([]tmuxClient, error) {
	rows, err := r.tmuxList(ctx, s, []string{
		"#{client_pid}", "#{client_tty}", "#{session_id}", "#{pane_id}", "#{client_activity}", "#{client_flags}", "#{focus-events}",
	}, "list-clients")
	var clients []tmuxClient
	for _, f := range rows {
		if f[1] == "" { // a program in control mode has no terminal
			continue
		}
		pid, _ := strconv.Atoi(f[0])
		seconds, _ := strconv.ParseInt(f[4], 10, 64)
		clients = append(clients, tmuxClient{
			process: process.Info{PID: pid, TTY: ttyName(f[1])}, device: f[1], session: f[2], pane: f[3],
			activity: time.Unix(seconds, 0), focused: strings.Contains(f[5], "focused"), focusEvents: f[6] == "1",
		})
	}
	slices.SortStableFunc(clients, func(a, b tmuxClient) int { return b.activity.Compare(a.activity) })
	return clients, err
}

// recordedPane serves an agent with no tty, such as a job that a terminal shows. The pane id that it
// recorded names no server, and every server has a %0. So it counts only if just one such pane runs
// the agent's tool for no other agent.
func (r request) recordedPane(ctx context.Context, a agent.Agent, agents []agent.Agent) (place, error) {
	if a.Terminal.Tmux == "" {
		return place{}, ErrNoTerminal
	}
	var found place
	for _, s := range r.tmuxServers() {
		links, _ := r.tmuxLinks(ctx, s)
		for _, l := range links {
			taken := slices.ContainsFunc(agents, func(other agent.Agent) bool { return other.State != agent.Gone && other.Terminal.TTY == l.tty })
			if l.pane != a.Terminal.Tmux || taken || !r.runsOn(a.Tool, l.tty) {
				continue
			}
			if found.tty != "" && found.tty != l.tty {
				return place{}, errors.New("several tmux servers have a pane " + l.pane + " that could be its own")
			}
			found = placeOf(r.processes, l.pid, l.tty)
		}
	}
	if found.tty == "" {
		return place{}, ErrNoTerminal
	}
	return found, nil
}

// runsOn reports whether a process on that tty runs the tool.
func (r request) runsOn(tool, tty string) bool {
	all, _ := r.processes.All()
	return slices.ContainsFunc(all, func(info process.Info) bool {
		return info.TTY == tty && scan.Runs(r.processes, info.PID, catalogue.Lookup(tool))
	})
}

// Tmux runs a tmux command on the server that TMUX names, or else on the default one.
func (c Controller) Tmux(ctx context.Context, input string, args ...string) (string, error) {
	output, err := c.runWithin(ctx, callTimeout, input, append([]string{"tmux", "-u"}, args...)...)
	return strings.TrimSuffix(output, "\n"), err
}

// InPane returns the agents in a tmux pane. Every server has a %0, so where TMUX names a server, the
// pane's tty decides. The agents must have been labelled.
func (c Controller) InPane(ctx context.Context, pane string, agents []agent.Agent) []agent.Agent {
	server, _ := parseTmuxVariable(c.Env.Get("TMUX"))
	links, err := c.tmuxLinks(ctx, server)
	return slices.DeleteFunc(slices.Clone(agents), func(a agent.Agent) bool {
		t := Owner(a, agents).Terminal
		if err != nil || t.TTY == "" {
			return t.Guessed || t.Tmux != pane
		}
		return t.Guessed || !slices.ContainsFunc(links, func(l tmuxLink) bool { return l.pane == pane && l.tty == t.TTY })
	})
}
