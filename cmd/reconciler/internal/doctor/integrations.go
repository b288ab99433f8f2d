package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile"
)

// Integrations checks the hooks and plugins, by the plan that `once` would apply.
func Integrations(ctx context.Context, cfg *config.Config, release string, snapshot reconcile.Snapshot) []Check {
	const name = "hooks"
	program, err := install.Self(cfg.Env, release)
	if err != nil {
		return []Check{{name, Error, err.Error(), "install reconciler again"}}
	}
	plan := install.New(cfg, program).Plan(ctx, install.Request{})
	switch {
	case plan.Err != nil:
		return []Check{{name, Error, plan.Err.Error(), "remove the cause, or delete that file: hooks are recognised without it"}}
	case plan.Superseded:
		return []Check{{name, Warning, plan.SupersededNote(), "use that one, or hand them to this one with `reconciler install`"}}
	}
	var checks []Check
	silent := plan.Silent(install.Unreported(snapshot))
	for _, integration := range plan.Integrations() {
		if i := slices.IndexFunc(silent, func(w install.Warning) bool { return w.Tool == integration.Tool.Name }); i >= 0 {
			checks = append(checks, Check{checkName(silent[i].Tool), Warning, silent[i].Problem, silent[i].Fix})
		} else {
			checks = append(checks, integrationChecks(plan, integration)...)
		}
	}
	for _, change := range plan.Changes {
		checks = append(checks, driftCheck(plan, change))
	}
	if checks == nil {
		checks = []Check{{name, Skipped, "no tool that takes hooks or a plugin is present", ""}}
	}
	return append(checks, launcherChecks(ctx, plan)...)
}

func checkName(tool string) string {
	if tool == install.LauncherTool {
		return tool
	}
	return "hooks: " + tool
}

// integrationChecks reports on a tool, except for its pending changes: driftCheck reports those.
func integrationChecks(plan *install.Plan, i install.Integration) []Check {
	name, version := checkName(i.Tool.Name), plan.Version(i.Tool.Name)
	if len(i.Roots) == 0 || !i.On && i.Status != install.Off {
		return nil
	}
	if !i.On {
		return []Check{{name, Skipped, "off; `reconciler install " + i.Tool.Name + "` turns them on", ""}}
	}
	var checks []Check
	var roots []string
	for _, root := range i.Roots {
		roots = append(roots, plan.Config.Env.Abbreviate(root))
		for _, s := range plan.Blockers(i.Tool, root) {
			fix := s.Fix + ", or run `reconciler uninstall " + i.Tool.Name + "`"
			if check := (Check{name, Warning, "inactive: " + s.Setting, fix}); !slices.Contains(checks, check) {
				checks = append(checks, check)
			}
		}
	}
	unknown := install.NeedsVersion(i.Tool) && version == ""
	switch {
	case i.Status == install.Waiting && unknown:
		return append(checks, Check{name, Warning, "none is installed, since they depend on a version that is not known",
			fmt.Sprintf("run `reconciler install %s` where `%s --version` works", i.Tool.Name, i.Tool.Command)})
	case i.Status == install.Waiting:
		return append(checks, Check{name, Warning, i.Tool.Title + " " + version + " is too old for them", "upgrade it"})
	case i.Status != install.Installed || len(checks) > 0:
		return checks
	}
	detail := "in " + strings.Join(roots, ", ")
	if unknown {
		detail += "; `" + i.Tool.Command + " --version` gave no answer, so those that need a recent version are left out"
	} else if version != "" {
		detail += ", for version " + version
	}
	return []Check{{name, OK, detail, ""}}
}

func driftCheck(plan *install.Plan, change *install.Change) Check {
	name, path := checkName(change.Tool), plan.Config.Env.Abbreviate(change.Path)
	if change.Err != nil {
		return Check{name, Error, change.Err.Error(), change.Fix}
	}
	if until := plan.PausedUntil(change); !until.IsZero() {
		return Check{name, Warning,
			fmt.Sprintf("repair of %s is paused until %s: another program keeps undoing it", path, until.Local().Format(time.TimeOnly)),
			"have that program keep our entries (`reconciler once --dry-run` shows them), then run `reconciler once`"}
	}
	detail := path + " is altered or out of date"
	switch {
	case !change.Installs():
		detail = path + " still has hooks or a plugin that is turned off"
	case change.Action() == install.Create:
		detail = path + " is not installed"
	case change.Tool != install.LauncherTool && !plan.WasInstalled(change.Tool):
		detail = "not installed yet in " + path
	}
	return Check{name, Warning, detail, "run `reconciler once`; with --dry-run it shows the change"}
}

// launcherChecks runs the command that hooks run, since hooks fail silently.
func launcherChecks(ctx context.Context, plan *install.Plan) []Check {
	const name = install.LauncherTool
	env := plan.Config.Env
	if !install.HasLauncher(env) {
		return nil
	}
	if err := install.TryLauncher(ctx, env); err != nil {
		return []Check{{name, Error, "the hook command does not run: " + err.Error(), "run `reconciler install`"}}
	}
	if dir := plan.Launcher.StateDir(); dir != env.StateDir() {
		return []Check{{name, Warning,
			fmt.Sprintf("hooks write to %s, but this environment reads %s", env.Abbreviate(dir), env.Abbreviate(env.StateDir())),
			"set XDG_STATE_HOME alike everywhere, then run `reconciler install`"}}
	}
	if slices.ContainsFunc(plan.Changes, func(c *install.Change) bool { return c.Tool == name }) {
		return nil
	}
	return []Check{{name, OK, "the hook command runs " + env.Abbreviate(plan.Launcher.Binary), ""}}
}
