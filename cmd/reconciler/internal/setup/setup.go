package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/changes"
	"reconciler/cmd/reconciler/internal/doctor"
	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/follow/notify"
)

// Setup shows its plan, asks, and then takes each step. With DryRun it stops after the plan.
func (in *Installation) Setup(ctx context.Context, cfg *config.Config, installer *install.Installer, options Options) error {
	s := &setup{in: in, cfg: cfg, installer: installer, asks: !options.Yes, request: install.Request{Verb: install.Install, KeepOff: true}}
	if err := s.showPlan(ctx, options); err != nil || options.DryRun {
		return cmp.Or(err, s.outcome())
	}
	if s.asks {
		if agreed, err := in.Confirm("\nGo on?", true); !agreed {
			return cmp.Or(err, in.Print("Nothing was changed.\n"))
		}
	}
	for _, step := range []func(context.Context) error{s.installHooks, s.installService, s.testAlert, s.offerControl, s.offerTmux, s.showAgents} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return s.outcome()
}

// setup is one run of `reconciler setup`. A step that fails says so and lets the others go on. It returns
// an error only when the terminal or the output is gone.
type setup struct {
	in        *Installation
	cfg       *config.Config
	installer *install.Installer
	request   install.Request
	asks      bool

	noService string // why the service is not to be installed
	changed   []*install.Change
	failed    bool
}

func (s *setup) outcome() error {
	if s.failed {
		return ErrIncomplete
	}
	return nil
}

// say prints a paragraph, which may hold outside text, to fit the terminal. A newline at the start
// of the format gives an empty line.
func (s *setup) say(format string, args ...any) error {
	screen, rest := s.in.Screen, strings.TrimLeft(format, "\n ")
	lead := strings.TrimSuffix(format, rest)
	text := agent.Printable(screen.Path(fmt.Sprintf(rest, args...)))
	if screen.Width > 0 {
		text = s.in.Fill(text, screen.Width-len(lead))
	}
	return s.in.Print(lead + text + "\n")
}

func (s *setup) showPlan(ctx context.Context, preview Options) error {
	plan := s.installer.Plan(ctx, s.request)
	hooks := changes.Pending(s.in.Screen, plan)
	if preview.DryRun {
		hooks, s.failed = changes.Preview(s.in.Screen, plan, preview.Full), plan.Failed()
	}
	if err := s.in.Print("1. Install hooks and plugins, which tell reconciler what your agents are doing.\n" + hooks + changes.PassedOver(plan, s.request)); err != nil {
		return err
	}
	if s.asks || preview.DryRun {
		fmt.Fprint(s.in.Stderr, changes.Failures(plan))
	}
	service := "Install and start the service, which sends alerts, keeps history and repairs hooks."
	detail := "It goes in " + LocalService(s.in.Env).Path()
	s.noService = s.whyNoService(ctx)
	if s.noService != "" {
		service, detail = "Skip the service.", s.noService
	}
	return cmp.Or(s.say("\n2. %s", service), s.say("%s", detail), s.say("\n3. Send a test alert."))
}

func (s *setup) whyNoService(ctx context.Context) string {
	svc := LocalService(s.in.Env)
	if found := heartbeat.Find(s.in.Env); found.Running && !svc.Active(ctx) {
		return fmt.Sprintf("A daemon that is not the service is running (pid %d), and does its work.", found.PID)
	}
	_, err := s.in.ServiceSpec()
	err = cmp.Or(err, svc.Available(ctx))
	if err != nil {
		return "It cannot be installed: " + err.Error()
	}
	return ""
}

// converge applies the request, and reports the outcome under a label.
func (s *setup) converge(ctx context.Context, label string) error {
	plan := s.installer.Converge(ctx, s.request)
	s.changed = append(s.changed, plan.Changes...)
	s.failed = s.failed || plan.Failed()
	fmt.Fprint(s.in.Stderr, changes.Failures(plan))
	s.cfg = plan.Config
	return s.say("%s: %s", label, changes.Tally(plan))
}

func (s *setup) installHooks(ctx context.Context) error {
	if err := s.in.Print("\n"); err != nil {
		return err
	}
	return s.converge(ctx, "Hooks and plugins")
}

func (s *setup) installService(ctx context.Context) error {
	if s.noService == "" {
		if err := s.in.InstallService(ctx, LocalService(s.in.Env)); err != nil {
			s.failed = true
			s.in.Report(fmt.Errorf("the service did not start: %w", err))
		}
	}
	if heartbeat.Find(s.in.Env).Running {
		return nil
	}
	return s.say("No daemon is running, so you get no alerts or history. `reconciler run` starts one, in tmux or a login script.")
}

// testAlert fails nothing: a machine with no desktop is set up all the same.
func (s *setup) testAlert(ctx context.Context) error {
	host := app.New(s.cfg, s.in.Release).Snapshot(ctx, app.Query{}).Host
	checks := doctor.Alerts(notify.Try(ctx, s.cfg, host))
	for _, check := range checks {
		var err error
		if check.Status == doctor.Error {
			err = s.say("Test %s: not sent: %s", check.Name, check.Detail)
		} else {
			err = s.say("Test %s: %s", check.Name, check.Detail)
		}
		if check.Fix != "" {
			err = cmp.Or(err, s.say("  fix: %s", check.Fix))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *setup) showAgents(ctx context.Context) error {
	snapshot := app.New(s.cfg, s.in.Release).Snapshot(ctx, app.Query{})
	return cmp.Or(s.in.Print(s.restartNote(snapshot)),
		s.say("\n`reconciler` prints the list below, `reconciler watch` shows it live, and `reconciler uninstall` removes the hooks."),
		s.in.Print("\n"+s.in.List(s.cfg, snapshot)))
}

// restartNote counts the agents that started before their tools' files were changed.
func (s *setup) restartNote(snapshot reconcile.Snapshot) string {
	stale := slices.DeleteFunc(slices.Clone(snapshot.Agents), func(a agent.Agent) bool { return !changes.Concern(s.changed, a) })
	if len(stale) == 0 {
		return ""
	}
	return "\n" + table.Count(len(stale), "running agent") + " may need a restart to load the new hooks and plugins.\n"
}
