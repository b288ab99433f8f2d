package watch

import (
	"context"
	"errors"
	"slices"
	"strings"

	"reconciler/cmd/reconciler/internal/changes"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/install"
)

// integration is one tool's hooks or plugin.
type integration struct {
	Tool, Title string
	On          bool
	// Drifted says that the files do not match On, and NeverInstalled that this is because none was ever written.
	Drifted, NeverInstalled bool
	Status                  table.Cell
	Detail                  string
}

const notInstalled = "not installed"

// integrations lists the tools that are present first.
func (m *model) integrations(ctx context.Context) ([]integration, error) {
	installer, err := m.Installer()
	if err != nil {
		return nil, err
	}
	plan := installer.Plan(ctx, install.Request{})
	styles := map[install.Status]table.Style{
		install.Installed: table.Green, install.Absent: table.Faint, install.Drifted: table.Alert, install.Blocked: table.Red,
	}
	var present, absent []integration
	for _, i := range plan.Integrations() {
		row := integration{
			Tool: i.Tool.Name, Title: i.Tool.Title, On: i.On, Drifted: i.Status == install.Drifted,
			Status: table.Cell{Text: string(i.Status), Style: styles[i.Status]}, Detail: m.describeIntegration(i),
		}
		if row.Drifted && i.On && !plan.WasInstalled(i.Tool.Name) {
			row.NeverInstalled, row.Status.Text = true, notInstalled
		}
		if len(i.Roots) > 0 {
			present = append(present, row)
		} else {
			absent = append(absent, row)
		}
	}
	return append(present, absent...), plan.Err
}

func (m *model) describeIntegration(i install.Integration) string {
	if failed := slices.IndexFunc(i.Changes, func(c *install.Change) bool { return c.Err != nil }); failed >= 0 {
		return i.Changes[failed].Err.Error()
	}
	if len(i.Roots) == 0 {
		return i.Tool.Title + " has no config folder here."
	}
	var roots []string
	for _, root := range i.Roots {
		roots = append(roots, m.Backend.Config.Env.Abbreviate(root))
	}
	return i.Tool.Title + " in " + strings.Join(roots, ", ") + "."
}

// toggleDiff writes nothing, and toggle does what it shows.
func (m *model) toggleDiff(ctx context.Context, tool string, on bool) (string, error) {
	plan, err := m.togglePlan(ctx, tool, on, true)
	if err != nil {
		return "", err
	}
	return changes.Failures(plan) + plan.Diff(false) + "\n" + strings.Join(plan.Notes(), "\n"), nil
}

func (m *model) toggle(ctx context.Context, tool string, on bool) error {
	plan, err := m.togglePlan(ctx, tool, on, false)
	if err == nil && plan.Failed() {
		first, _, _ := strings.Cut(changes.Failures(plan), "\n")
		return errors.New(strings.TrimPrefix(first, "reconciler: "))
	}
	return err
}

func (m *model) togglePlan(ctx context.Context, tool string, on, preview bool) (*install.Plan, error) {
	installer, err := m.Installer()
	if err != nil {
		return nil, err
	}
	request := install.Request{Verb: install.Uninstall, Tools: []string{tool}}
	if on {
		request.Verb = install.Install
	}
	if preview {
		return installer.Plan(ctx, request), nil
	}
	return installer.Converge(ctx, request), nil
}
