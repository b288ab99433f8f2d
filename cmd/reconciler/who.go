package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/worktree"
	"reconciler/resources/catalogue"
)

func whoCommand() command {
	return command{
		name:    "who",
		args:    "[ID...]",
		summary: "List agents, those that need a person first",
		about:   "Reads every source afresh, changes nothing and needs no daemon. Bare `reconciler` does the same.",
		examples: `reconciler
reconciler who --long --repo 'acme/*'
reconciler who --json --state needs_input`,
		setup: setupWho,
	}
}

func setupWho(in *invocation, flags *pflag.FlagSet) runner {
	asJSON := flags.Bool("json", false, "print JSON")
	long := flags.BoolP("long", "l", false, "ask git for uncommitted files and ahead/behind; show pid and source")
	follow := addFollowFlags(in, flags)
	return func(ctx context.Context, ids []string) error {
		f, err := follow.follower(ctx, ids)
		if err != nil {
			return err
		}
		snapshot, found, err := f.snapshot(ctx)
		if err != nil {
			return err
		}
		if *long {
			addGitStatus(ctx, f.worktrees, snapshot.Agents)
		}
		if *asJSON {
			return cmp.Or(in.printJSON(snapshot), fleetError(snapshot))
		}
		return cmp.Or(in.print(listing(in.screen(), f.cfg, snapshot, found, *long)), fleetError(snapshot))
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
func listing(screen table.Screen, cfg *config.Config, snapshot reconcile.Snapshot, found int, long bool) string {
	body := screen.Agents(snapshot.Agents, snapshot.ObservedAt, long)
	switch {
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

func addGitStatus(ctx context.Context, worktrees *worktree.Resolver, agents []agent.Agent) {
	var paths []string
	for _, a := range agents {
		if a.Worktree.Path != "" {
			paths = append(paths, a.Worktree.Path)
		}
	}
	statuses := worktrees.Statuses(ctx, paths)
	for i := range agents {
		tree := &agents[i].Worktree
		if status, ok := statuses[tree.Path]; ok {
			tree.Uncommitted, tree.Ahead, tree.Behind = &status.Uncommitted, status.Ahead, status.Behind
		}
	}
}
