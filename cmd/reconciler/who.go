package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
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
	long := flags.BoolP("long", "l", false, "add git's changes and collisions, activity, tokens, cost, quota, pid and source")
	selector := addViewFlags(in, flags)
	return func(ctx context.Context, words []string) error {
		selector.query.Usage, selector.query.Activity = *long, *long
		selector.query.Resources, selector.query.PullRequests = *long, true
		selected, err := selector.selectAgents(ctx, words)
		switch {
		case err != nil:
			return err
		case *long:
			err = whoLong(ctx, in, selected, *asJSON)
		case *asJSON:
			err = in.printJSON(selected.Snapshot)
		default:
			err = in.print(listing(in.screen(), selected.backend.Config, selected.Selection, nil))
		}
		return cmp.Or(err, fleetError(selected.Snapshot))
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

// listing is the table with its footer. activity is nil without --long.
func listing(screen table.Screen, cfg *config.Config, selected app.Selection, activity *checkouts.Activity) string {
	snapshot, found := selected.Snapshot, len(selected.All.Agents)+len(selected.All.Ended)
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
	for _, tool := range catalogue.All() {
		if !tool.Home.Mentioned {
			continue
		}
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

// whoLong lists agents with what git says about their checkouts.
func whoLong(ctx context.Context, in *invocation, selected selection, asJSON bool) error {
	for _, failure := range selected.UsageErrors {
		in.warn("cannot read usage: " + failure.Error)
	}
	reader := selected.backend.CheckoutReader()
	long, err := withProgress(ctx, in, reader, func(ctx context.Context) app.LongSnapshot { return selected.WithChanges(ctx, reader) })
	switch {
	case err != nil:
		return err
	case asJSON:
		return in.printJSON(long)
	}
	return in.print(listing(in.screen(), selected.backend.Config, selected.Selection, &long.Activity))
}
