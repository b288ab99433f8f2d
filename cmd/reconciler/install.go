package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/changes"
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
		about: `Turns the tools' toggles on in config.toml, converges those tools, and points the hooks at this binary.
A tool that is named gets its config folder if it has none. With no tool it covers those that are
present, and undoes a bare uninstall. A tool that was turned off by name, or whose hooks are opt-in,
has to be named.`,
		examples: `reconciler install --dry-run
reconciler install
reconciler install claude codex`,
		setup: func(in *invocation, flags *pflag.FlagSet) runner { return setupToggling(in, flags, install.Install) },
	}
}

func installClaudeHookCommand() command {
	return command{
		name:     "install-claude-hook",
		summary:  "The same as `install claude`",
		examples: "reconciler install-claude-hook",
		setup: func(in *invocation, flags *pflag.FlagSet) runner {
			run := setupToggling(in, flags, install.Install)
			return func(ctx context.Context, _ []string) error { return run(ctx, []string{"claude"}) }
		},
	}
}

func setupToggling(in *invocation, flags *pflag.FlagSet, verb install.Verb) runner {
	dryRun := flags.Bool("dry-run", false, "print the changes as a diff, and write nothing")
	return func(ctx context.Context, tools []string) error {
		if err := checkToolNames(tools); err != nil {
			return err
		}
		cfg, installer, err := in.installer()
		if err != nil {
			return err
		}
		request := install.Request{Verb: verb, Tools: tools}
		plan := planOrApply(ctx, installer, request, *dryRun)
		var running []agent.Agent
		if len(plan.Changes) > 0 && !*dryRun {
			running = newPass(cfg).Run(ctx, time.Now()).Agents
		}
		if err := in.printPlan(plan, running, *dryRun); err != nil {
			return err
		}
		if plan.Failed() {
			return errReported
		}
		return in.print(changes.PassedOver(plan, request))
	}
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

func planOrApply(ctx context.Context, installer *install.Installer, request install.Request, preview bool) *install.Plan {
	if preview {
		return installer.Plan(ctx, request)
	}
	return installer.Converge(ctx, request)
}

// printPlan writes the changes to standard output, and the failures to standard error.
func (in *invocation) printPlan(plan *install.Plan, running []agent.Agent, preview bool) error {
	text := changes.Made(in.screen(), plan, running)
	if preview {
		text = changes.Preview(in.screen(), plan)
	}
	err := in.print(text)
	fmt.Fprint(in.stderr, changes.Failures(plan))
	return err
}
