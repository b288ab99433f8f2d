package checkouts

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
)

// Occupancy is where agents are, may be, and have been.
type Occupancy struct {
	// Agents are those that the user sees.
	Agents []agent.Agent
	// Folders are where they are, and where agents that have ended were.
	Folders []string
	// Errors are the sources that failed.
	Errors []reconcile.SourceError
	// Incomplete says why there may be an agent whose folder is not known. Nothing is pruned then.
	Incomplete string

	occupied map[string]string    // by folder: who is or may be there
	lastSeen map[string]time.Time // by folder
	folders  *identities
}

// Lately is how long after its last agent a repository is still listed.
const Lately = 7 * 24 * time.Hour

// NewOccupancy takes a pass as the user sees it, and one that [allow] did not restrict. An agent that
// [allow] hides is not named, but keeps its worktree in use.
func NewOccupancy(visible, all reconcile.Snapshot) Occupancy {
	p := Occupancy{Agents: visible.Agents, occupied: map[string]string{}, lastSeen: map[string]time.Time{}, folders: &identities{}}
	for _, failure := range all.Errors {
		p.Errors = append(p.Errors, failure)
		// An agent whose folder cannot be read is still listed, and keeps that folder in use.
		if failure.Source != reconcile.WorktreeSource {
			p.Incomplete = "the source " + failure.Source + " failed"
		}
	}
	table := process.NewTable()
	for _, v := range all.Verdicts {
		p.Saw(v.Dir, v.UpdatedAt)
		if filepath.IsAbs(v.Dir) && all.ObservedAt.Sub(v.UpdatedAt) < Lately {
			p.Folders = append(p.Folders, v.Dir)
		}
		_, gone := table.Verify(v.Process)
		switch {
		case v.Fault != nil: // Its text is left out, because a file's name can be a prompt.
			p.Incomplete = "a file of the source " + v.Source.Name + " cannot be read"
		case v.Process.PID != 0 && errors.Is(gone, process.ErrUnverifiable):
			p.occupied[resolved(v.Dir)] = "an agent in a container or on another host may be in it"
		}
	}
	occupy := func(a agent.Agent, who string) {
		folder := a.Worktree.Path
		if folder == "" {
			folder = resolved(a.Dir)
		}
		p.Saw(folder, a.Since)
		switch {
		case !alive(a):
		case folder != "":
			p.occupied[folder] = who
			p.Saw(folder, all.ObservedAt)
		case !exitedSince(table, a):
			p.Incomplete = "the folder of an agent is not known"
		}
	}
	for _, a := range all.Agents {
		occupy(a, "an agent that [allow] hides is in it")
	}
	for _, a := range visible.Agents {
		p.Folders = append(p.Folders, a.Worktree.Path)
		occupy(a, fmt.Sprintf("%s %s is in it", a.Tool, cmp.Or(a.Label, a.ID.Short())))
	}
	return p
}

// exitedSince reports whether an agent was a process that the pass saw in the middle of its exit.
func exitedSince(table *process.Table, a agent.Agent) bool {
	info, runs := table.Get(a.PID)
	return a.Source == agent.ProcessScan.Name && table.Err() == nil && (!runs || info.Exiting)
}

// resolved resolves the links in a path, unless its disk does not answer.
func resolved(path string) string {
	if path == "" {
		return ""
	}
	return fileio.RealPath(path)
}

// Saw notes that an agent was in a folder at some time.
func (p Occupancy) Saw(folder string, at time.Time) {
	if folder != "" {
		p.lastSeen[folder] = latest(p.lastSeen[folder], at)
	}
}

// userOf says which agent is in the folder or below it, or returns "".
func (p Occupancy) userOf(path string) string {
	for _, folder := range slices.Sorted(maps.Keys(p.occupied)) {
		if p.folders.within(path, folder) {
			return p.occupied[folder]
		}
	}
	return ""
}

// lastIn returns when an agent was last in a worktree.
func (p Occupancy) lastIn(w *Assessment) time.Time {
	var last time.Time
	for folder, at := range p.lastSeen {
		// Linked worktrees are often kept inside the main checkout, and their use is not its use.
		if p.folders.within(w.Path, folder) && (w.linked() || p.folders.same(w.Path, folder)) {
			last = latest(last, at)
		}
	}
	return last
}
