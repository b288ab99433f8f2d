package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/changes"
	"reconciler/cmd/reconciler/internal/doctor"
	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/tmuxsetup"
	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/follow/notify"
)

func setupCommand() command {
	return command{
		name:    "setup",
		summary: "Install the hooks and the service, and send a test alert",
		about: `Shows what it will do, and asks first. It then offers control and the tmux line, and lists your agents.
It is safe to run again, and a tool that you turned off by name stays off. It exits 1 if a file had to
be left as it is, or the service did not start.`,
		examples: `reconciler setup
reconciler setup --dry-run
reconciler setup --yes`,
		setup: setupSetup,
	}
}

func setupSetup(in *invocation, flags *pflag.FlagSet) runner {
	yes := flags.BoolP("yes", "y", false, "ask nothing, and leave control and tmux as they are")
	preview := addPreviewFlags(flags)
	return func(ctx context.Context, _ []string) error {
		if err := preview.check(); err != nil {
			return err
		}
		if !*yes && !preview.dryRun && !in.hasTerminal() {
			return usagef("nothing was changed: there is no terminal to ask on, so setup needs --yes; --dry-run shows what it would do")
		}
		cfg, installer, err := in.installer()
		if err != nil {
			return err
		}
		s := &setup{in: in, cfg: cfg, installer: installer, asks: !*yes, request: install.Request{Verb: install.Install, KeepOff: true}}
		if err := s.showPlan(ctx, *preview); err != nil || preview.dryRun {
			return cmp.Or(err, s.outcome())
		}
		if s.asks {
			if agreed, err := in.confirm("\nGo on?", true); !agreed {
				return cmp.Or(err, in.print("Nothing was changed.\n"))
			}
		}
		for _, step := range []func(context.Context) error{s.installHooks, s.installService, s.testAlert, s.offerControl, s.offerTmux, s.showAgents} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return s.outcome()
	}
}

// setup is one run of the command. A step that fails says so and lets the others go on. It returns
// an error only when the terminal or the output is gone.
type setup struct {
	in        *invocation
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
		return errReported
	}
	return nil
}

// say prints a paragraph, which may hold outside text, to fit the terminal. A newline at the start
// of the format gives an empty line.
func (s *setup) say(format string, args ...any) error {
	screen, rest := s.in.screen(), strings.TrimLeft(format, "\n ")
	lead := strings.TrimSuffix(format, rest)
	text := agent.Printable(screen.Path(fmt.Sprintf(rest, args...)))
	if screen.Width > 0 {
		text = fillLines(text, screen.Width-len(lead))
	}
	return s.in.print(lead + text + "\n")
}

func (s *setup) showPlan(ctx context.Context, preview previewFlags) error {
	plan := s.installer.Plan(ctx, s.request)
	hooks := changes.Pending(s.in.screen(), plan)
	if preview.dryRun {
		hooks, s.failed = changes.Preview(s.in.screen(), plan, preview.full), plan.Failed()
	}
	if err := s.in.print("1. Install hooks and plugins, which tell reconciler what your agents are doing.\n" + hooks + changes.PassedOver(plan, s.request)); err != nil {
		return err
	}
	if s.asks || preview.dryRun {
		fmt.Fprint(s.in.stderr, changes.Failures(plan))
	}
	service := "Install and start the service, which sends alerts, keeps history and repairs hooks."
	detail := "It goes in " + localService(s.in.env).Path()
	if s.noService = s.whyNoService(ctx); s.noService != "" {
		service, detail = "Skip the service.", s.noService
	}
	return cmp.Or(s.say("\n2. %s", service), s.say("%s", detail), s.say("\n3. Send a test alert."))
}

func (s *setup) whyNoService(ctx context.Context) string {
	svc := localService(s.in.env)
	if found := heartbeat.Find(s.in.env); found.Running && !svc.Active(ctx) {
		return fmt.Sprintf("A daemon that is not the service is running (pid %d), and does its work.", found.PID)
	}
	_, err := serviceSpec(s.in)
	if err = cmp.Or(err, svc.Available(ctx)); err != nil {
		return "It cannot be installed: " + err.Error()
	}
	return ""
}

// converge applies the request, and reports the outcome under a label.
func (s *setup) converge(ctx context.Context, label string) error {
	plan := s.installer.Converge(ctx, s.request)
	s.changed = append(s.changed, plan.Changes...)
	s.failed = s.failed || plan.Failed()
	fmt.Fprint(s.in.stderr, changes.Failures(plan))
	s.cfg = plan.Config
	return s.say("%s: %s", label, changes.Tally(plan))
}

