package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"
	"path/filepath"
	"slices"

	"reconciler/install/edit"
	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// folderDescription marks the JSON files of a plugin folder as ours, since JSON has no comments.
const folderDescription = versionMark + "1. Written by reconciler; `reconciler uninstall` removes it."

// controlTargets are the files of a tool's control plugin in one root, and its plugin folder if it has
// one. They are written in this order and removed in the opposite one, so no file names a missing one.
func (p *planner) controlTargets(tool *catalogue.Tool, root string, hooksInFolder bool) []target {
	on := p.Config.Control.Enabled && p.Config.HooksOn(tool)
	var targets []target
	for _, file := range tool.Control.Files {
		targets = append(targets, ownedInRoot(tool, root, file.Path, on, func([]byte) []byte { return pluginSource(tool, file) }))
	}
	if listed := tool.Control.Listed; listed.File != "" {
		targets = append(targets, shared(tool, root, listed.File, on, edit.JSONList{Key: listed.Key, Entry: listed.Entry, Want: on}))
	}
	if folder := tool.PluginFolder.Path; folder != "" {
		withModule, version := on, p.versionOf(tool)
		on = on || hooksInFolder
		targets = append(targets,
			ownedInRoot(tool, root, path.Join(folder, "hooks/hooks.json"), on, func(held []byte) []byte {
				var hooks []edit.Hook
				if hooksInFolder {
					hooks = wantedHooks(tool, version, p.Config.ListsSubagents(), held)
				}
				return folderHooks(tool, hooks, withModule)
			}),
			ownedInRoot(tool, root, path.Join(folder, tool.PluginFolder.Manifest), on, func([]byte) []byte {
				return indented(map[string]any{"name": programName, "version": "1.0.0", "description": folderDescription})
			}))
	}
	if !on {
		slices.Reverse(targets)
	}
	return targets
}

func ownedInRoot(tool *catalogue.Tool, root, name string, wanted bool, content func(held []byte) []byte) target {
	t := unwanted(tool.Name, filepath.Join(root, name))
	if wanted {
		t = Owned{Tool: tool.Name, Path: t.path, Mode: 0o644}.target()
		t.converge = func(held []byte, _ edit.Memo) (edit.Result, error) {
			converged, err := Owned{Content: content(held)}.Converged(held)
			return edit.Result{Content: converged}, err
		}
	}
	t.root, t.name = root, name
	return t
}

// folderHooks returns the hooks.json of a plugin folder. Its hooks are those of the settings file.
func folderHooks(tool *catalogue.Tool, hooks []edit.Hook, withModule bool) []byte {
	fields := map[string]any{"description": folderDescription}
	if withModule {
		fields["modules"] = []string{"./" + path.Base(tool.Control.Files[len(tool.Control.Files)-1].Path)}
	}
	edited, _ := hooksEditor(tool, hooks).Apply(indented(fields), edit.Memo{}) // its input is valid
	return edited.Content
}

func indented(fields map[string]any) []byte {
	data, _ := json.MarshalIndent(fields, "", "  ") // strings always encode
	return append(data, '\n')
}

// needsHookFolder reports whether a root's hooks must go in the plugin folder, because its settings
// file is read-only. Hooks that the user put in that file by hand are left to serve.
func (p *planner) needsHookFolder(tool *catalogue.Tool, root string) bool {
	folder, settings := tool.PluginFolder, filepath.Join(root, tool.Hooks.File)
	if folder.Path == "" || !errors.Is(fileio.Writable(settings), fileio.ErrReadOnly) {
		return false
	}
	if version := p.versionOf(tool); version != "" && catalogue.CompareVersions(version, folder.Since) < 0 {
		return false
	}
	held, _ := fileio.ReadOptional(settings, fileio.Large)
	return !bytes.Contains(held, []byte(programName+"/hook")) && canCreate(filepath.Join(root, folder.Path, folder.Manifest))
}

// canCreate reports whether a file can be written, along with any folders that it lacks.
func canCreate(path string) bool {
	path = resolve(path)
	return fileio.Writable(append(missingFolders(filepath.Dir(path)), path)[0]) == nil
}
