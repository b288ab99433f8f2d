package install

import (
	"path"
	"path/filepath"
	"slices"

	"reconciler/resources/catalogue"
)

// usageTargets are the files of a tool's usage plugin in one root, in the order of controlTargets.
// It has a folder of its own, because Claude Code loads only one module from a plugin.
func (p *planner) usageTargets(tool *catalogue.Tool, root string, on bool) []target {
	plugin := tool.UsagePlugin
	if plugin.Path == "" {
		return nil
	}
	manifest := tool.PluginFolder.Manifest
	folder := filepath.Join(root, plugin.Path)
	if version := p.versionOf(tool); version == "" || !canCreate(filepath.Join(folder, manifest)) {
		on = on && isFolder(folder) // it is neither added nor removed
	} else {
		on = on && catalogue.CompareVersions(version, plugin.Since) >= 0
	}
	file := func(name string, content []byte) target {
		return ownedInRoot(tool, root, path.Join(plugin.Path, name), on, func([]byte) []byte { return content })
	}
	targets := []target{
		file("hooks/usage.ts", pluginSource(tool, catalogue.PluginFile{Source: plugin.Source})),
		file("hooks/hooks.json", indented(map[string]any{"description": folderDescription, "modules": []string{"./usage.ts"}})),
		file(manifest, indented(map[string]any{"name": path.Base(plugin.Path), "version": "1.0.0", "description": folderDescription})),
	}
	if !on {
		slices.Reverse(targets)
	}
	return targets
}
