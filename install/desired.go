package install

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"reconciler/install/edit"
	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// target is one file, and the rule for what it should hold.
type target struct {
	tool, path string
	// root and name are the two halves of path, for a file in one of a tool's folders.
	root, name string
	// resolved is where path leads.
	resolved string
	// owned says that the whole file is ours, and wanted that it should hold something of ours.
	owned, wanted bool
	mode          fs.FileMode // for a new file
	limit         int64
	version       string   // the tool's, if converge depends on it
	cacheDirs     []string // within root, to remove along with the file
	converge      func(held []byte, memo edit.Memo) (edit.Result, error)
	snippet       func() (edit.Result, error) // for a shared file: our entries, to add by hand
}

// shared returns the target for a file that is not ours. A new one is private, since agents keep keys in it.
func shared(tool *catalogue.Tool, root, name string, wanted bool, e editor) target {
	return target{
		tool: tool.Name, path: filepath.Join(root, name), root: root, name: name,
		wanted: wanted, mode: 0o600, limit: fileio.Large,
		snippet: func() (edit.Result, error) { return e.Apply(nil, edit.Memo{}) },
		converge: func(held []byte, memo edit.Memo) (edit.Result, error) {
			// There is nothing to remove, so it does not matter whether the file parses.
			if !wanted && !bytes.Contains(held, []byte(programName)) {
				return edit.Result{Content: held}, nil
			}
			return e.Apply(held, memo)
		},
	}
}

// desired lists the targets of every tool, in the order in which to write them.
func (p *planner) desired() []target {
	var targets []target
	paths := linkFree{}
	for _, tool := range catalogue.All() {
		if tool.Integrates() {
			targets = append(targets, p.toolTargets(tool)...)
		}
	}
	targets = distinct(paths, append(targets, p.wrapperTargets()...))
	targets = append(targets, p.obsoleteTargets(targets)...)

	// The launcher is written before the hooks that call it, and removed after them.
	if slices.ContainsFunc(targets, func(t target) bool { return t.wanted }) || slices.ContainsFunc(p.ledger.Files, p.inHungRoot) {
		return append(distinct(paths, p.launcherTargets(true)), targets...)
	}
	return append(targets, distinct(paths, p.launcherTargets(false))...)
}

func (p *planner) toolTargets(tool *catalogue.Tool) []target {
	on := p.Config.HooksOn(tool)
	var targets []target
	for _, root := range p.rootsOf(tool) {
		hooksInFolder := on && p.needsHookFolder(tool, root)
		if tool.Hooks.File != "" && !hooksInFolder {
			targets = append(targets, p.hooksTarget(tool, root, on))
		}
		if tool.Hooks.OverrideFile != "" {
			targets = append(targets, overrideTarget(tool, root, on))
		}
		targets = append(targets, pluginTargets(tool, root, on)...)
		targets = append(targets, p.controlTargets(tool, root, hooksInFolder)...)
		targets = append(targets, p.usageTargets(tool, root, on)...)
	}
	return targets
}

// rootsOf includes the roots in the ledger: the variable that named one may not be set now.
func (p *planner) rootsOf(tool *catalogue.Tool) []string {
	roots, hung := p.Config.FindRoots(tool)
	for _, err := range hung {
		p.skipIfHung(tool, err)
	}
	named := p.request.Verb == Install && slices.Contains(p.request.Tools, tool.Name)
	if first := p.Config.NamedRoots(tool)[0]; named && !p.hung[first] && !isFolder(first) {
		roots = append(roots, first)
		p.newRoots = append(p.newRoots, first)
	}
	for _, file := range p.ledger.Files {
		if file.Tool != tool.Name || file.Root == "" || slices.Contains(roots, file.Root) || p.hung[file.Root] {
			continue
		}
		if info, err := fileio.Stat(file.Root); err == nil && info.IsDir() {
			roots = append(roots, file.Root)
		} else {
			p.skipIfHung(tool, err)
		}
	}
	p.Roots[tool.Name] = roots
	// The user has not turned these opt-in hooks off. Any that we did not install came with synced
	// dotfiles from another machine, and must stay.
	if _, set := p.Config.Toggles[tool.Name]; tool.Hooks.OptIn && !set && p.Config.Hooks {
		return slices.DeleteFunc(slices.Clone(roots), func(root string) bool {
			return !slices.ContainsFunc(p.ledger.Files, func(f ledgerFile) bool { return f.Root == root })
		})
	}
	return roots
}

// skipIfHung excludes a root from the plan if err says that it hangs, and adds a failed change for it.
func (p *planner) skipIfHung(tool *catalogue.Tool, err error) {
	failed, ok := errors.AsType[*fs.PathError](err)
	if !ok || !errors.Is(err, fileio.ErrHung) {
		return
	}
	p.hung[failed.Path] = true
	if p.request.covers(tool.Name) {
		change := &Change{Tool: tool.Name, Path: failed.Path, target: target{resolved: failed.Path}}
		change.fail(p.Config.Env, err)
		p.Changes = append(p.Changes, change)
	}
}

// distinct resolves the targets' links, and keeps one target for each file. Tools may share a
// settings file, but not an owned one.
func distinct(paths linkFree, targets []target) []target {
	var kept []target
	for _, t := range targets {
		t.resolved = paths.resolve(t.path)
		i := slices.IndexFunc(kept, func(k target) bool { return k.resolved == t.resolved && (t.owned || k.tool == t.tool) })
		if i < 0 {
			kept = append(kept, t)
		} else if t.wanted && !kept[i].wanted {
			kept[i] = t
		}
	}
	return kept
}

// obsoleteTargets returns targets for the files in the ledger that are no longer among the others: an
// owned file that is no longer wanted, or the former destination of a link.
func (p *planner) obsoleteTargets(targets []target) []target {
	var left []target
	for _, file := range p.ledger.Files {
		if file.Tool == LauncherTool || p.inHungRoot(file) || slices.ContainsFunc(targets, file.isFor) {
			continue
		}
		var t target
		tool := catalogue.Lookup(file.Tool)
		switch {
		case file.Owned:
			t = unwanted(file.Tool, file.Path)
		case tool == nil || p.Config.HooksOn(tool):
			continue
		case file.Name == tool.Plugin.Enable.File:
			t = enableTarget(tool, file.Root, false)
		case file.Name == tool.Hooks.OverrideFile:
			t = overrideTarget(tool, file.Root, false)
		default:
			t = p.hooksTarget(tool, file.Root, false)
		}
		t.path, t.resolved = file.Path, file.Path
		left = append(left, t)
	}
	return left
}

func (p *Plan) inHungRoot(file ledgerFile) bool { return p.hung[file.Root] }
