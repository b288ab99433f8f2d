package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/changes"
	"reconciler/cmd/reconciler/internal/setup"
	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

func installCommand() command {
	return command{
		name:    "install",
		args:    "[TOOL...]",
		summary: "Turn hooks and plugins on, and put them in place",
		about: `Turns the tools' hooks on in config.toml, installs them, and points them at this binary.
A tool that is named gets its config folder if it has none. With no tool it covers those that are
present, and undoes a bare uninstall. A tool that was turned off by name, or whose hooks are opt-in,
has to be named.`,
		examples: `reconciler install --dry-run
reconciler install
reconciler install claude codex`,
		setup: setupInstall,
	}
}

func installAliasCommand() command {
	return command{
		name:     "install-claude-hook",
		summary:  "The same as `install claude`",
		examples: "reconciler install-claude-hook",
		setup: func(in *invocation, flags *pflag.FlagSet) runner {
			run := setupInstall(in, flags)
			return func(ctx context.Context, _ []string) error { return run(ctx, []string{"claude"}) }
		},
	}
}

func setupInstall(in *invocation, flags *pflag.FlagSet) runner {
	preview := addPreviewFlags(flags)
	return func(ctx context.Context, tools []string) error {
		request := install.Request{Verb: install.Install, Tools: tools}
		plan, err := in.applyToggles(ctx, request, *preview)
		if err != nil {
			return err
		}
		return in.print(changes.PassedOver(plan, request))
	}
}

// previewFlags say whether to show a plan instead of applying it, and how.
type previewFlags struct{ dryRun, full bool }

func addPreviewFlags(flags *pflag.FlagSet) *previewFlags {
	var preview previewFlags
	flags.BoolVar(&preview.dryRun, "dry-run", false, "print the changes as a diff, and write nothing")
	flags.BoolVar(&preview.full, "full", false, "with --dry-run, print the text of reconciler's own files too")
	return &preview
}

func (p previewFlags) options(yes bool) setup.Options {
	return setup.Options{DryRun: p.dryRun, Full: p.full, Yes: yes}
}

// check refuses --full alone: someone who wanted to read the files would get them written.
func (p previewFlags) check() error {
	if p.full && !p.dryRun {
		return usagef("--full needs --dry-run")
	}
	return nil
}

// applyToggles carries out an install or an uninstall, and prints the outcome.
func (in *invocation) applyToggles(ctx context.Context, request install.Request, preview previewFlags) (*install.Plan, error) {
	if err := cmp.Or(preview.check(), checkToolNames(request.Tools)); err != nil {
		return nil, err
	}
	cfg, installer, err := in.installer()
	if err != nil {
		return nil, err
	}
	plan := setup.PlanOrApply(ctx, installer, request, preview.dryRun)
	var running []agent.Agent
	if len(plan.Changes) > 0 && !preview.dryRun {
		running = app.New(cfg, version).Snapshot(ctx, app.Query{}).Agents
	}
	err = in.printPlan(plan, running, preview)
	if err == nil && plan.Failed() {
		err = errReported
	}
	return plan, err
}

func checkToolNames(tools []string) error {
	for _, tool := range tools {
		if names := catalogue.Names(); !slices.Contains(names, tool) {
			return usagef("unknown tool %q%s", tool, cmp.Or(config.Suggest(tool, names), "; the tools are "+strings.Join(names, ", ")))
		}
	}
	return nil
}

// installer loads the settings, and returns an installer for them.
func (in *invocation) installer() (*config.Config, *install.Installer, error) {
	cfg, err := in.config()
	if err != nil {
		return nil, nil, err
	}
	program, err := install.Self(cfg.Env, version)
	return cfg, install.New(cfg, program), err
}

// printPlan writes the changes to standard output, and the failures to standard error.
func (in *invocation) printPlan(plan *install.Plan, running []agent.Agent, preview previewFlags) error {
	text := changes.Made(in.screen(), plan, running)
	if preview.dryRun {
		text = changes.Preview(in.screen(), plan, preview.full)
	}
	err := in.print(text)
	fmt.Fprint(in.stderr, changes.Failures(plan))
	return err
}
