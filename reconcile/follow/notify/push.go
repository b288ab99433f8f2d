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
	// maxPushAge is how long overdue a push may be, unless its agent still waits.
	maxPushAge = 24 * time.Hour
)

// pushLater pushes an alert after the configured delay, or minDelay if that is longer, if it is still needed then.
func (n *Notifier) pushLater(ctx context.Context, a alert, row agent.Agent, settings config.Ntfy, minDelay time.Duration) {
	if settings.URL == "" {
		return
	}
	d := a.deliveryTo(Ntfy)
	d.Unseen, d.ResultAt, d.TurnBeganAt = row.Unseen, row.ResultAt, row.TurnBeganAt
	since := time.Now()
	if a.reminder {
		since = a.Time // it replaces a push that may still be waiting, so the delay must not begin again
	}
	if delay := max(time.Duration(settings.After), minDelay); delay > 0 {
		d.Due = since.Add(delay)
	}
	n.keep(d)
	n.push(ctx, a, d)
}

// push sends a stored delivery when it is due. It stays stored if the notifier is closed first.
func (n *Notifier) push(ctx context.Context, a alert, d *delivery) {
	if !offer(n.pushSlots, struct{}{}) {
		n.forget(d)
		n.report(Ntfy, errTooMany)
		return
	}
	n.running.Go(func() {
		defer func() { <-n.pushSlots }()
		if n.tryPush(ctx, a, d) || a.open.Err() != nil {
			n.forget(d)
		}
	})
}

// tryPush reports whether the push needs no further try.
func (n *Notifier) tryPush(ctx context.Context, a alert, d *delivery) bool {
	late := !d.Due.IsZero()
	if !d.Due.IsZero() && !n.pause(a, time.Until(d.Due)) {
		return false
	}
	// One at a time, so that a burst backs off as a whole.
	n.pushTurn <- struct{}{}
	defer func() { <-n.pushTurn }()
	for wait := firstRetry; n.stillNeeded(&a, d, late); wait = min(2*wait, maxRetry) {
		_, _, cfg := n.find(a.ID)
		err := post(ctx, cfg.Notify.Ntfy, pushOf(a, cfg.Web))
		if err != nil && ctx.Err() != nil {
			return false
		}
		n.report(Ntfy, err)
		temporary, retry := errors.AsType[pushError](err)
		if !retry {
			return true
		}
		if !n.pause(a, min(max(temporary.wait, wait), maxRetry)) {
			return false
		}
		late = true
	}
	return true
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

// stillNeeded looks at the latest pass, which knows of an answer before that has settled. A late push
// for a result also needs that result to be unseen. It gives the alert its agent's current id.
func (n *Notifier) stillNeeded(a *alert, d *delivery, late bool) bool {
	n.mu.Lock()
	latest := n.latest
	a.ID = d.Event.ID
	n.mu.Unlock()
	row, _, cfg := n.find(a.ID)
	switch {
	case cfg.Notify.Ntfy.URL == "" || a.open.Err() != nil || row.Muted || !latest.MutedUntil.IsZero():
		return false
	case a.kind == needsInput:
		return row.NeedsPerson()
	case time.Since(a.Time) > maxPushAge && time.Since(d.Due) > maxPushAge:
		return false
	case a.checks != nil:
		return a.checks.stillFailIn(row)
	case late && a.kind == Limited:
		return !row.LimitedUntil.IsZero()
	case late && (a.kind == completed || a.kind == failed || a.kind == died):
		return slices.ContainsFunc(latest.Rows(), func(r agent.Agent) bool { return r.ID == a.ID && d.isUnseenIn(r) })
	}
	// It may have been seen while this push waited for its turn.
	seenSince := d.Unseen && row.ID != "" && !row.Unseen
	return a.kind == Conflict || !seenSince
}
