package checkouts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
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
	Verdict  Verdict   `json:"verdict"`
	LastUsed time.Time `json:"last_used,omitzero"`
	// Keep says why prune leaves it. It is "" if prune may remove it.
	Keep string `json:"keep,omitempty"`
	// Bytes is the space that removing it frees. Only [Reader.Plan] measures it.
	Bytes int64 `json:"bytes,omitempty"`

	siblings []worktree.Linked // every linked worktree of its repository
	// checked and checkedGit are its files and those of its git folder, as Remove checked them.
	checked, checkedGit inventory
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
	Dirs      []string
	Occupancy Occupancy
	// UsedBefore is the time since which a worktree must have been unused for prune to remove it.
	UsedBefore time.Time
}

// List gives a verdict on every worktree of some repositories, the main checkout of each first.
func (r *Reader) List(ctx context.Context, q Query) Report {
	report := r.verdicts(ctx, q)
	collisions, errs := r.collisions(ctx, checkoutsOf(report.Worktrees), q.Occupancy.Agents)
	report.Errors = append(report.Errors, errs...)
	report.Collisions = collisions
	return report
}

func (r *Reader) verdicts(ctx context.Context, q Query) Report {
	all, errs := r.find(ctx, q.Dirs)
	r.judgeAll(ctx, all, q)
	errs = slices.Concat(q.Occupancy.Errors, errs, errorsOf(checkoutsOf(all)))
	return Report{1, append([]reconcile.SourceError{}, unique(errs)...), all, []Collision{}}
}

func checkoutsOf(worktrees []*Assessment) []*Checkout {
	var all []*Checkout
	for _, w := range worktrees {
		all = append(all, &w.Checkout)
	}
	return all
}

// find returns the worktrees of the repositories that dirs are in, with nothing read from them yet.
func (r *Reader) find(ctx context.Context, dirs []string) ([]*Assessment, []reconcile.SourceError) {
	type lookup struct {
		dir  string
		repo worktree.Repository
		err  error
	}
	var found []*lookup
	for _, dir := range slices.Sorted(maps.Keys(setOf(dirs))) {
		found = append(found, &lookup{dir: dir})
	}
	each(r, "", found, func(l *lookup) {
		l.err = within(ctx, r.timeout(), &l.repo, func(ctx context.Context, repo *worktree.Repository) (err error) {
			if err = r.probe(ctx, l.dir); err == nil {
				*repo, err = r.Resolver.Repository(l.dir)
			}
			return err
		})
	})
	var errs []reconcile.SourceError
	byRepo := map[string]*lookup{}
	for _, l := range found {
		switch known := byRepo[l.repo.CommonDir]; {
		case errors.Is(l.err, worktree.ErrNoRepository), errors.Is(l.err, worktree.ErrGone):
		case l.err != nil:
			errs = append(errs, reconcile.SourceError{Source: l.dir, Error: l.err.Error()})
		case known == nil || known.repo.Main == "":
			byRepo[l.repo.CommonDir] = l
		}
	}
	all := []*Assessment{}
	for _, commonDir := range slices.Sorted(maps.Keys(byRepo)) {
		repo := &repository{Repository: byRepo[commonDir].repo, reader: r}
		linked, err := repo.Linked()
		if err != nil {
			errs = append(errs, reconcile.SourceError{Source: commonDir, Error: err.Error()})
		}
		if repo.Main != "" {
			all = append(all, &Assessment{Checkout: Checkout{Path: repo.Main, repo: repo, gitDir: commonDir}})
		}
		slices.SortFunc(linked, func(a, b worktree.Linked) int { return cmp.Compare(a.Path, b.Path) })
		for _, l := range linked {
			all = append(all, &Assessment{Checkout: Checkout{Path: l.Path, Branch: l.Branch, Err: l.Err, repo: repo, gitDir: l.GitDir}, siblings: linked})
		}
	}
	return all, errs
}

func (w *Assessment) linked() bool { return w.gitDir != w.repo.CommonDir }

