package config

import (
	"cmp"
	"fmt"
	"path"
	"strings"
)

// Worktrees holds the settings for `reconciler worktrees` and for changes against the base.
type Worktrees struct {
	Base           string   `toml:"base" doc:"the base branch, where a repository has it; else the default branch"`
	Disposable     []string `toml:"disposable" doc:"ignored folders that prune may delete"`
	AlsoDisposable []string `toml:"also_disposable" doc:"more of them, such as build or dist"`
}

// Two entries of [Worktrees.Disposable] match a folder by what it holds, and cover only the parts
// that its tool made.
const (
	DisposableVenv  = "@venv"
	DisposableCargo = "@cargo"
)

// defaultWorktrees lists only folders that belong to one tool, which makes all of each again. A
// general name such as build, dist or target can hold a source file or a key, and .gradle a password.
func defaultWorktrees() Worktrees {
	return Worktrees{Disposable: []string{
		"node_modules", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache",
		DisposableVenv, "__pycache__", "*.egg-info", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox",
		DisposableCargo, ".dart_tool", ".zig-cache", ".aider.tags.cache.v*",
	}}
}

func (w *Worktrees) normalize() error {
	return cmp.Or(
		normalizeFolders("worktrees.disposable", w.Disposable),
		normalizeFolders("worktrees.also_disposable", w.AlsoDisposable),
		require("worktrees.base", !strings.ContainsAny(w.Base, " \t\r\n\x00~^:?*[\\") && !strings.HasPrefix(w.Base, "-"),
			fmt.Sprintf("%q is not the name of a branch", w.Base)),
	)
}

func normalizeFolders(key string, patterns []string) error {
	for i, written := range patterns {
		pattern := strings.TrimSuffix(written, "/") // as in .gitignore
		_, err := path.Match(pattern, "")
		if err != nil || path.Clean(pattern) != pattern || strings.Trim(path.Base(pattern), "*?./") == "" || strings.Contains(pattern, "**") {
			return fmt.Errorf(`%s: %q is not a folder's name or its path in the worktree, such as "node_modules", "*.egg-info" or "vendor/bundle"`, key, written)
		}
		patterns[i] = pattern
	}
	return nil
}
