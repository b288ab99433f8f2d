package terminal

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

const (
	// labelTimeout is how long a hung tmux can hold up a listing.
	labelTimeout = time.Second
	// labelRefresh is how late a loop can be to show that a window was renamed or moved.
	labelRefresh = 10 * time.Second
	// labelRetry is how long a loop leaves a tmux server alone after it has failed.
	labelRetry = time.Minute
)

// Labeller fills in the kind and label of agents' terminals. It runs tmux at most once for each server
// that has an agent, and no other program. A loop that keeps it asks again only when there is a new
// agent or the answer is old. It is safe for concurrent use.
type Labeller struct {
	Env config.Env

	mu      sync.Mutex
	found   map[labelKey]label
	servers map[int]*tmuxListing
}

type labelKey struct {
	pid int
	tty string
}

// label is what an agent's ancestors and variables tell. For tmux, the server tells the rest.
type label struct {
	kind, text string
	tty        string // the pane's
	server     tmuxServer
	at         time.Time
}

type tmuxListing struct {
	links  []tmuxLink
	at     time.Time
	failed bool
}

// Label sets Kind, Label and WindowName on the local agents that have a terminal, and corrects Tmux.
func (l *Labeller) Label(ctx context.Context, agents []agent.Agent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r, now := Controller{Env: l.Env}.request(), time.Now()
	found, sockets := map[labelKey]label{}, map[int]tmuxServer{}
	for _, a := range agents {
		key := labelKey{a.PID, a.Terminal.TTY}
		if a.Host != "" || a.State == agent.Gone || key.tty == "" {
			continue
		}
		known, ok := l.found[key]
		if !ok {
			known = r.labelOf(key, sockets)
			known.at = now
		}
		found[key] = known
	}
	l.found, l.servers = found, l.listings(ctx, found, now)
	for i := range agents {
		t := &agents[i].Terminal
		known, ok := found[labelKey{agents[i].PID, t.TTY}]
		if !ok || agents[i].Host != "" {
			continue
		}
		t.Kind, t.Label = known.kind, agent.Printable(known.text)
		if link, ok := l.servers[known.server.pid].linkOn(known.tty); ok {
			t.Tmux, t.Label, t.WindowName = link.pane, agent.Printable(link.label), agent.Printable(link.windowName)
		} else if t.Kind != "" && t.Kind != "tmux" {
			t.Tmux = "" // inherited from the pane in which that terminal was started
		}
	}
}

// labelOf looks up an agent. servers remembers the tmux servers that it has found, by pid.
func (r request) labelOf(key labelKey, servers map[int]tmuxServer) label {
	p := placeOf(r.processes, key.pid, key.tty)
	found := label{kind: p.kind, tty: p.tty}
	variables := func() config.Env { return r.processes.Environ(key.pid, catalogue.TerminalVariables()...) }
	switch p.kind {
	case "tmux":
		if _, ok := servers[p.provider.PID]; !ok {
			p.variables = variables()
			servers[p.provider.PID] = r.tmuxServerOf(p)
		}
		found.server = servers[p.provider.PID]
	case "screen":
		p.variables = variables()
		if _, name, ok := strings.Cut(p.variables.Get("STY"), "."); ok {
			found.text = name + ":" + p.variables.Get("WINDOW")
		}
	case "zellij":
		if socket := r.zellijSocket(p.provider); socket != "" {
			found.text = filepath.Base(socket)
		}
	}
	return found
}

// listings returns the panes of each server that has an agent, asking those whose last answer will not do.
func (l *Labeller) listings(ctx context.Context, found map[labelKey]label, now time.Time) map[int]*tmuxListing {
	listings := map[int]*tmuxListing{}
	var asking sync.WaitGroup
	for _, known := range found {
		s := known.server
		if s.pid == 0 || listings[s.pid] != nil && listings[s.pid] != l.servers[s.pid] {
			continue
		}
		if last := l.servers[s.pid]; last.serves(known, now) {
			listings[s.pid] = last
			continue
		}
		listing := &tmuxListing{at: now}
		listings[s.pid] = listing
		asking.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, labelTimeout)
			defer cancel()
			links, err := Controller{Env: l.Env}.tmuxLinks(ctx, s)
			listing.links, listing.failed = links, err != nil
		})
	}
	asking.Wait()
	return listings
}

// serves reports whether the listing is recent enough for an agent.
func (t *tmuxListing) serves(known label, now time.Time) bool {
	switch {
	case t == nil:
		return false
	case t.failed:
		return now.Sub(t.at) < labelRetry
	}
	return now.Sub(t.at) < labelRefresh && !known.at.After(t.at)
}

// linkOn returns the pane on a tty, in an attached session if it is in several.
func (t *tmuxListing) linkOn(tty string) (found tmuxLink, ok bool) {
	if t == nil {
		return found, false
	}
	for _, link := range t.links {
		if link.tty == tty && (!ok || link.attached && !found.attached) {
			found, ok = link, true
		}
	}
	return found, ok
}
