package app

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/observers/declared"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// nativeIDHint names `who`, since not every command that takes an id has the flag.
const nativeIDHint = "; `reconciler who` lists them, and takes a tool's own id as --native-id"

// ExplainSelection returns the [InvalidError] for an id or a name that is ambiguous or unknown.
func ExplainSelection(err error) error {
	if unknown, ok := errors.AsType[*reconcile.UnknownNameError](err); ok {
		return invalidf("%w%s", err, cmp.Or(config.Suggest(unknown.Word, unknown.Labels), nativeIDHint))
	}
	return invalidf("%w", err)
}

// Typos returns a warning for each value of a filter that is probably mistyped. An empty list of
// agents would otherwise pass for an answer.
func (b *Backend) Typos(filter reconcile.Filter, all reconcile.Snapshot) (warnings []string) {
	if filter.IsZero() {
		return nil
	}
	agents := all.Rows()
	tools := append(slices.Clone(catalogue.Names()), declared.DefaultTool)
	for _, provider := range b.Config.Providers {
		tools = append(tools, provider.Tool)
	}
	var repos, folders []string
	for _, a := range agents {
		tools, folders = append(tools, a.Tool), append(folders, a.Folder())
		if a.Worktree.Path != "" {
			repos = append(repos, a.Worktree.RepoName())
		}
	}
	for _, word := range filter.IDs {
		named := slices.IndexFunc(agents, func(a agent.Agent) bool { return strings.EqualFold(a.BareLabel(), word) })
		byID := slices.IndexFunc(agents, func(a agent.Agent) bool { return strings.HasPrefix(string(a.ID), strings.ToLower(word)) })
		if named >= 0 && byID >= 0 && named != byID {
			warnings = append(warnings, fmt.Sprintf("%q is taken as the start of the id %s; for the agent of that name, give %s",
				word, agents[byID].ID.Short(), agents[named].Label))
		}
	}
	// A script can make up a tool, and a repository can be without agents, so only a near miss is a typo.
	for _, tool := range filter.Tools {
		if hint := nearMiss(tool, tools); hint != "" {
			warnings = append(warnings, fmt.Sprintf("--tool: no tool is called %q%s", tool, hint))
		}
	}
	for _, pattern := range filter.Repos {
		if hint := SuggestRepo(pattern, repos); hint != "" {
			warnings = append(warnings, fmt.Sprintf("--repo: no agent works in %q%s", pattern, hint))
		}
	}
	for _, dir := range filter.Worktrees {
		if _, err := fileio.Stat(dir); errors.Is(err, fs.ErrNotExist) && !slices.Contains(folders, dir) {
			warnings = append(warnings, fmt.Sprintf("--worktree: %s does not exist%s", dir, suggestFolder(dir, folders)))
		}
	}
	return warnings
}

// nearMiss suggests a choice for a word that is not itself one.
func nearMiss(word string, choices []string) string {
	if slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, word) }) {
		return ""
	}
	return config.Suggest(word, choices)
}

// SuggestRepo suggests one of some repositories for a pattern that nearly names it.
func SuggestRepo(pattern string, repos []string) string {
	return nearMiss(pattern, inFormOf(pattern, repos))
}

// inFormOf writes each owner/name as the pattern is written: as name, owner/name or owner/*.
func inFormOf(pattern string, repos []string) []string {
	forms := slices.Clone(repos)
	for i, repo := range repos {
		if !strings.Contains(pattern, "/") {
			forms[i] = path.Base(repo)
		} else if strings.HasSuffix(pattern, "/*") {
			forms[i] = path.Dir(repo) + "/*"
		}
	}
	return forms
}

// suggestFolder looks among the agents' folders for one whose last element is like dir's.
func suggestFolder(dir string, folders []string) string {
	var names []string
	for _, folder := range folders {
		names = append(names, filepath.Base(folder))
	}
	if i := slices.Index(names, config.Nearest(filepath.Base(dir), names)); i >= 0 {
		return fmt.Sprintf("; did you mean %q?", folders[i])
	}
	return ""
}
