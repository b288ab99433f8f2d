package install

import (
	"bytes"
	"path/filepath"
	"slices"

	"reconciler/install/edit"
	"reconciler/resources"
	"reconciler/resources/catalogue"
)

// pluginTargets are a plugin's files in one root. A tool is never left with a setting that names a
// plugin which is not there.
func pluginTargets(tool *catalogue.Tool, root string, on bool) []target {
	var targets []target
	for _, file := range tool.Plugin.Files {
		t := unwanted(tool.Name, filepath.Join(root, file.Path))
		if on {
			t = Owned{tool.Name, t.path, pluginSource(tool, file), 0o644}.target()
		}
		t.root, t.name, t.cacheDirs = root, file.Path, tool.Plugin.CacheDirs
		targets = append(targets, t)
	}
	if tool.Plugin.Enable.File != "" {
		targets = append(targets, enableTarget(tool, root, on))
	}
	if !on {
		slices.Reverse(targets)
	}
	return targets
}

// pluginSource panics on a source that is not embedded, which the tests would catch.
func pluginSource(tool *catalogue.Tool, file catalogue.PluginFile) []byte {
	source, err := resources.Plugins.ReadFile("plugins/" + file.Source)
	if err != nil {
		panic(err)
	}
	return bytes.ReplaceAll(source, []byte(catalogue.ToolPlaceholder), []byte(tool.Name))
}

// enableTarget is the settings file that lists the plugins to load.
func enableTarget(tool *catalogue.Tool, root string, on bool) target {
	enable := tool.Plugin.Enable
	lists := edit.YAMLLists{Section: enable.Section, Only: enable.Enabled, Ours: func(name string) bool { return name == enable.Name }}
	if !on {
		return shared(tool, root, enable.File, false, lists)
	}
	lists.Want = map[string][]any{enable.Enabled: {enable.Name}}
	t := shared(tool, root, enable.File, true, lists)
	t.converge = func(held []byte, memo edit.Memo) (edit.Result, error) {
		if refusesPlugin(enable, held) {
			return edit.Result{Content: held, Memo: memo}, nil
		}
		return lists.Apply(held, memo)
	}
	return t
}

// refusesPlugin reports whether the user has listed our plugin as disabled.
func refusesPlugin(enable catalogue.Enable, settings []byte) bool {
	disabled, _ := edit.YAMLStrings(settings, enable.Section, enable.Disabled) // the editor reports bad syntax
	return slices.Contains(disabled, enable.Name)
}
