package notify

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/terminal"
)

// jumpTimeout bounds the jump that a click starts, for which macOS may first ask the user.
const jumpTimeout = 40 * time.Second

// JumpFunc takes the user to an agent's terminal. all is every row of the latest pass.
type JumpFunc func(ctx context.Context, terminals terminal.Controller, target agent.Agent, all []agent.Agent) error

func terminalsOf(cfg *config.Config) terminal.Controller {
	return terminal.Controller{Env: cfg.Env, Command: cfg.Jump.Command, Background: true}
}

// find returns an agent's row in the latest pass, or else the zero row. It also returns all rows, and the config.
func (n *Notifier) find(id agent.ID) (agent.Agent, []agent.Agent, *config.Config) {
	n.mu.Lock()
	defer n.mu.Unlock()
	all := slices.Concat(n.latest.Agents, n.latest.HowEnded)
	if i := slices.IndexFunc(all, func(a agent.Agent) bool { return a.ID == id }); i >= 0 {
		return all[i], all, n.cfg
	}
	return agent.Agent{}, all, n.cfg
}

// dispatchAll hands each alert to the targets, unless its agent is muted or the user is looking at it.
func (n *Notifier) dispatchAll(ctx context.Context) {
	defer close(n.desktop)
	defer close(n.commands)
	defer close(n.tmux)
	for a := range n.queue {
		row, all, cfg := n.find(a.ID)
		switch {
		case row.Muted:
			n.log.Debug("no alert: the agent is muted", "id", a.ID, "kind", a.kind)
			continue
		case row.ID != "" && a.kind != Conflict && a.kind != ChecksFailed && terminalsOf(cfg).InFront(ctx, row, all):
			n.log.Debug("no alert: its pane is in front", "id", a.ID, "kind", a.kind)
			n.pushLater(ctx, *a, row, cfg.Notify.Ntfy, inFrontDelay)
			continue
		}
		n.log.Debug("alert", "id", a.ID, "kind", a.kind)
		n.pushLater(ctx, *a, row, cfg.Notify.Ntfy, 0)
		for _, target := range []string{Desktop, Tmux, OwnCommand} {
			n.deliver(ctx, target, *a, cfg)
		}
	}
}

var errTooMany = errors.New("too many alerts are waiting, so one was dropped")

// deliver queues an alert for a target on this machine, if that is on.
func (n *Notifier) deliver(ctx context.Context, target string, a alert, cfg *config.Config) {
	a.click, a.clickLine = func() { n.jumpTo(ctx, a.ID) }, ClickLine(cfg.Env.StateDir(), a.ID)
	taken := true
	switch {
	case target == Desktop && cfg.Notify.Desktop:
		taken = offer(n.desktop, a)
	case target == Tmux && cfg.Notify.Tmux:
		taken = offer(n.tmux, a)
	case target == OwnCommand && len(cfg.Notify.Command) > 0:
		taken = offer(n.commands, &job{a, commandOf(cfg)})
	}
	if !taken {
		n.report(target, errTooMany)
	}
}

// finish takes the result of an attempt. One that the end of this daemon cut short is left to the next.
func (n *Notifier) finish(ctx context.Context, target string, err error, alerts ...alert) {
	if err == nil || ctx.Err() == nil {
		n.report(target, err)
		return
	}
	for _, a := range alerts {
		n.keep(a.deliveryTo(target))
	}
}

func (n *Notifier) jumpTo(ctx context.Context, id agent.ID) {
	row, all, cfg := n.find(id)
	if row.ID == "" || n.Jump == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, jumpTimeout)
	defer cancel()
	if err := n.Jump(ctx, terminalsOf(cfg), row, all); err != nil {
		n.log.Warn("a click on an alert did not jump", "id", id, "error", err)
	}
}

// announceAll shows each burst of alerts as one message in tmux.
func (n *Notifier) announceAll(ctx context.Context) {
	for first := range n.tmux {
		var texts []string
		round := collect(first, n.tmux, batchDelay)
		for _, alerts := range group(round) {
			notice := noticeOf(alerts)
			if len(alerts) == 1 && notice.body != "" {
				notice.title += ": " + notice.body
			}
			texts = append(texts, notice.title)
		}
		if len(texts) == 0 {
			continue
		}
		_, _, cfg := n.find("")
		_, err := terminalsOf(cfg).Announce(ctx, strings.Join(texts, "; "))
		n.finish(ctx, Tmux, err, round...)
	}
}

// Reachable returns the names of the targets that are on and could take an alert now. It sends none.
func Reachable(ctx context.Context, cfg *config.Config) (targets []string) {
	if cfg.Notify.Desktop {
		screen := newScreen(cfg.Env.Get)
		if screen.available(ctx) {
			targets = append(targets, Desktop)
		}
		screen.close()
	}
	if cfg.Notify.Tmux && terminalsOf(cfg).TmuxClients(ctx) > 0 {
		targets = append(targets, Tmux)
	}
	if len(cfg.Notify.Command) > 0 {
		targets = append(targets, OwnCommand)
	}
	if cfg.Notify.Ntfy.URL != "" {
		targets = append(targets, Ntfy)
	}
	return targets
}
