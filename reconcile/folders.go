package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/worktree"
)

// folder is what a look at an agent's folder found. One that hangs leaves the zero value.
type folder struct {
	worktree.Checkout
	admitted bool // by [allow] paths
	at       time.Time
}

// mostTrust is how long a loop may go without looking at the folder of agents that are at rest. It
// is how late it can be to see a person switch their branch.
const mostTrust = 10 * time.Second

func (p *Pass) checkFolders(ctx context.Context, now time.Time, candidates []*candidate) {
	active := map[string]time.Time{} // the last sign of activity in each folder
	for _, c := range candidates {
		at := now
		if c.State.AtRest() {
			at = cmp.Or(c.UpdatedAt, now)
		}
		if c.Ruling != Dropped && at.After(active[c.Dir]) {
			active[c.Dir] = at
		}
	}
	found := p.lookUpAll(ctx, now, active)
	for _, c := range candidates {
		if c.Ruling != Dropped {
			p.checkFolder(c, found[c.Dir].value, found[c.Dir].err)
		}
	}
}

// lookUpAll trusts an earlier look at a folder for as long as its agents had by then been at rest.
func (p *Pass) lookUpAll(ctx context.Context, now time.Time, active map[string]time.Time) map[string]outcome[folder] {
	var before map[string]outcome[folder]
	if last := p.lookedUp.Load(); last != nil {
		before = *last
	}
	found := make(map[string]outcome[folder], len(active))
	var due []string
	for dir, at := range active {
		if last := before[dir].value; last.Path != "" && now.Sub(last.at).Abs() < min(last.at.Sub(at), mostTrust) {
			found[dir] = before[dir]
		} else {
			due = append(due, dir)
		}
	}
	if len(due) > 0 {
		worktrees := p.Worktrees.Batch()
		maps.Copy(found, p.folders.each(ctx, p.Deadline, due, func(ctx context.Context, dir string) (folder, error) {
			look, err := p.lookUp(ctx, worktrees, dir)
			look.at = now
			return look, err
		}))
	}
	p.lookedUp.Store(&found)
	return found
}

func (p *Pass) lookUp(ctx context.Context, worktrees *worktree.Resolver, dir string) (folder, error) {
	switch {
	case !p.Allow.admitsPath(dir):
		return folder{}, nil
	case !filepath.IsAbs(dir):
		return folder{admitted: true}, fmt.Errorf("%q: %w", dir, worktree.ErrNoRepository)
	}
	checkout, err := worktrees.Find(ctx, dir)
	return folder{Checkout: checkout, admitted: true}, err
}

// checkFolder takes any error but a clear "not in git" to mean that the worktree is unknown.
func (p *Pass) checkFolder(c *candidate, checkout folder, err error) {
	outsideGit := errors.Is(err, worktree.ErrNoRepository) || errors.Is(err, worktree.ErrGone)
	switch {
	case !checkout.admitted && len(p.Allow.Paths) > 0:
		c.drop("[allow] paths does not admit %q", c.Dir)
		c.excluded = true
	case outsideGit && c.live.PID == 0:
		c.drop("%v, and no live process vouches for the agent", err)
	case !p.Allow.admitsRepo(checkout.Repo):
		c.drop("[allow] repos does not admit %s", cmp.Or(checkout.Repo, "a folder with no origin"))
		c.excluded = true
	case err == nil:
		c.worktree = agent.Worktree{Path: checkout.Path, Repo: checkout.Repo, Branch: checkout.Branch}
	case !outsideGit:
		c.Note = fmt.Sprintf("the worktree of %q is unknown: %v", c.Dir, err)
	}
}
