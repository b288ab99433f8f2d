package terminal

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"syscall"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
)

// Location is the terminal that a process runs in, in a form that can be stored.
type Location struct {
	// Server is the process that provides the terminal.
	Server agent.Process `json:"server,omitzero"`
	// Alone means that the server may exit just because this process does.
	Alone bool   `json:"alone,omitempty"`
	Tmux  Window `json:"tmux,omitzero"`
}

// Window is a tmux window.
type Window struct {
	Socket  string `json:"socket"`
	Session string `json:"session"`
	Index   int    `json:"index"`
	// Name is empty unless the user chose it.
	Name string `json:"name,omitempty"`
	// Key is the same for the panes of one window, and differs between servers.
	Key string `json:"key"`
}

// ServerIsGone reports whether nothing listens on the window's socket.
func (w Window) ServerIsGone() bool {
	conn, err := net.DialTimeout("unix", w.Socket, labelTimeout)
	if err == nil {
		_ = conn.Close()
	}
	return w.Socket != "" && (errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOENT))
}

// Locate returns the location of each process that has one. It runs tmux once for each server. Where
// tmux does not answer, the location has no window.
func (c Controller) Locate(ctx context.Context, pids ...int) map[int]Location {
	ctx, cancel := context.WithTimeout(ctx, labelTimeout)
	defer cancel()
	r := c.request()
	found, listings := map[int]Location{}, map[int]*tmuxListing{}
	for _, pid := range pids {
		info, _ := r.processes.Get(pid)
		p := placeOf(r.processes, pid, info.TTY)
		if p.provider.PID == 0 {
			continue
		}
		args := r.processes.Args(p.shell.PID)
		hasPrompt := p.shell.PID != pid && (p.shell.Name == "login" || scan.IsShell(args) && !scan.IsShellCommand(args))
		location := Location{Server: process.Identity(p.provider), Alone: !hasPrompt}
		if p.kind == "tmux" {
			if listings[p.provider.PID] == nil {
				p.variables = r.processes.Environ(pid, "TMUX")
				links, _ := r.tmuxLinks(ctx, r.tmuxServerOf(p))
				listings[p.provider.PID] = &tmuxListing{links: links}
			}
			listing := listings[p.provider.PID]
			link, listed := listing.linkOn(p.tty)
			if listed {
				location.Tmux, location.Alone = windowOf(link, p.provider), location.Alone && len(listing.links) == 1
			}
		}
		found[pid] = location
	}
	return found
}

func windowOf(link tmuxLink, server process.Info) Window {
	// tmux allows no colon in a session's name.
	session, index, _ := strings.Cut(link.label, ":")
	w := Window{Socket: link.server.socket, Session: session, Name: link.windowName}
	w.Index, _ = strconv.Atoi(index)
	w.Key = fmt.Sprintf("%d-%d-%s", server.PID, server.Start, link.window)
	return w
}
