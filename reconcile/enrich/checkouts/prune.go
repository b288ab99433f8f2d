package checkouts

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"reconciler/reconcile/agent"
)

// slowStep limits a step that reads or deletes every file of a worktree.
const slowStep = 10 * time.Minute

// Plan is [Reader.List] without collisions, and with a closer look at each worktree that prune may
// remove: every file is read. Those whose Keep is still "" are to be removed.
func (r *Reader) Plan(ctx context.Context, q Query) Report {
	report := r.verdicts(ctx, q).narrow(q.Filter)
	candidates := slices.DeleteFunc(slices.Clone(report.Worktrees), func(w *Assessment) bool { return w.Keep != "" })
	each(r, "Checking every file", candidates, func(w *Assessment) {
		r.audit(ctx, w, q)
		w.describe()
		w.checked = nil // Remove takes its own.
	})
	report.Errors = append(report.Errors, errorsOf(checkoutsOf(candidates))...)
	return report
}

// audit checks every file of a merged worktree, and sets Keep if one of them must stay.
func (r *Reader) audit(ctx context.Context, w *Assessment, q Query) {
	err := within(ctx, slowStep, w, func(ctx context.Context, w *Assessment) error {
		files, reason, err := takeInventory(ctx, w.Path)
		contents := r.newContents(ctx, w)
		if reason == "" && err == nil {
			reason, err = contents.unsavedAmongAll(ctx, w.withoutSaved(files))
		}
		if reason != "" || err != nil {
			w.Verdict, w.Keep = Unsaved, reason
			return err
		}
		var size int64
		folders := map[string]int64{}
		for _, file := range files {
			size += file.frees
			if folder := outermost(contents.ignoredFolders, file.path); folder != "" {
				folders[folder] += file.frees
			}
			// A time in the future, which some packages give their files, is no use.
			if file.modified.Before(time.Now()) {
				w.LastUsed = agent.Stamp(latest(w.LastUsed, file.modified))
			}
		}
		w.Keep = w.whyKeepMerged(q)
		if w.Keep != "" {
			return nil
		}
		w.checked, w.Bytes = files, size
		for _, path := range slices.Sorted(maps.Keys(folders)) {
			w.IgnoredFolders = append(w.IgnoredFolders, Folder{path, folders[path]})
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
	// Reading every file took time, in which an agent can have started.
	occupancy := observe()
	kept = cmp.Or(occupancy.userOf(w.Path), w.whyKeepMerged(Query{Occupancy: occupancy, UsedBefore: usedBefore}))
	if kept != "" {
		return kept, nil
	}
	return w.removeChecked(ctx)
}

// recheck reads a worktree as if for the first time.
func (r *Reader) recheck(ctx context.Context, planned *Assessment, q Query) (w *Assessment, kept string) {
	all, _ := r.worktreesOf(selection{planned.repo.Repository, []string{planned.gitDir}})
	if len(all) != 1 {
		return nil, "it is no longer a worktree of its repository"
	}
	w = all[0]
	if planned.discarding != nil {
		w.discarding = &Discarding{}
	}
	var err error
	w.checkedGit, err = gitDirFiles(ctx, w.gitDir)
	if err != nil {
		return nil, err.Error()
	}
	r.judgeAll(ctx, all, q)
	if w.Path != planned.Path {
		return nil, "it has moved to " + w.Path
	}
	if w.Keep == "" && w.discarding != nil {
		w.Keep = w.MovedSince(planned)
	}
	if w.Keep == "" {
		r.audit(ctx, w, q)
	}
	for _, folder := range w.IgnoredFolders {
		if !slices.ContainsFunc(planned.IgnoredFolders, func(shown Folder) bool { return shown.Path == folder.Path }) {
			return nil, "it has an ignored folder that the plan did not name, " + folder.Path
		}
	}
	return w, w.Keep
}
