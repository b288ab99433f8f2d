package checkouts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"reconciler/reconcile/system/worktree"
)

// Discarding relaxes prune's rules for one worktree that its owner has named. It need be neither
// merged nor old, since its branch stays. All that keeps work from being lost still applies.
type Discarding struct {
	// Vacated and Saved are for a plan only. They judge it as it will be once nobody is in it, and once
	// its uncommitted work is committed.
	Vacated, Saved bool
}

// PlanDiscard is [Reader.Plan] for the one worktree whose top folder is path.
func (r *Reader) PlanDiscard(ctx context.Context, path string, occupancy Occupancy, how Discarding) (*Assessment, error) {
	q := Query{Dirs: []string{path}, Exact: true, Occupancy: occupancy, UsedBefore: AnyAge()}
	repos, errs := r.repositories(ctx, q)
	if len(errs) > 0 {
		return nil, errors.New(errs[0].Error)
	}
	if len(repos) == 0 {
		return nil, worktree.ErrNoRepository
	}
	all, err := r.worktreesOf(repos[0])
	if err != nil {
		return nil, err
	}
	if len(all) == 0 || repos[0].only == nil && all[0].linked() {
		return nil, errors.New("it is not a worktree")
	}
	w := all[0] // the main checkout comes first
	w.discarding = &how
	r.judgeAll(ctx, all[:1], q)
	if w.Keep == "" {
		r.audit(ctx, w, q)
		w.checked = nil // Remove takes its own.
	}
	return w, w.Err
}

// Covers reports whether a folder is in one of a query's repositories.
func (r *Reader) Covers(ctx context.Context, q Query, dir string) bool {
	found, err := r.lookUp(ctx, dir, false)
	repos, _ := r.repositories(ctx, q) // One that cannot be read covers nothing.
	return err == nil && slices.ContainsFunc(repos, func(repo selection) bool { return repo.CommonDir == found.CommonDir })
}

// AnyAge is a [Query.UsedBefore] that every worktree meets.
func AnyAge() time.Time { return time.Now().AddDate(100, 0, 0) }

// Tip returns the commit that is checked out, or "" before the first. onBranch is false for a detached HEAD.
func (w *Assessment) Tip() (commit string, onBranch bool) { return w.status.head, !w.status.detached }

// Unsaved returns the tracked and the untracked files that have uncommitted changes.
func (c *Checkout) Unsaved() (tracked, untracked []string) {
	return c.status.tracked, c.status.untracked
}

// MovedSince says so if another branch or commit is checked out than a plan showed, or returns "".
func (w *Assessment) MovedSince(planned *Assessment) string {
	if w.status.head == planned.status.head && w.Branch == planned.Branch {
		return ""
	}
	return fmt.Sprintf("it is no longer at %.7s on the branch that was shown", planned.status.head)
}

// At returns the same plan for a later commit.
func (w *Assessment) At(commit string) *Assessment {
	later := *w
	later.status.head = commit
	return &later
}

// IsBeingRemoved reports whether the removal of a worktree has begun and not finished.
func IsBeingRemoved(repo worktree.Repository, path string) bool {
	all, _ := readRemovals(repo.CommonDir) // Recover reports it.
	return slices.ContainsFunc(all, func(m removal) bool { return m.path == path })
}

// withoutSaved leaves out the files that will have been committed.
func (w *Assessment) withoutSaved(files inventory) inventory {
	if w.discarding == nil || !w.discarding.Saved {
		return files
	}
	saved := setOf(w.status.dirty())
	return slices.DeleteFunc(slices.Clone(files), func(file inventoryItem) bool { return saved[file.path] })
}

// BaseBranch returns the name of a repository's base branch, without a remote's.
func (r *Reader) BaseBranch(ctx context.Context, in worktree.Repository) (string, error) {
	repo := &repository{Repository: in, reader: r}
	if err := repo.findBases(ctx); err != nil {
		return "", err
	}
	if repo.baseBranch == "" {
		return "", errors.New("no base branch was found; name one with git config reconciler.base")
	}
	return repo.baseBranch, nil
}
