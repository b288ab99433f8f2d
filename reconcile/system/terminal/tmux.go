package terminal

import (
	"context"
	"errors"
	"slices"
	"time"
)

// tmuxPane is a pane, with a link for each session that has its window.
type tmuxPane struct {
	request
	links []tmuxLink
}

func (r request) openTmux(ctx context.Context, p place) (pane, error) {
	links, err := r.tmuxLinks(ctx, r.tmuxServerOf(p))
	if err != nil {
		return nil, err
	}
	links = slices.DeleteFunc(links, func(l tmuxLink) bool { return l.tty != p.tty })
	if len(links) == 0 {
		return nil, errors.New("it is in tmux, but not in a pane")
	}
	return tmuxPane{r, links}, nil
}

func (t tmuxPane) read(ctx context.Context) (string, error) {
	return t.tmux(ctx, t.links[0].server, "capture-pane", "-p", "-e", "-t", t.links[0].pane)
}

func (t tmuxPane) focus(ctx context.Context) (Arrival, error) {
	here, session := parseTmuxVariable(t.Env.Get("TMUX"))
	if t.Background {
		here = tmuxServer{}
	}
	link := nearest(t.links, here, session)
	if _, err := t.tmux(ctx, link.server, "select-window", "-t", link.target(), ";", "select-pane", "-t", link.target()); err != nil {
		return Arrival{}, err
	}
	clients, err := t.tmuxClients(ctx, link.server)
	switch {
	case err != nil:
		return Arrival{}, err
	case len(clients) == 0:
		arrival, err := t.bringHere(ctx, link, here)
		if err != nil && t.driven() {
			return Arrival{Note: err.Error()}, nil
		}
		return arrival, err
	case link.server.pid == here.pid:
		// With no client named, tmux takes the one that the user is typing in.
		_, err = t.tmux(ctx, link.server, "switch-client", "-t", link.target())
		return Arrival{}, err
	}
	client := clients[max(0, slices.IndexFunc(clients, func(c tmuxClient) bool { return c.session == link.session }))]
	if _, err := t.tmux(ctx, link.server, "switch-client", "-c", client.device, "-t", link.target()); err != nil {
		return Arrival{}, err
	}
	return t.focusClient(ctx, "tmux", client.process)
}

// driven reports whether the pane holds another multiplexer's client, in a session that was never
// attached. A program then uses this tmux as its terminal.
func (t tmuxPane) driven() bool {
	return t.depth > 0 && !slices.ContainsFunc(t.links, func(l tmuxLink) bool { return l.everAttached })
}

// nearest prefers our own session, and then one that somebody is looking at.
func nearest(links []tmuxLink, here tmuxServer, session string) tmuxLink {
	if i := slices.IndexFunc(links, func(l tmuxLink) bool { return l.server.pid == here.pid && l.session == session }); i >= 0 {
		return links[i]
	}
	return links[max(0, slices.IndexFunc(links, func(l tmuxLink) bool { return l.attached }))]
}

// bringHere shows a server that no terminal is attached to.
func (t tmuxPane) bringHere(ctx context.Context, link tmuxLink, here tmuxServer) (Arrival, error) {
	argv := []string{"tmux", "-S", link.server.socket, "attach-session", "-t", link.target()}
	if here.socket == "" {
		return t.attach(argv...)
	}
	// A client cannot switch between servers, but it can become a client of the other.
	if here.pid != link.server.pid {
		if _, err := t.tmux(ctx, here, "detach-client", "-E", "exec "+ShellLine(argv...)); err == nil {
			return Arrival{}, nil
		}
	}
	return Arrival{}, errDetached(argv)
}

// recentInput is how long after a key press the user counts as present, when nothing else tells,
// as over SSH without focus-events.
const recentInput = time.Minute

func (t tmuxPane) inFront(ctx context.Context) (bool, error) {
	if t.driven() {
		return false, errors.New("a program drives this tmux, and it cannot tell where the user is")
	}
	clients, err := t.tmuxClients(ctx, t.links[0].server)
	for _, c := range clients {
		if c.pane != t.links[0].pane || !c.focused {
			continue
		}
		front, err := t.clientInFront(ctx, c.process)
		if err != nil {
			// Without focus-events, tmux calls every client focused.
			front = c.focusEvents || time.Since(c.activity) < recentInput
		}
		if front {
			return true, nil
		}
	}
	return false, err
}
