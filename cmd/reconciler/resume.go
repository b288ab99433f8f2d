package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/terminal"
)

func resumeCommand() command {
	return command{
		name:    "resume",
		args:    "[ID...]",
		summary: "Open sessions again, such as those that a reboot ended",
		about: `A session is lost if it ended without your quitting or stopping it. With no ID, this shows those and
asks. Each opens in its own folder and tmux window, with its name and flags, and never twice. It exits 1
if any could not be opened. ` + "`reconciler stop ID`" + ` takes one off the list.`,
		examples: `reconciler resume
reconciler resume --all
reconciler resume login-bug`,
		setup: setupResume,
	}
}

type resumeFlags struct{ all, dryRun, yes, json bool }

func setupResume(in *invocation, flags *pflag.FlagSet) runner {
	var f resumeFlags
	flags.BoolVar(&f.all, "all", false, "resume every lost session")
	flags.BoolVar(&f.dryRun, "dry-run", false, "only show what would run")
	flags.BoolVarP(&f.yes, "yes", "y", false, "make a removed worktree again without asking")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	return func(ctx context.Context, words []string) error {
		if f.all && len(words) > 0 {
			return usagef("give --all or ids, not both")
		}
		backend, _, err := (&selector{in: in, acts: true}).open(ctx, words)
		if err != nil {
			return err
		}
		all := backend.Snapshot(ctx, app.Query{Terminals: len(words) > 0})
		agents, err := f.choose(ctx, in, backend, all, words)
		if err != nil || len(agents) == 0 && !f.json {
			return err
		}
		return f.resume(ctx, in, backend, all, agents, len(words) == 0)
	}
}

func (f *resumeFlags) choose(ctx context.Context, in *invocation, backend *app.Backend, all reconcile.Snapshot, words []string) (agents []agent.Agent, _ error) {
	for _, word := range words {
		a, err := backend.FindResumable(ctx, all, word)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(agents, func(other agent.Agent) bool { return other.ID == a.ID }) {
			agents = append(agents, a)
		}
	}
	if i := slices.IndexFunc(all.Errors, func(e reconcile.SourceError) bool { return e.Source == sessions.Source }); i >= 0 {
		return nil, errors.New(all.Errors[i].Error)
	}
	switch {
	case len(words) > 0:
		return agents, nil
	case f.json:
		f.dryRun = f.dryRun || !f.all
		return all.Lost, nil
	case (f.all || f.dryRun) && len(all.Lost) > 0:
		return all.Lost, nil
	}
	if err := in.print(in.screen().Sessions(all.Lost, backend.Stopped(all), backend.ResumeErrors(), all.ObservedAt)); err != nil || len(all.Lost) == 0 {
		return nil, err
	}
	if !in.hasTerminal() {
		return nil, in.print("\n`reconciler resume --all` opens the lost ones.\n")
	}
	agreed, err := in.confirm("\nResume "+table.Count(len(all.Lost), "lost session")+"?", true)
	if !agreed {
		return nil, err
	}
	return all.Lost, nil
}

func (f *resumeFlags) resume(ctx context.Context, in *invocation, backend *app.Backend, all reconcile.Snapshot, agents []agent.Agent, ifLost bool) error {
	path := in.screen().Path
	how := app.Resumption{DryRun: f.dryRun, IfLost: ifLost, Remake: func(a agent.Agent) bool {
		if f.yes || f.json || !in.hasTerminal() {
			return f.yes
		}
		agreed, _ := in.confirm(agent.Printable(fmt.Sprintf("%s was removed. Make it again from the branch %s?", path(a.Folder()), a.Worktree.Branch)), true)
		return agreed
	}}
	if !f.json {
		how.Done = func(r app.Resumed) {
			line := fmt.Sprintf("Resumed %s (%s) in %s%s", r.Label, r.Tool, path(r.Dir), inTerminal(r.Terminal))
			if f.dryRun {
				line = fmt.Sprintf("Would resume %s in %s: %s", r.Label, path(r.Dir), terminal.ShellLine(r.Command...))
			}
			if r.Err != nil {
				in.warn(r.Label + " was not resumed: " + strings.ReplaceAll(r.Error, "\n", "; "))
				return
			}
			_ = in.print(agent.Printable(line) + "\n")
			in.warnOfEach(r.Notes)
		}
	}
	results := backend.Resume(ctx, in.caller(all), agents, how)
	if f.json {
		err := in.printJSON(struct {
			Version  int           `json:"version"`
			Sessions []app.Resumed `json:"sessions"`
		}{1, results})
		if err != nil {
			return err
		}
	}
	if slices.ContainsFunc(results, func(r app.Resumed) bool { return r.Err != nil }) {
		return errReported
	}
	return nil
}
