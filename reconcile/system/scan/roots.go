package scan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
)

// Sandboxed returns the tools' processes that are in a sandbox. It reads the arguments of no others.
func Sandboxed(table *process.Table) (matches []Match) {
	names, _ := table.Names() // the process scan reports a failure
	for _, p := range names {
		if !mayBeTool(p.Name) || !table.Sandboxed(p.PID) {
			continue
		}
		info, alive := table.Get(p.PID)
		if match, ok := Recognise(table, info); alive && ok {
			matches = append(matches, match)
		}
	}
	return matches
}

// Expand expands a folder of the catalogue, such as $CODEX_HOME or ~/.codex, as a process would, and
// returns the path by which we reach it. Of the environment it reads only that variable and HOME.
func Expand(table *process.Table, pid int, dir string) string {
	variable := variableOf(dir)
	env := config.Env(table.Environ(pid, "HOME", variable))
	if env.Check() != nil {
		return ""
	}
	// A relative value is relative to the folder of that process, not to ours.
	if value := env.Get(variable); value != "" && !filepath.IsAbs(value) && !strings.HasPrefix(value, "~") {
		env = append(env, variable+"="+filepath.Join(table.Dir(pid), value))
	}
	return table.HostPath(pid, env.Expand(dir))
}

// variableOf returns the variable that a folder starts with: HOME for one that starts with ~.
func variableOf(dir string) string {
	first, _, _ := strings.Cut(dir, "/")
	if name, ok := strings.CutPrefix(first, "$"); ok {
		return name
	}
	return "HOME"
}

// ownRoot returns the root that a process has been given in a variable or, in a sandbox, by its home.
func ownRoot(table *process.Table, match Match) string {
	sandboxed := table.Sandboxed(match.PID)
	for _, dir := range match.Tool.Home.Dirs {
		variable := variableOf(dir)
		if !sandboxed && (variable == "HOME" || len(table.Environ(match.PID, variable)) == 0) {
			continue
		}
		if root := Expand(table, match.PID, dir); root != "" {
			return root
		}
	}
	return ""
}

// OtherRoots returns the roots that some processes use and that are not among the known ones: those
// of agents that were started with a config folder of their own, or in a sandbox with a private home.
func OtherRoots(table *process.Table, matches []Match, known []string) (others []string) {
	var seen []os.FileInfo
	isNew := func(root string) bool {
		info, err := fileio.Stat(root)
		if err != nil || slices.ContainsFunc(seen, func(s os.FileInfo) bool { return os.SameFile(s, info) }) {
			return false
		}
		seen = append(seen, info)
		return true
	}
	for _, match := range matches {
		root := ownRoot(table, match)
		if root == "" || slices.Contains(known, root) || slices.Contains(others, root) {
			continue
		}
		if seen == nil {
			for _, dir := range known {
				isNew(dir)
			}
		}
		if isNew(root) {
			others = append(others, root)
		}
	}
	return others
}
