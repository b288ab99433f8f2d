package terminal

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"reconciler/reconcile/system/process"
	"reconciler/resources/catalogue"
)

// Origin is a place that the user has been, in a form that can be stored.
type Origin struct {
	// PID and Start identify the outermost process on the TTY.
	PID   int    `json:"pid,omitempty"`
	Start uint64 `json:"start,omitempty"`
	TTY   string `json:"tty,omitempty"`
	// Variables are the caller's own, of those that name a terminal.
	Variables []string `json:"variables,omitempty"`
	// Window is the window that had the focus, when the caller was in no terminal.
	Window string `json:"window,omitempty"`
}

// IsZero reports whether no place is known.
func (o Origin) IsZero() bool { return o.PID == 0 && o.Window == "" }

// ownPlace returns the place of this process.
func (r request) ownPlace() place {
	self, _ := r.processes.Get(os.Getpid())
	return placeOf(r.processes, self.PID, self.TTY)
}

// Here returns where the user is: the caller's terminal, or the pane that tmux shows. For a caller
// with neither, such as a desktop shortcut, it is the focused window and the last pane used in tmux.
func (c Controller) Here(ctx context.Context) Origin {
	ctx, cancel := context.WithTimeout(ctx, labelTimeout)
	defer cancel()
	r := c.request()
	own := r.ownPlace()
	server, _ := parseTmuxVariable(c.Env.Get("TMUX"))
	switch {
	case c.Background:
	case own.tty != "" && own.kind != "tmux":
		origin := originAt(own.shell)
		for _, name := range catalogue.TerminalVariables() {
			if value := c.Env.Get(name); value != "" {
				origin.Variables = append(origin.Variables, name+"="+value)
			}
		}
		return origin
	case server.socket != "":
		return r.lastUsedPane(ctx, server)
	case own.tty != "":
		return originAt(own.shell)
	}
	origin := r.lastUsedPane(ctx, r.tmuxServers()...)
	if d, err := r.desktop(place{}); err == nil {
		windows, _ := d.windows(ctx)
		for _, w := range windows {
			if w.focused {
				origin.Window = w.id
			}
		}
	}
	return origin
}

func originAt(shell process.Info) Origin {
	return Origin{PID: shell.PID, Start: shell.Start, TTY: shell.TTY}
}

// SidebarOption is the tmux option that holds the id of the sidebar's pane.
const SidebarOption = "@reconciler-sidebar"

// lastUsedPane returns the pane of the client that was used last. From the sidebar, which moves with
// the user, it is the pane that was active before.
func (r request) lastUsedPane(ctx context.Context, servers ...tmuxServer) Origin {
	var server tmuxServer
	var last tmuxClient
	for _, s := range servers {
		if clients, _ := r.tmuxClients(ctx, s); len(clients) > 0 && clients[0].activity.After(last.activity) {
			server, last = s, clients[0]
		}
	}
	const format = "#{?#{==:#{pane_id},#{" + SidebarOption + "}},#{P:#{?pane_last,#{pane_pid},}},#{pane_pid}}"
	answer, _ := r.tmux(ctx, server, "display-message", "-p", "-t", last.pane, format)
	pid, _ := strconv.Atoi(strings.TrimSpace(answer))
	shell, _ := r.processes.Get(pid)
	return originAt(shell)
}

// Return brings an origin to the front.
func (c Controller) Return(ctx context.Context, o Origin) (arrival Arrival, err error) {
	r := c.request()
	err = errors.New("the terminal that you jumped from is closed")
	if shell, ok := r.processes.Get(o.PID); ok && shell.Start == o.Start {
		p := placeOf(r.processes, shell.PID, shell.TTY)
		p.variables = o.Variables
		arrival, err = r.focus(ctx, p)
	}
	if d, none := r.desktop(place{}); none == nil && o.Window != "" && d.raise(ctx, o.Window) == nil {
		return Arrival{}, nil
	}
	return arrival, err
}
