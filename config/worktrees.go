package config

import (
	"fmt"
	"path"
	"strings"
)

// Worktrees holds the settings for `reconciler worktrees` and for changes against the base.
type Worktrees struct {
	Base       string   `toml:"base" doc:"the base branch, where a repository has it; else the default branch"`
	Disposable []string `toml:"disposable" doc:"ignored folders that prune may delete"`
}

// defaultWorktrees lists only folders that a build or an install makes again. Names such as out, bin,
// tmp and .terraform are left out, because they often hold results or state.
func defaultWorktrees() Worktrees {
	return Worktrees{Disposable: []string{
		"node_modules", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache",
		".venv", "venv", "__pycache__", "*.egg-info", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox",
		"build", "dist", "target", "_build", ".gradle", ".dart_tool", ".zig-cache", "zig-out",
	}}
}

func (w *Worktrees) normalize() error {
	for i, written := range w.Disposable {
		pattern := strings.TrimSuffix(written, "/") // as in .gitignore
		name := path.Base(pattern)
		if _, err := path.Match(pattern, ""); err != nil || path.Clean(pattern) != pattern || strings.Trim(name, "*?./") == "" || strings.Contains(pattern, "**") {
			return fmt.Errorf(`worktrees.disposable: %q is not a folder's name or its path in the worktree, such as "node_modules", "*.egg-info" or "vendor/bundle"`, written)
		}
		w.Disposable[i] = pattern
	}
	return require("worktrees.base", !strings.ContainsAny(w.Base, " \t\r\n\x00~^:?*[\\") && !strings.HasPrefix(w.Base, "-"),
		fmt.Sprintf("%q is not the name of a branch", w.Base))
}
