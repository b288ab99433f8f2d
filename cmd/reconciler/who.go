package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/resources/catalogue"
)

func whoCommand() command {
	return command{
		name:    "who",
		args:    "[ID...]",
		summary: "List agents, those that need you first",
		about:   "Reads every source afresh, changes nothing and needs no daemon. Bare `reconciler` does the same.",
		examples: `reconciler
reconciler who --long --repo 'acme/*'
reconciler who --json --state needs_input`,
		setup: setupWho,
	}
}

func setupWho(in *invocation, flags *pflag.FlagSet) runner {
	asJSON := flags.Bool("json", false, "print JSON")
	long := flags.BoolP("long", "l", false, "add git's changes and collisions, tokens, cost, quota, pid and source")
	follow := addFollowFlags(in, flags)
	return func(ctx context.Context, ids []string) error {
		follow.withUsage = *long
		f, err := follow.follower(ctx, ids)
		if err != nil {
			return err
		}
		if *long {
			return whoLong(ctx, in, f, *asJSON)
		}
		snapshot, found, err := f.snapshot(ctx)
		if err != nil {
			return err
		}
		if *asJSON {
			return cmp.Or(in.printJSON(snapshot), fleetError(snapshot))
		}
		return cmp.Or(in.print(listing(in.screen(), f.cfg, snapshot, found, nil)), fleetError(snapshot))
	}
}

// fleetError is the cause when a list that was to cover the fleet has only this machine.
func fleetError(snapshot reconcile.Snapshot) error {
	for _, failure := range snapshot.Errors {
		if failure.Source == agent.Fleet.Name {
			return errors.New("cannot see the fleet, so only this machine is listed: " + failure.Error)
		}
	}
	return nil
}

// listing is the table with its footer. found counts the agents there were before any filter.
// activity is nil without --long.
func listing(screen table.Screen, cfg *config.Config, snapshot reconcile.Snapshot, found int, activity *checkouts.Activity) string {
	var body string
	if activity == nil {
		body = screen.Agents(snapshot.Rows(), snapshot.ObservedAt, false)
	} else {
		body = screen.Agents(snapshot.Rows(), snapshot.ObservedAt, true, table.ActivityColumns(*activity)...) + screen.Activity(*activity) + screen.Quotas(snapshot.Quotas, snapshot.ObservedAt)
	}
	switch {
	case len(snapshot.Ended) > 0:
	case found == 0 && (snapshot.Hosts != nil || len(snapshot.Errors) > 0):
		body = "No agents are in sight.\n"
	case found == 0:
		body = screen.NoAgents(placesLooked(cfg))
	case len(snapshot.Agents) == 0:
		body = "No agent matches, of " + table.Count(found, "agent") + " in all.\n"
	}
	return body + screen.Hosts(snapshot) + screen.Footer(snapshot)
}

func placesLooked(cfg *config.Config) []string {
	var places []string
	for _, name := range []string{"claude", "codex"} {
		tool := catalogue.Lookup(name)
		var roots []string
		for _, root := range cfg.Roots(tool) {
			roots = append(roots, cfg.Env.Abbreviate(root))
		}
		if len(roots) == 0 {
			roots = []string{cfg.Env.Abbreviate(cfg.NamedRoots(tool)[0]) + " (not there)"}
		}
		places = append(places, tool.Title+" in "+strings.Join(roots, ", "))
	}
	return append(places, "hook, wrapper and declared records in "+cfg.Env.Abbreviate(cfg.Env.StateDir()), "your processes")
}

// longSnapshot is `who --long --json`.
type longSnapshot struct {
	reconcile.Snapshot
	Worktrees  []*checkouts.Checkout   `json:"worktrees"`
	Collisions []checkouts.Collision   `json:"collisions"`
	GitErrors  []reconcile.SourceError `json:"git_errors,omitempty"`
}

// whoLong lists agents with what git says about their checkouts.
func whoLong(ctx context.Context, in *invocation, f *follower, asJSON bool) error {
	// An agent collides with those that the filter leaves out too.
	whole := f.pass(ctx, time.Now())
	snapshot, err := f.narrow(whole)
	if err != nil {
		return err
	}
	for _, failure := range snapshot.UsageErrors {
		in.warn("cannot read usage: " + agent.Printable(failure.Error))
	}
	all := whole.Agents
	reader := newCheckoutReader(f.cfg, f.worktrees)
	reader.Timeout = 5 * time.Second
	activity, err := withProgress(ctx, in, reader, func(ctx context.Context) checkouts.Activity {
		return reader.Around(ctx, snapshot.Agents, all)
	})
	if err != nil {
		return err
	}
	for i := range snapshot.Agents {
		tree := &snapshot.Agents[i].Worktree
		if c := activity.At(tree.Path); c != nil {
			tree.Uncommitted, tree.Ahead, tree.Behind = c.Status()
		}
	}
	if asJSON {
		return cmp.Or(in.printJSON(longSnapshot{snapshot, activity.Checkouts, activity.Collisions, activity.Errors}), fleetError(snapshot))
	}
	return cmp.Or(in.print(listing(in.screen(), f.cfg, snapshot, len(all)+len(whole.Ended), &activity)), fleetError(snapshot))
}
