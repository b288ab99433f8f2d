package notify

import (
	"context"
	"errors"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
)

const (
	// inFrontDelay holds back the push for an agent whose pane is in front. If it still waits by then,
	// the user has left the desk.
	inFrontDelay = 2 * time.Minute
	// ntfy grants one more request every five seconds by default, and bans clients that keep failing.
	firstRetry = 5 * time.Second
	maxRetry   = 5 * time.Minute
	maxTries   = 8
)

// pushLater pushes an alert after the configured delay, or minDelay if that is longer, if it is still needed then.
func (n *Notifier) pushLater(ctx context.Context, a alert, row agent.Agent, settings config.Ntfy, minDelay time.Duration) {
	if settings.URL == "" {
		return
	}
	delay := max(time.Duration(settings.After), minDelay)
	if !offer(n.pushSlots, struct{}{}) {
		n.log.Warn("an alert was dropped: too many are waiting", "target", "ntfy")
		return
	}
	n.running.Go(func() {
		defer func() { <-n.pushSlots }()
		if delay > 0 && !n.pause(a, delay) {
			return
		}
		// One at a time, so that a burst backs off as a whole.
		n.pushTurn <- struct{}{}
		defer func() { <-n.pushTurn }()
		for try := 1; n.stillNeeded(a, row, delay > 0 || try > 1); try++ {
			_, _, cfg := n.find(a.ID)
			err := post(ctx, cfg.Notify.Ntfy, pushOf(a, cfg.Web))
			if err == nil {
				return
			}
			temporary, retry := errors.AsType[pushError](err)
			retry = retry && try < maxTries
			n.log.Warn("an alert was not sent", "target", "ntfy", "error", err, "retry", retry)
			if !retry || !n.pause(a, min(max(temporary.wait, firstRetry<<(try-1)), maxRetry)) {
				return
			}
		}
	})
}

// pause waits, and returns false if the prompt is answered or the notifier closed meanwhile.
func (n *Notifier) pause(a alert, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-a.open.Done():
	case <-n.closing:
	}
	return false
}

// stillNeeded looks at the latest pass, which knows of an answer before that has settled. was is the
// agent's row at the time of the alert. A late push for a result also needs that result to be unseen.
func (n *Notifier) stillNeeded(a alert, was agent.Agent, late bool) bool {
	row, _, cfg := n.find(a.ID)
	n.mu.Lock()
	latest := n.latest
	n.mu.Unlock()
	switch {
	case cfg.Notify.Ntfy.URL == "" || a.open.Err() != nil || row.Muted || !latest.MutedUntil.IsZero():
		return false
	case a.kind == needsInput:
		return row.NeedsPerson()
	case late && a.kind == Limited:
		return !row.LimitedUntil.IsZero()
	case late && (a.kind == completed || a.kind == failed || a.kind == died):
		return slices.ContainsFunc(latest.Rows(), func(r agent.Agent) bool { return r.ID == a.ID && r.Unseen && r.ResultAt.Equal(was.ResultAt) })
	}
	// It may have been seen while this push waited for its turn.
	seenSince := was.Unseen && row.ID != "" && !row.Unseen
	return a.kind == Conflict || !seenSince
}
