package web

import (
	"context"
	"errors"

	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

var errNoCheckout = errors.New("the agent is in no git checkout")

// agentChanges is what an agent's checkout has changed, and the collisions that it is in.
type agentChanges struct {
	checkouts.Changes
	Collisions []checkouts.Collision `json:"collisions,omitempty"`
}

func changes(ctx context.Context, t target) (any, error) {
	path := t.agent.Worktree.Path
	if path == "" {
		return nil, errNoCheckout
	}
	activity := t.checkouts.Around(ctx, []agent.Agent{t.agent}, t.all.Agents)
	checkout := activity.At(path)
	if checkout == nil { // the agent has ended
		checkout = t.checkouts.Checkout(ctx, path, t.agent)
	}
	if checkout.Changes == nil {
		return nil, checkout.Err
	}
	return agentChanges{*checkout.Changes, checkouts.Involving(activity.Collisions, path)}, nil
}

// maxDiff is how much of a diff is sent.
const maxDiff = 512 << 10

func diff(ctx context.Context, t target) (any, error) {
	if t.agent.Worktree.Path == "" {
		return nil, errNoCheckout
	}
	text, cut, err := t.checkouts.Diff(ctx, t.agent.Worktree.Path, maxDiff, append([]agent.Agent{t.agent}, t.all.Agents...)...)
	return map[string]any{"diff": control.Visible(text), "cut": cut}, err
}
