package install

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

// applier carries out plans. It holds the install lock, and is the only code in this package that
// changes a target or saves the ledger.
type applier struct{ lock *os.File }

// newApplier waits for the lock, then removes the temporary files that a killed run left beside
// the plan's targets. The plan may be out of date by then: plan again before calling apply.
func newApplier(ctx context.Context, plan *Plan, timeout time.Duration) (applier, error) {
	lock, err := statedir.Lock(ctx, statedir.InstallLock.In(plan.Config.Env.StateDir()), timeout)
	if err != nil {
		return applier{}, err
	}
	_ = fileio.Sweep(plan.ledger.path) // a temporary file that stays is harmless
	_ = fileio.Sweep(plan.Config.Path)
	for _, t := range plan.targets {
		_ = fileio.Sweep(t.path)
	}
	return applier{lock}, nil
}

// close removes the lock file. One that is left behind tells the next pass that a run was killed.
func (a applier) close() {
	_ = os.Remove(a.lock.Name()) // if it stays, the next pass only does a needless sweep
	_ = a.lock.Close()
}

// apply makes the given changes of a plan, and records the outcome in each. It returns the plan
// as it was carried out.
//
// A file or folder enters the ledger before it is written, and leaves it only after its removal.
// So an uninstall knows of everything that a killed run left.
func (a applier) apply(plan *Plan, changes []*Change) *Plan {
	if plan.Err != nil {
		return plan
	}
	changes = slices.DeleteFunc(slices.Clone(changes), (*Change).failed)
	if err := a.recordIntent(plan, changes); err != nil {
		return plan.aborted(err)
	}
	cleared := slices.Clone(plan.cleared)
	for _, change := range changes {
		change.fail(plan.Config.Env, a.write(change, plan.newRoots))
		if change.failed() && change.Tool == configTool {
			return plan.aborted(nil)
		}
		if change.failed() {
			continue
		}
		change.done = true
		delete(plan.ledger.Paused, change.target.resolved)
		if !change.target.wanted {
			cleared = append(cleared, change.target)
		}
	}
	var errs []error
	for _, root := range plan.newRoots {
		errs = append(errs, os.MkdirAll(root, 0o755))
	}
	a.cleanUp(plan, cleared)
	applied := *plan
	applied.Err = errors.Join(append(errs, plan.ledger.save())...)
	return &applied
}

// recordIntent saves in the ledger the files and folders that are about to be written.
func (applier) recordIntent(plan *Plan, changes []*Change) error {
	for _, root := range plan.newRoots {
		plan.ledger.addFolders(root)
	}
	for _, change := range changes {
		if t := change.target; t.wanted && t.tool != configTool {
			plan.ledger.addFolders(filepath.Dir(t.path))
			plan.ledger.add(t, change.memo)
		}
	}
	return plan.ledger.save()
}

func (applier) write(c *Change, newRoots []string) error {
	t := c.target
	if c.After == nil {
		return fileio.Remove(t.path, c.Before)
	}
	// Do not recreate a root that someone is deleting.
	if t.root != "" && t.wanted && !isFolder(t.root) && !slices.Contains(newRoots, t.root) {
		return fileio.ErrChanged
	}
	if err := os.MkdirAll(filepath.Dir(t.path), 0o755); err != nil {
		return err
	}
	if err := fileio.Replace(t.path, c.Before, c.After, t.mode); err != nil || !lacksExecuteBit(t) {
		return err
	}
	return os.Chmod(t.path, t.mode)
}

// cleanUp drops cleared and missing files from the ledger, and removes the folders that we made and
// no longer need. A folder that is not empty stays, and is the user's from then on.
func (applier) cleanUp(plan *Plan, cleared []target) {
	l := plan.ledger
	for _, t := range cleared {
		for _, dir := range t.cacheDirs {
			_ = os.RemoveAll(filepath.Join(t.root, dir)) // if it stays, so does its parent
		}
		l.remove(t)
	}
	l.Files = slices.DeleteFunc(l.Files, func(f ledgerFile) bool { return !plan.inHungRoot(f) && !exists(f.Path) })
	maps.DeleteFunc(l.Paused, func(_ string, until time.Time) bool { return time.Now().After(until) })

	var needed []string
	for _, folder := range slices.Backward(slices.Sorted(slices.Values(l.Folders))) {
		if slices.ContainsFunc(l.Files, func(f ledgerFile) bool { return fileio.Within(folder, f.Path) }) ||
			slices.ContainsFunc(plan.targets, func(t target) bool { return t.wanted && fileio.Within(folder, t.resolved) }) {
			needed = append(needed, folder)
		} else {
			_ = syscall.Rmdir(folder)
		}
	}
	slices.Reverse(needed)
	l.Folders = needed
}
