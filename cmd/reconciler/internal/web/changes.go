package web

import (
	"context"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

func changes(ctx context.Context, t target) (any, error) { return t.Changes(ctx, t.agent) }

// fileDiff is the diff of the file that the query names.
func fileDiff(ctx context.Context, t target) (any, error) {
	return t.FileDiff(ctx, t.agent, t.request.URL.Query().Get("path"))
}

// collisions are those of the agent's checkout. They can need trial merges, so the changes do not wait for them.
func collisions(ctx context.Context, t target) (any, error) {
	found := []checkouts.Collision{}
	if t.agent.Worktree.Path == "" || t.agent.State == agent.Gone {
		return found, nil
	}
	activity := t.checkouts.Around(ctx, []agent.Agent{t.agent}, t.all.Agents)
	return append(found, checkouts.Involving(activity.Collisions, t.agent.Worktree.Path)...), nil
}

// review makes the prompt for the comments in the body. It sends nothing and keeps nothing.
func review(ctx context.Context, t target) (any, error) {
	var comments []app.Comment
	if err := decodeBody(t.request, &comments); err != nil {
		return nil, err
	}
	return t.Review(ctx, t.agent, comments), nil
}