// judgeAll reads the worktrees and gives each its verdict.
func (r *Reader) judgeAll(ctx context.Context, all []*Assessment, q Query) {
	// This comes first, because our own git processes work in the worktrees.
	processes, processErr := openPaths(ctx)
	each(r, "", all, func(w *Assessment) {
		if w.Err == nil {
			w.Err = within(ctx, r.timeout(), w, r.locate)
		}
		w.Agents = liveIn(w.Path, q.Occupancy.Agents)
	})
	present := slices.DeleteFunc(slices.Clone(all), func(w *Assessment) bool { return w.Verdict == Missing || w.Err != nil })
	r.read(ctx, checkoutsOf(present), withIgnored)
	each(r, "Looking for unsaved work", all, func(w *Assessment) {
		user := cmp.Or(q.Occupancy.userOf(w.Path), processes.userOf(w.Path))
		judge := func(ctx context.Context, w *Assessment) error { return r.judge(ctx, w, user, q) }
		if err := within(ctx, r.timeout(), w, judge); err != nil {
			w.fail(err)
		}
		if w.Keep == "" && processErr != nil {
			w.Keep = "cannot tell whether a process is in it: " + processErr.Error()
		}
	})
}

func (w *Assessment) fail(err error) {
	w.Err, w.Verdict, w.Keep = err, Unknown, "it could not be checked: "+err.Error()
}

// locate resolves the links in a worktree's path, or finds that it is missing.
func (r *Reader) locate(ctx context.Context, w *Assessment) error {
	if err := r.probe(ctx, w.Path); err != nil {
		return err
	}
	// The folder itself may be there, as the mount point of a disk that is not mounted.
	if _, err := os.Lstat(w.Path + "/.git"); fileio.Missing(err) {
		w.Verdict = Missing
	}
	w.Path = fileio.RealPath(w.Path)
	return nil
}

// judge sets Verdict, Keep and LastUsed. user says who is in the worktree, or is "".
func (r *Reader) judge(ctx context.Context, w *Assessment, user string, q Query) error {
	w.LastUsed = agent.Stamp(latest(w.lastWrite(), q.Occupancy.lastIn(w)))
	switch {
	case w.Verdict == Missing:
		w.Keep = "its folder is missing, and may be on a disk that is not mounted"
	case !w.linked():
		w.Verdict, w.Keep = Main, "it is the main checkout"
	case user != "":
		w.Verdict, w.Keep = InUse, user
	case w.Err != nil:
		return w.Err
	}
	if w.Keep != "" {
		return nil
	}
	unsaved, err := r.unsaved(ctx, w)
	switch {
	case err != nil:
		return err
	case unsaved != "":
		w.Verdict, w.Keep = Unsaved, unsaved
	case w.repo.base == "":
		w.Verdict, w.Keep = Unmerged, "no base branch was found; name one with git config reconciler.base"
	case w.status.head == "":
		w.Verdict, w.Keep = Unmerged, "its branch has no commit yet"
	case !w.Merged:
		w.Verdict, w.Keep = Unmerged, "its work is not in "+w.Base
	default:
		w.Verdict, w.Keep = Merged, w.whyKeepMerged(q)
	}
	return nil
}

func (w *Assessment) whyKeepMerged(q Query) string {
	switch {
	case exists(w.gitDir + "/locked"):
		return "it is locked; `git worktree unlock` releases it"
	case w.Branch == w.repo.baseBranch:
		return "it has the base branch checked out"
	case w.LastUsed.IsZero():
		return "its last use is not known"
	case w.LastUsed.After(q.UsedBefore):
		return "it was used too recently to prune"
	case q.Occupancy.Incomplete != "":
		return fmt.Sprintf("an agent may be in it unseen: %s; see `reconciler doctor`", q.Occupancy.Incomplete)
	}
	return ""
}

// lastWrite returns the latest change that can be found without walking the worktree.
func (w *Assessment) lastWrite() time.Time {
	paths := []string{w.gitDir + "/HEAD", w.gitDir + "/logs/HEAD", w.gitDir + "/index"}
	if w.Changes != nil { // It has answered, so looking at it will not hang.
		paths = append(paths, w.Path)
		changed := slices.Concat(w.status.dirty(), w.status.ignored)
		for _, path := range changed[:min(len(changed), MaxFiles)] {
			paths = append(paths, filepath.Join(w.Path, path))
		}
	}
	var last time.Time
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil {
			last = latest(last, info.ModTime())
		}
	}
	return last
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
