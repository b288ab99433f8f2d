package main

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/changes"
	"reconciler/cmd/reconciler/internal/daemon"
	"reconciler/cmd/reconciler/internal/setup"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/watch"
	"reconciler/install"
	"reconciler/reconcile/system/process"
)

func watchCommand() command {
	return command{
		name:    "watch",
		args:    "[ID...]",
		summary: "Show agents live; jump to one, or answer it",
		about: `A full-screen view that also fits a 30-column sidebar. It lists the agents that need you first, and
shows the selected one's request or last reply, its screen and its changes. With [control] on, you can
answer and prompt agents from it. Its second tab turns hooks and plugins on and off. Press ? for its keys.`,
		examples: `reconciler watch
tmux split-window -hbf -l 30 reconciler watch`,
		setup: setupWatch,
	}
}

func setupWatch(in *invocation, flags *pflag.FlagSet) runner {
	quitOnJump := flags.Bool("quit-on-jump", false, "quit after a jump, as a popup should")
	selector := addViewFlags(in, flags)
	selector.query.Usage = true
	return func(ctx context.Context, ids []string) error {
		backend, q, err := selector.open(ctx, ids)
		if err != nil {
			return err
		}
		if !in.hasTerminal() || in.env.Get("TERM") == "dumb" {
			return usagef("watch needs a terminal; for a pipe or a file use `reconciler events` or `reconciler who`")
		}
		exitAfterSignal(2*time.Second, syscall.SIGTERM)
		if !q.Fleet { // a fleet's list is worth a second core
			daemon.Tune()
		}
		self, _ := process.NewTable().Get(os.Getpid())
		return watch.Run(ctx, watch.Options{
			Screen: in.screen(), Backend: backend, Query: q,
			QuitOnJump:   *quitOnJump,
			TTY:          self.TTY,
			Integrations: watch.Integrations{List: in.integrations, Diff: in.toggleDiff, Toggle: in.toggle},
		})
	}
}

// integrations reads the settings afresh, since a toggle changes them. Tools that are present come first.
func (in *invocation) integrations(ctx context.Context) ([]watch.Integration, error) {
	_, installer, err := in.installer()
	if err != nil {
		return nil, err
	}
	plan := installer.Plan(ctx, install.Request{})
	styles := map[install.Status]table.Style{
		install.Installed: table.Green, install.Absent: table.Faint, install.Drifted: table.Alert, install.Blocked: table.Red,
	}
	var present, absent []watch.Integration
	for _, i := range plan.Integrations() {
		row := watch.Integration{
			Tool: i.Tool.Name, Title: i.Tool.Title, On: i.On, Drifted: i.Status == install.Drifted,
			Status: table.Cell{Text: string(i.Status), Style: styles[i.Status]}, Detail: in.describeIntegration(i),
		}
		if len(i.Roots) > 0 {
			present = append(present, row)
		} else {
			absent = append(absent, row)
		}
	}
	return append(present, absent...), plan.Err
}

func (in *invocation) describeIntegration(i install.Integration) string {
	if failed := slices.IndexFunc(i.Changes, func(c *install.Change) bool { return c.Err != nil }); failed >= 0 {
		return i.Changes[failed].Err.Error()
	}
	if len(i.Roots) == 0 {
		return i.Tool.Title + " has no config folder here."
	}
	var roots []string
	for _, root := range i.Roots {
		roots = append(roots, in.env.Abbreviate(root))
	}
	return i.Tool.Title + " in " + strings.Join(roots, ", ") + "."
}

func (in *invocation) toggleDiff(ctx context.Context, tool string, on bool) (string, error) {
	plan, err := in.togglePlan(ctx, tool, on, true)
	if err != nil {
		return "", err
	}
	return changes.Failures(plan) + plan.Diff(false) + "\n" + strings.Join(plan.Notes(), "\n"), nil
}

func (in *invocation) toggle(ctx context.Context, tool string, on bool) error {
	plan, err := in.togglePlan(ctx, tool, on, false)
	if err == nil && plan.Failed() {
		first, _, _ := strings.Cut(changes.Failures(plan), "\n")
		return errors.New(strings.TrimPrefix(first, "reconciler: "))
	}
	return err
}

func (in *invocation) togglePlan(ctx context.Context, tool string, on, preview bool) (*install.Plan, error) {
	_, installer, err := in.installer()
	if err != nil {
		return nil, err
	}
	request := install.Request{Verb: install.Uninstall, Tools: []string{tool}}
	if on {
		request.Verb = install.Install
	}
	return setup.PlanOrApply(ctx, installer, request, preview), nil
}
