package reconcile

import (
	"errors"
	"sync"

	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/worktree"
)

// followMoves gives each agent whose folder no longer exists the folder of its process, and returns
// the candidates that it changed. After `git worktree move` an agent still reports the old path.
func followMoves(table *process.Table, candidates []*candidate) (moved []*candidate) {
	toolProcesses := sync.OnceValue(func() map[toolKey[int]]bool {
		found := map[toolKey[int]]bool{}
		for _, c := range candidates {
			if c.Source.PerProcess {
				found[toolKey[int]{c.Tool, c.live.PID}] = true
			}
		}
		return found
	})
	for _, c := range candidates {
		if c.Ruling == Dropped || !errors.Is(c.folder.outsideGit, worktree.ErrGone) || !ownsProcess(c) || !runsTool(table, c, toolProcesses()) {
			continue
		}
		if dir := table.CurrentDir(c.live.PID); dir != "" && dir != c.Dir {
			c.Dir = dir
			moved = append(moved, c)
		}
	}
	return moved
}

// runsTool reports whether a candidate's process is the agent's own, and not a script that declared it.
func runsTool(table *process.Table, c *candidate, toolProcesses map[toolKey[int]]bool) bool {
	depth := 0
	for info := range table.Lineage(c.live.PID) {
		if depth <= launcherDepth && toolProcesses[toolKey[int]{c.Tool, info.PID}] {
			return true
		}
		depth++
	}
	return false
}
