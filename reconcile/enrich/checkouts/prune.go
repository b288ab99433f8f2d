package checkouts

import (
	"cmp"
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// slowStep limits a step that reads or deletes every file of a worktree.
const slowStep = 10 * time.Minute

// Plan is [Reader.List] without collisions, and with a closer look at each worktree that prune may
// remove: every file is read. Those whose Keep is still "" are to be removed.
func (r *Reader) Plan(ctx context.Context, q Query) Report {
	report := r.verdicts(ctx, q)
	candidates := slices.DeleteFunc(slices.Clone(report.Worktrees), func(w *Assessment) bool { return w.Keep != "" })
	each(r, "Checking every file", candidates, func(w *Assessment) {
		r.audit(ctx, w, q)
		w.checked = nil // Remove takes its own.
	})
	report.Errors = append(report.Errors, errorsOf(checkoutsOf(candidates))...)
	return report
}

// audit checks every file of a merged worktree, and sets Keep if one of them must stay.
func (r *Reader) audit(ctx context.Context, w *Assessment, q Query) {
	err := within(ctx, slowStep, w, func(ctx context.Context, w *Assessment) error {
		files, reason, err := takeInventory(ctx, w.Path)
		if reason == "" && err == nil {
			reason, err = r.newContents(ctx, w).unsavedAmongAll(ctx, files)
		}
		if reason != "" || err != nil {
			w.Verdict, w.Keep = Unsaved, reason
			return err
		}
		var size int64
		for _, file := range files {
			size += file.frees
			// A time in the future, which some packages give their files, is no use.
			if file.modified.Before(time.Now()) {
				w.LastUsed = agent.Stamp(latest(w.LastUsed, file.modified))
			}
		}
		if w.Keep = w.whyKeepMerged(q); w.Keep == "" {
			w.checked, w.Bytes = files, size
		}
		return nil
	})
	if err != nil {
		w.fail(err)
	}
}

// Remove checks a worktree of a plan again from the start, and removes it if it still may go. Its
// branch stays. kept says why it was not removed. observe must make a new pass each time.
func (r *Reader) Remove(ctx context.Context, planned *Assessment, usedBefore time.Time, observe func() Occupancy) (kept string, err error) {
	quiet := *r
	quiet.Progress = nil
	w, kept := quiet.recheck(ctx, planned, Query{Occupancy: observe(), UsedBefore: usedBefore})
	if kept != "" {
		return kept, nil
	}
	// Reading every file took time, in which an agent can have started or a file been written.
	occupancy := observe()
	files, reason, err := takeInventory(ctx, w.Path)
	if err != nil {
		return "", err
	}
	gitFiles, err := w.gitDirFiles(ctx)
	if err != nil {
		return "", err
	}
	processes, err := openPaths(ctx)
	if err != nil {
		return "", err
	}
	if kept := cmp.Or(reason, occupancy.userOf(w.Path), processes.userOf(w.Path), w.whyKeepMerged(Query{Occupancy: occupancy, UsedBefore: usedBefore})); kept != "" {
		return kept, nil
	}
	if !slices.Equal(files, w.checked) || !slices.Equal(gitFiles, w.checkedGit) {
		return "it changed while it was being checked", nil
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	// Without --force, git makes its own checks too. It is not interrupted, which would leave half a worktree.
	_, err = r.Resolver.Git(context.WithoutCancel(ctx), worktree.Call{
		Dir: cmp.Or(w.repo.Main, w.repo.CommonDir), Timeout: slowStep, Concurrent: true,
		Config: []string{"status.showUntrackedFiles=normal"}, Args: []string{"worktree", "remove", "--", w.Path},
	})
	return "", err
}

// recheck reads a worktree as if for the first time.
func (r *Reader) recheck(ctx context.Context, planned *Assessment, q Query) (w *Assessment, kept string) {
	all, _ := r.find(ctx, []string{cmp.Or(planned.repo.Main, planned.Path)})
	i := slices.IndexFunc(all, func(w *Assessment) bool { return w.gitDir == planned.gitDir })
	if i < 0 {
		return nil, "it is no longer a worktree of its repository"
	}
	w = all[i]
	var err error
	if w.checkedGit, err = w.gitDirFiles(ctx); err != nil {
		return nil, err.Error()
	}
	r.judgeAll(ctx, all[i:i+1], q)
	if w.Path != planned.Path {
		return nil, "it has moved to " + w.Path
	}
	if w.Keep == "" {
		r.audit(ctx, w, q)
	}
	return w, w.Keep
}

// gitDirFiles returns the files of a worktree's own git folder, which a commit or a checkout changes.
func (w *Assessment) gitDirFiles(ctx context.Context) (files inventory, err error) {
	err = walk(ctx, w.gitDir, ".", func(path string, _ fs.DirEntry) error {
		var stat unix.Stat_t
		// Git renews the time of a shared index whenever it reads it.
		if !strings.HasPrefix(path, "sharedindex.") && unix.Lstat(filepath.Join(w.gitDir, path), &stat) == nil {
			files = append(files, inventoryItem{path: path, stamp: fileio.StampOf(&stat)})
		}
		return nil
	})
	return files, err
}
