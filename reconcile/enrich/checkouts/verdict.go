package checkouts

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// judgeAll reads the worktrees and gives each its verdict.
func (r *Reader) judgeAll(ctx context.Context, all []*Assessment, q Query) {
	// This comes first, because our own git processes work in the worktrees.
	processes, processErr := readProcessUse(ctx)
	each(r, "", all, func(w *Assessment) {
		if w.Err == nil {
			w.Err = within(ctx, r.timeout(), w, r.locate)
		}
		w.addAgents(q.Occupancy.Agents, func(path string) bool { return q.Occupancy.folders.same(w.Path, path) })
	})
	present := slices.DeleteFunc(slices.Clone(all), func(w *Assessment) bool { return w.Verdict == Missing || w.Err != nil })
	r.read(ctx, checkoutsOf(present), withIgnored)
	each(r, "Looking for unsaved work", all, func(w *Assessment) {
		judge := func(ctx context.Context, w *Assessment) error {
			return r.judge(ctx, w, cmp.Or(q.Occupancy.userOf(w.Path), processes.userOf(w.Path)), q)
		}
		if err := within(ctx, r.timeout(), w, judge); err != nil {
			w.fail(err)
		}
		if w.Keep == "" && processErr != nil {
			w.Keep = processErr.Error()
		}
		w.describe()
	})
}

func (w *Assessment) describe() {
	w.Description = strings.ReplaceAll(string(w.Verdict), "_", " ")
	switch {
	case w.Verdict == Merged && w.NoCommits:
		w.Description = "no commits"
	case w.Verdict == InUse && w.Changes != nil && w.Merged && !w.NoCommits && w.Branch != w.repo.baseBranch:
		w.Description += ", merged"
	}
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
	w.NoCommits = w.linked() && w.Changes != nil && w.Merged && w.Ahead == 0 && w.NeverCommitted()
	switch {
	case w.Verdict == Missing:
		w.Keep = "its folder is missing, and may be on a disk that is not mounted"
	case !w.linked():
		w.Verdict, w.Keep = Main, "it is the main checkout"
	case user != "" && (w.discarding == nil || !w.discarding.Vacated):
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
	case w.discarding != nil && w.status.head != "" && !w.Merged:
		w.Verdict, w.Keep = Unmerged, w.whyKeepMerged(q)
	case w.repo.baseBranch == "":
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
	case w.Branch != "" && w.Branch == w.repo.baseBranch:
		return "it has the base branch checked out"
	case w.repo.isLongLived(w.Branch) || fileio.SameFile(w.Path, w.repo.Primary):
		return "it has " + w.Branch + " checked out, which is a default branch"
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

// NeverCommitted reports whether nothing shows a commit being made in a worktree, or on its branch.
// A bare repository keeps no logs, but git commit leaves its message behind in any.
func (c *Checkout) NeverCommitted() bool {
	own, _ := fileio.Read(c.gitDir+"/logs/HEAD", fileio.Large)
	branch, _ := fileio.Read(c.repo.CommonDir+"/logs/"+localPrefix+c.Branch, fileio.Large)
	return !exists(c.gitDir+"/COMMIT_EDITMSG") && !madeCommit().Match(own) && !madeCommit().Match(branch)
}

var madeCommit = pattern(`\t(commit|cherry-pick|revert|am)\b`)
