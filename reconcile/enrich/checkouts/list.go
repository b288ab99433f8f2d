package checkouts

import (
	"cmp"
	"context"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Verdict says in one word what a worktree is.
type Verdict string

// The verdicts. A worktree gets the first that applies.
const (
	Missing  Verdict = "missing"  // its folder is not there
	Main     Verdict = "main"     // the repository's main checkout
	InUse    Verdict = "in_use"   // an agent or another process is in it
	Unknown  Verdict = "unknown"  // git failed, or did not answer in time
	Unsaved  Verdict = "unsaved"  // it holds something that exists nowhere else
	Unmerged Verdict = "unmerged" // it has commits whose changes the base lacks
	Merged   Verdict = "merged"
)

// Assessment is a checkout with its verdict. Its JSON form is a public contract.
type Assessment struct {
	Checkout
	Verdict Verdict `json:"verdict"`
	// Description is the verdict as views show it, such as "no commits" or "in use, merged".
	Description string `json:"description"`
	// NoCommits means that the base has its HEAD only because nothing was ever committed in it.
	NoCommits bool      `json:"no_commits,omitempty"`
	LastUsed  time.Time `json:"last_used,omitzero"`
	// Keep says why prune leaves it. It is "" if prune may remove it.
	Keep string `json:"keep,omitempty"`
	// Bytes is the space that removing it frees. Only [Reader.Plan] measures it.
	Bytes int64 `json:"bytes,omitempty"`
	// IgnoredFolders are those that would go with it. Only [Reader.Plan] finds them.
	IgnoredFolders []Folder `json:"ignored_folders,omitempty"`
	// PullStatus is filled by the caller.
	agent.PullStatus

	// checked and checkedGit are its files and those of its git folder, as Remove checked them.
	checked, checkedGit inventory
	// discarding is nil under prune's own rules.
	discarding *Discarding
}

// Folder is a folder in a worktree, and the space that removing it frees.
type Folder struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// Report is `worktrees --json`, a public contract.
type Report struct {
	Version    int                     `json:"version"`
	Errors     []reconcile.SourceError `json:"errors"`
	Worktrees  []*Assessment           `json:"worktrees"`
	Collisions []Collision             `json:"collisions"`
}

// Query selects the worktrees to list.
type Query struct {
	// Dirs are folders whose repositories to list. One that is in no repository is skipped.
	Dirs []string
	// Exact makes a folder in a linked worktree stand for that worktree alone.
	Exact bool
	// Filter keeps the worktrees in which an agent would match it.
	Filter    reconcile.Filter
	Occupancy Occupancy
	// UsedBefore is the time since which a worktree must have been unused for prune to remove it.
	UsedBefore time.Time
}

// List gives a verdict on every worktree of some repositories, the main checkout of each first.
func (r *Reader) List(ctx context.Context, q Query) Report {
	report := r.verdicts(ctx, q)
	collisions, errs := r.collisions(ctx, checkoutsOf(report.Worktrees), q.Occupancy.Agents)
	report.Errors, report.Collisions = append(report.Errors, errs...), collisions
	return report.narrow(q.Filter)
}

func (r *Reader) verdicts(ctx context.Context, q Query) Report {
	repos, errs := r.repositories(ctx, q)
	all := []*Assessment{}
	for _, repo := range repos {
		worktrees, err := r.worktreesOf(repo)
		if err != nil {
			errs = append(errs, reconcile.SourceError{Source: repo.CommonDir, Error: err.Error()})
		}
		all, errs = append(all, worktrees...), append(errs, unfinishedRemovals(repo.CommonDir)...)
	}
	r.judgeAll(ctx, all, q)
	errs = slices.Concat(q.Occupancy.Errors, errs, errorsOf(checkoutsOf(all)))
	return Report{1, append([]reconcile.SourceError{}, unique(errs)...), all, []Collision{}}
}

// narrow keeps the worktrees that match, and their collisions with any other.
func (report Report) narrow(filter reconcile.Filter) Report {
	if filter.IsZero() {
		return report
	}
	names := map[string]agent.Worktree{} // A worktree that could not be read has no name for its repository.
	for _, w := range report.Worktrees {
		if w.status.known {
			names[w.repo.CommonDir] = agent.Worktree{Repo: w.Repo, RepoDir: cmp.Or(w.RepoDir, w.Path)}
		}
	}
	selected, others := map[string]bool{}, map[string]bool{}
	report.Worktrees = slices.DeleteFunc(report.Worktrees, func(w *Assessment) bool {
		place := names[w.repo.CommonDir]
		place.Path, place.Branch = w.Path, w.Branch
		selected[w.Path] = len(filter.Select([]agent.Agent{{Worktree: place}})) > 0
		others[w.Path] = !selected[w.Path]
		return others[w.Path]
	})
	report.Collisions = slices.DeleteFunc(report.Collisions, func(c Collision) bool {
		return !slices.ContainsFunc(c.Worktrees, func(path string) bool { return selected[path] })
	})
	report.Errors = slices.DeleteFunc(report.Errors, func(e reconcile.SourceError) bool { return others[e.Source] })
	return report
}

func checkoutsOf(worktrees []*Assessment) []*Checkout {
	var all []*Checkout
	for _, w := range worktrees {
		all = append(all, &w.Checkout)
	}
	return all
}
