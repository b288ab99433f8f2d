package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/macos"
	"reconciler/reconcile/system/worktree"
)

// WorktreeSource is how a folder that cannot be read appears in a snapshot's errors.
const WorktreeSource = "worktree"

// maxFolderAge is the longest that a loop reuses what it read of a folder whose agents are at rest.
// A branch that a person switches there can show that late.
const maxFolderAge = 10 * time.Second

// folder is what is known about an agent's folder.
type folder struct {
	worktree.Location
	realPath   string // set only with [allow] paths
	outsideGit error  // why it is in no checkout
	// formerRepo is the repository of a folder that has been deleted, or whose origin can no longer be
	// found. [allow] still goes by it.
	formerRepo string
	readAt     time.Time
	// failure says why it could not be read this time. The other fields are then from an earlier
	// pass, unless unknown is set.
	failure error
	unknown bool
}

// checkFolders gives each candidate its folder, drops those that fail, and returns the folders that
// could not be read. That alone never drops an agent. A row follows its process to a folder that has
// been moved, and has no worktree if its folder has been deleted.
func (p *Pass) checkFolders(ctx context.Context, view *View, candidates []*candidate) (failures []SourceError) {
	allow, folders := p.Allow.resolved(), map[string]*folder{}
	assign := func(candidates []*candidate) {
		maps.Copy(folders, p.readFolders(ctx, view.Now, allow, lastActivity(candidates, view.Now)))
		for _, c := range candidates {
			c.folder = folders[c.Dir]
		}
	}
	assign(candidates)
	if moved := followMoves(view.Processes, candidates); len(moved) > 0 {
		assign(moved)
	}
	p.last.folders, p.last.foldersExpired = folders, false
	for _, c := range candidates {
		c.folder = p.last.folders[c.Dir]
		if c.Ruling == Dropped {
			continue
		}
		c.checkFolder(allow, p.Allow)
		if c.Ruling != Dropped && c.folder.failure != nil {
			failures = append(failures, SourceError{Source: WorktreeSource, Error: fmt.Sprintf("%s: %v", c.Dir, macos.ExplainRead(c.Dir, c.folder.failure)), Minor: true})
		}
	}
	return failures
}

// lastActivity returns the last time that an agent was active in each folder. A process whose state
// is not known counts as active, unless a session in the same folder says otherwise.
func lastActivity(candidates []*candidate, now time.Time) map[string]time.Time {
	lastActive := map[string]time.Time{}
	for _, c := range candidates {
		at := now
		if c.State.AtRest() || c.exited {
			at = cmp.Or(c.UpdatedAt, now)
		}
		last, known := lastActive[c.Dir]
		if (c.Ruling != Dropped || c.exited) && at.After(last) && (!known || c.Source != agent.ProcessScan) {
			lastActive[c.Dir] = at
		}
	}
	return lastActive
}

// readFolders reuses an earlier result for as long as the folder's agents had been at rest by then.
func (p *Pass) readFolders(ctx context.Context, now time.Time, allow Allow, lastActive map[string]time.Time) map[string]*folder {
	timeout := cmp.Or(p.Deadline, defaultTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	find := p.Worktrees.Batch()
	folders, earlier := make(map[string]*folder, len(lastActive)), p.last.folders
	calls := map[string]*fileio.Call[folder]{}
	for dir, at := range lastActive {
		last := earlier[dir]
		reusable := last != nil && last.Path != "" && last.failure == nil && !p.last.foldersExpired
		if reusable && now.Sub(last.readAt).Abs() < min(last.readAt.Sub(at), maxFolderAge) {
			folders[dir] = last
			continue
		}
		calls[dir] = p.folderCalls.Start(dir, func() (folder, error) { return readFolder(ctx, find, allow, dir, last) })
	}
	for dir, call := range calls {
		found, err := call.Wait(ctx, timeout)
		last := earlier[dir]
		switch {
		case err == nil:
			found.readAt = now
			if last != nil && found.Repo == "" {
				found.formerRepo = cmp.Or(last.Repo, last.formerRepo)
			}
		case last != nil:
			found = *last
		default:
			found = folder{realPath: dir, unknown: true}
		}
		found.failure = err
		folders[dir] = &found
	}
	return folders
}

// readFolder takes the folder's earlier result, or nil.
func readFolder(ctx context.Context, find worktree.Finder, allow Allow, dir string, last *folder) (found folder, err error) {
	if len(allow.Paths) > 0 {
		found.realPath, err = fileio.TryRealPath(dir)
		if err != nil || !allow.admitsPath(found.realPath) {
			return found, err
		}
	}
	if !filepath.IsAbs(dir) {
		found.outsideGit = fmt.Errorf("%q: %w", dir, worktree.ErrNoRepository)
		return found, nil
	}
	found.Location, err = find(ctx, dir)
	if errors.Is(err, worktree.ErrNoRepository) && last != nil && last.Path != "" {
		if _, statErr := os.Lstat(filepath.Join(last.Path, ".git")); statErr == nil {
			return found, err // the checkout is still there, and one of git's files is damaged or being written
		}
	}
	if errors.Is(err, worktree.ErrNoRepository) || errors.Is(err, worktree.ErrGone) {
		found.outsideGit, err = err, nil
	}
	return found, err
}

// checkFolder takes [allow] with its links resolved, and as it was written.
func (c *candidate) checkFolder(resolved, written Allow) {
	f := c.folder
	switch {
	case !resolved.admitsPath(cmp.Or(f.realPath, c.Dir)) && (f.failure == nil || !written.admitsPath(c.Dir)):
		c.drop("[allow] paths does not admit %q", c.Dir)
		c.excluded, c.Disallowed = true, true
	case f.outsideGit != nil && c.live.PID == 0:
		c.drop("%v, and no live process vouches for the agent", f.outsideGit)
	case !f.unknown && !resolved.admitsRepo(cmp.Or(f.Repo, f.formerRepo)):
		c.drop("[allow] repos does not admit %s", cmp.Or(f.Repo, "a folder with no origin"))
		c.excluded, c.Disallowed = true, true
	}
}
