package checkouts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/system/fileio"
)

// Recover completes or undoes the removals that were killed, in the query's repositories.
func (r *Reader) Recover(ctx context.Context, q Query) (errs []reconcile.SourceError) {
	repos, _ := r.repositories(ctx, q) // The plan reports these errors.
	for _, repo := range repos {
		if err := recoverRemovals(ctx, repo.CommonDir); err != nil {
			errs = append(errs, reconcile.SourceError{Source: repo.CommonDir, Error: err.Error()})
		}
	}
	return errs
}

func recoverRemovals(ctx context.Context, commonDir string) error {
	folder := filepath.Join(commonDir, recordsName)
	if !exists(folder) && !exists(folder+".lock") {
		return nil
	}
	unlock, err := lockRemovals(ctx, commonDir)
	if err != nil {
		return err
	}
	defer unlock()
	all, err := readRemovals(commonDir)
	for _, m := range all {
		err = errors.Join(err, m.resume(ctx))
	}
	return err
}

func (m removal) resume(ctx context.Context) error {
	mark, err := os.Lstat(m.mark())
	switch {
	case fileio.Missing(err):
		return m.undo()
	case err != nil:
		return err
	case !exists(m.movedPath()):
		return m.dropRecord()
	}
	files, reason, err := takeInventory(ctx, m.movedPath())
	if reason != "" {
		return fmt.Errorf("%s cannot be deleted: %s", m.movedPath(), reason)
	}
	if err != nil {
		return err
	}
	now := time.Now()
	return m.finish(slices.DeleteFunc(files, func(file inventoryItem) bool {
		return !file.kind.IsDir() && file.modified.After(mark.ModTime()) && !file.modified.After(now)
	}))
}

func readRemovals(commonDir string) (all []removal, failure error) {
	names, _ := fileio.Names(filepath.Join(commonDir, recordsName))
	for _, name := range names {
		m := removal{record: filepath.Join(commonDir, recordsName, name)}
		data, err := fileio.Read(m.record+"/paths", fileio.Small)
		fields := records(string(data))
		if len(fields) == 3 && fields[0] == recordVersion {
			m.path, m.gitDir = fields[1], filepath.Join(commonDir, "worktrees", fields[2])
		} else if len(data) > 0 || exists(m.movedGitDir()) { // Otherwise it was killed before it moved anything.
			failure = fmt.Errorf("%s/paths: %w", m.record, cmp.Or(err, errors.New("this version cannot read it")))
			continue
		}
		all = append(all, m)
	}
	return all, failure
}

// unfinishedRemovals tells of worktrees that are out of sight, and not yet deleted.
func unfinishedRemovals(commonDir string) (errs []reconcile.SourceError) {
	all, _ := readRemovals(commonDir) // Recover reports it.
	for _, m := range all {
		if m.path != "" {
			errs = append(errs, reconcile.SourceError{Source: m.path, Error: "its removal has not finished; the next `worktrees prune` completes or undoes it"})
		}
	}
	return errs
}