func (s *setup) installHooks(ctx context.Context) error {
	if err := s.in.print("\n"); err != nil {
		return err
	}
	return s.converge(ctx, "Hooks and plugins")
}

func (s *setup) installService(ctx context.Context) error {
	if s.noService == "" {
		if err := installService(ctx, s.in, localService(s.in.env)); err != nil {
			s.failed = true
			s.in.report(fmt.Errorf("the service did not start: %w", err))
		}
	}
	if heartbeat.Find(s.in.env).Running {
		return nil
	}
	return s.say("No daemon is running, so you get no alerts or history. `reconciler run` starts one, in tmux or a login script.")
}

// testAlert fails nothing: a machine with no desktop is set up all the same.
func (s *setup) testAlert(ctx context.Context) error {
	host := app.New(s.cfg, version).Snapshot(ctx, app.Query{}).Host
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

func (s *setup) offerControl(ctx context.Context) error {
	if s.cfg.Control.Enabled {
		return s.say("Control is on.")
	}
	if s.asks {
		err := s.say("\nControl lets you answer, prompt and interrupt agents from `reconciler watch` and the web page. " +
			"It adds a plugin to the tools that need one, with a socket that only your user can open.")
		if err != nil {
			return err
		}
		if s.request.Control, err = s.in.confirm("Turn control on?", false); err != nil {
			return err
		}
	}
	if !s.request.Control {
		return s.say("Control is off. `enabled = true` under [control] in %s turns it on.", s.cfg.Path)
	}
	return s.converge(ctx, "Control")
}

func (s *setup) offerTmux(ctx context.Context) error {
	if _, err := exec.LookPath("tmux"); err != nil {
		return nil // without tmux there is nothing to offer
	}
	server, err := s.in.tmuxServer()
	if program, _ := install.Self(s.in.env, version); err != nil || program.Transient {
		return nil // nor without a lasting path to name in the line
	}
	if found := tmuxsetup.FindLines(s.in.env); len(found) > 0 {
		return s.say("The tmux line is in %s.", found[0].Path)
	}
	path, line := tmuxsetup.ConfigPath(s.in.env), server.ConfigLine()
	byHand := func() error {
		return s.in.print("For keys in tmux, add this line to its config:\n  " + agent.Printable(line) + "\n")
	}
	if !s.asks || !tmuxsetup.CanAppend(path) {
		return byHand()
	}
	err = s.say("\nThe tmux line adds four keys after the prefix: `a` jumps to the next agent that needs you, `A` jumps back, " +
		"`g` lists the agents, and `G` shows a sidebar. It replaces no key of yours.")
	if err != nil {
		return err
	}
	if agreed, err := s.in.confirm(agent.Printable("Add "+line+" to "+s.in.env.Abbreviate(path)+"?"), false); !agreed {
		return err
	}
	if err := tmuxsetup.AddLine(path, line); err != nil {
		s.failed = true
		s.in.report(err)
		return byHand()
	}
	warnings, err := server.Apply(ctx, tmuxsetup.DefaultKeys())
	for _, warning := range warnings {
		s.in.warn(warning)
	}
	switch {
	case errors.Is(err, tmuxsetup.ErrNoServer):
		return s.say("The line is added. The keys work once tmux starts.")
	case err != nil:
		s.failed = true
		s.in.report(err)
		return s.say("The line is added.")
	}
	return s.say("The line is added, and the keys work now.")
}

func (s *setup) showAgents(ctx context.Context) error {
	snapshot := app.New(s.cfg, version).Snapshot(ctx, app.Query{})
	return cmp.Or(s.in.print(s.restartNote(snapshot)),
		s.say("\n`reconciler` prints the list below, `reconciler watch` shows it live, and `reconciler uninstall` removes the hooks."),
		s.in.print("\n"+listing(s.in.screen(), s.cfg, app.Selection{Snapshot: snapshot, All: snapshot}, nil)))
}

// restartNote counts the agents that started before their tools' files were changed.
func (s *setup) restartNote(snapshot reconcile.Snapshot) string {
	stale := slices.DeleteFunc(slices.Clone(snapshot.Agents), func(a agent.Agent) bool { return !changes.Concern(s.changed, a) })
	if len(stale) == 0 {
		return ""
	}
	return "\n" + table.Count(len(stale), "running agent") + " may need a restart to load the new hooks and plugins.\n"
}
