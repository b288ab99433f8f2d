package doctor

import (
	"context"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// Versions warns of each tool, running or set up here, whose major version was never verified.
func Versions(ctx context.Context, cfg *config.Config, snapshot reconcile.Snapshot) []Check {
	tools := install.ToolsOf(snapshot.Agents)
	for _, tool := range catalogue.All() {
		if len(cfg.Roots(tool)) > 0 && !slices.Contains(tools, tool.Name) {
			tools = append(tools, tool.Name)
		}
	}
	var checks []Check
	for _, w := range new(install.VersionCheck).Unverified(ctx, cfg.Env, tools) {
		checks = append(checks, Check{"version: " + w.Tool, Warning, w.Problem, w.Fix})
	}
	return checks
}

// OtherRoots names the roots that running agents use and in which nothing is installed, since
// neither the config nor our own environment names them.
func OtherRoots(cfg *config.Config) []Check {
	var checks []Check
	table := process.NewTable()
	matches, _ := scan.Of(table) // Sources reports a failure
	for _, tool := range catalogue.All() {
		own := slices.DeleteFunc(slices.Clone(matches), func(m scan.Match) bool { return m.Tool != tool })
		if len(own) == 0 || !tool.Integrates() || !cfg.HooksOn(tool) {
			continue
		}
		for _, root := range scan.OtherRoots(table, own, cfg.Roots(tool)) {
			if strings.HasPrefix(root, "/proc/") {
				checks = append(checks, Check{checkName(tool.Name), Skipped, "not checked in a sandbox's private home: " + root, ""})
				continue
			}
			checks = append(checks, Check{
				checkName(tool.Name), Warning, "an agent uses " + cfg.Env.Abbreviate(root) + ", where hooks are not kept up to date",
				"run `reconciler install " + tool.Name + "` in the shell where you start that agent",
			})
		}
	}
	return checks
}
