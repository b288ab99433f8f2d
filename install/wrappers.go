package install

import (
	"path/filepath"
	"strings"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/resources"
	"reconciler/resources/catalogue"
)

// WrapperDir returns the folder of wrapper scripts, which the user puts first on PATH.
func WrapperDir(env config.Env) string { return filepath.Join(env.ShareDir(), "bin") }

// wrapperTargets are a script for each tool that is present while wrappers are on.
func (p *planner) wrapperTargets() []target {
	dir := WrapperDir(p.Config.Env)
	if !p.Config.Wrappers && !isFolder(dir) {
		return nil
	}
	var targets []target
	for _, tool := range catalogue.All() {
		t := unwanted(tool.Name, filepath.Join(dir, tool.Command))
		// An existing wrapper stays: the service's PATH may lack a tool that the shell's has.
		if p.Config.Wrappers && (hasMarker(t.path) || len(p.Config.Roots(tool)) > 0 || findTool(p.Config.Env, tool) != "") {
			t = Owned{tool.Name, t.path, p.wrapperScript(tool), 0o755}.target()
		}
		targets = append(targets, t)
	}
	return targets
}

func (p *planner) wrapperScript(tool *catalogue.Tool) []byte {
	configPath, _ := filepath.Abs(p.Config.Path)
	return []byte(strings.NewReplacer(
		"__TOOL__", Quote(tool.Name),
		"__COMMAND__", Quote(tool.Command),
		"__PREFIX__", agent.Variable(tool.Name, ""),
		"__BINARY__", Quote(p.Launcher.Binary),
		"__CONFIG__", Quote(configPath),
		"__STATE__", Quote(p.Launcher.StateDir()),
	).Replace(resources.Wrapper))
}

// WrapperUse is what typing a wrapped tool's command does with this PATH.
type WrapperUse struct {
	Command string
	// Shadow is the program that comes before the wrapper, if one does.
	Shadow string
	// Real is the program that the wrapper starts, if there is one.
	Real string
}

// WrapperUses returns the use of each wrapper that is installed.
func WrapperUses(env config.Env) []WrapperUse {
	var uses []WrapperUse
	for _, tool := range catalogue.All() {
		if !hasMarker(filepath.Join(WrapperDir(env), tool.Command)) {
			continue
		}
		use := WrapperUse{Command: tool.Command, Real: findTool(env, tool)}
		if found := onPath(env, tool.Command); len(found) > 0 && !hasMarker(found[0]) {
			use.Shadow = found[0]
		}
		uses = append(uses, use)
	}
	return uses
}
