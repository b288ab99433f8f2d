package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/setup"
	"reconciler/install"
	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/follow/fleet"
)

func onceCommand() command {
	return command{
		name:    "once",
		summary: "List agents, and install or repair the hooks and plugins that are on",
		about:   "Exits 1 if a source failed, or a file had to be left as it is. It writes only the files that differ.",
		examples: `reconciler once --dry-run
reconciler once
reconciler once --check --json`,
		setup: setupOnce,
	}
}

func setupOnce(in *invocation, flags *pflag.FlagSet) runner {
	preview := addPreviewFlags(flags)
	check := flags.Bool("check", false, "like --dry-run, and exit 1 if there is anything to change")
	asJSON := flags.Bool("json", false, "print JSON")
	return func(ctx context.Context, _ []string) error {
		preview.dryRun = preview.dryRun || *check
		if err := preview.check(); err != nil {
			return err
		}
		cfg, installer, err := in.installer()
		if err != nil {
			return err
		}
		var plan *install.Plan
		backend := app.New(cfg, version)
		backend.Pass.Converge = func(ctx context.Context) []reconcile.Action {
			plan = setup.PlanOrApply(ctx, installer, install.Request{}, preview.dryRun)
			return plan.Actions()
		}
		snapshot := backend.Snapshot(ctx, app.Query{})
		if *asJSON {
			err = in.printJSON(struct {
				reconcile.Snapshot
				Actions []reconcile.Action `json:"actions"`
			}{snapshot, snapshot.Actions})
		} else if err = in.print(listing(in.screen(), cfg, app.Selection{Snapshot: snapshot, All: snapshot}, nil) + "\n"); err == nil {
			err = in.printPlan(plan, snapshot.Agents, *preview)
		}
		if err == nil && !preview.dryRun {
			err = errors.Join(observers.CollectRecords(cfg, time.Now()), fleet.PublishOnce(ctx, cfg, snapshot))
		}
		if err == nil && (snapshot.SourceFailed() || plan.Failed() || *check && len(plan.Changes) > 0) {
			return errReported
		}
		return err
	}
}
