package main

import (
	"context"
	"slices"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/doctor"
	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/follow/notify"
)

func doctorCommand() command {
	return command{
		name:    "doctor",
		args:    "[ID...]",
		summary: "Say what is wrong and how to fix it, and why each agent is listed",
		about:   "Changes nothing. Exits 1 if a check fails. With ids or filters, it explains only those agents.",
		examples: `reconciler doctor
reconciler doctor 949c7c62
reconciler doctor --json --strict`,
		setup: setupDoctor,
	}
}

func setupDoctor(in *invocation, flags *pflag.FlagSet) runner {
	asJSON := flags.Bool("json", false, "print JSON")
	strict := flags.Bool("strict", false, "exit 1 on warnings too")
	testAlert := flags.Bool("test-alert", false, "also send an alert through each target in [notify]")
	selector := addFilters(in, flags)
	return func(ctx context.Context, ids []string) error {
		if err := in.env.Check(); err != nil {
			return usagef("%w", err)
		}
		// A broken config is the first thing to report, and no reason to stop looking.
		cfg, configErr := in.configOrDefault()
		backend := app.New(cfg, version)
		q, err := selector.check(ctx, backend, ids)
		if err != nil {
			return err
		}
		snapshot := backend.Snapshot(ctx, q)
		checks := append([]doctor.Check{doctor.Config(cfg, configErr)}, checkSetup(ctx, cfg, snapshot)...)
		if *testAlert && configErr == nil {
			checks = append(checks, doctor.Alerts(notify.Try(ctx, cfg, snapshot.Host))...)
		}
		report := doctor.NewReport(checks, snapshot, q.Filter)
		if *asJSON {
			err = in.printJSON(report)
		} else {
			err = in.print(report.Text(in.screen()))
		}
		switch {
		case err != nil:
			return err
		case configErr != nil:
			return exitError{code: 2}
		case len(ids) > 0 && len(report.Observations) == 0:
			return doctor.ErrNoSuchAgent
		case report.Has(doctor.Error), *strict && report.Has(doctor.Warning):
			return errReported
		}
		return nil
	}
}

// configOrDefault returns the defaults along with the error if the config does not load.
func (in *invocation) configOrDefault() (*config.Config, error) {
	cfg, err := config.Load(in.env, in.configFlag)
	if err != nil {
		cfg = config.Default(in.env)
		cfg.Path, _ = config.Locate(in.env, in.configFlag)
	}
	return cfg, err
}

// checkSetup is the one list of checks.
func checkSetup(ctx context.Context, cfg *config.Config, snapshot reconcile.Snapshot) []doctor.Check {
	return slices.Concat(
		[]doctor.Check{doctor.StateFolder(cfg.Env), doctor.Git(ctx), doctor.Roots(cfg)},

		daemonChecks(ctx, cfg),
		[]doctor.Check{doctor.AlertTargets(ctx, cfg, snapshot, heartbeat.Find(cfg.Env).Running), doctor.Wrappers(cfg)},
		doctor.Integrations(ctx, cfg, version, snapshot),
		doctor.OtherRoots(cfg),
		doctor.Versions(ctx, cfg, snapshot),

		doctor.Usage(ctx, cfg),
		doctor.PullRequests(ctx, cfg, snapshot),
		doctor.Providers(cfg),
		doctor.Fleet(ctx, cfg, snapshot),
		doctor.Sources(cfg.Env, snapshot),
		doctor.SharedCheckouts(cfg.Env, snapshot.Agents),
	)
}
