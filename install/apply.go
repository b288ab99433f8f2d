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

	"reconciler/reconcile/fileio"
)

const (
	lockTimeout = 15 * time.Second
	// A file that was written this recently may be only half saved. One that is empty has more
	// likely just been truncated.
	quietPeriod      = 100 * time.Millisecond
	quietPeriodEmpty = time.Second
	// writerTimeout bounds the wait for another program to be done with a file.
	writerTimeout = 3 * time.Second
)

// Converge plans a request and applies it. It returns what was done, and what could not be.
func (in *Installer) Converge(ctx context.Context, request Request) *Plan {
	plan := in.plan(ctx, request, true)
	if !plan.hasWork() {
		return plan
	}
	held, err := acquire(ctx, in.config.Env, lockTimeout)
	if err != nil {
		return plan.abandon(err)
	}
	defer held.release()
	plan.sweep()
	in.config = current(in.config)

	// An edit that another writer got ahead of is planned again from what that one wrote.
	var done []*Change
	for deadline := time.Now().Add(writerTimeout); ; {
		plan = in.plan(ctx, request, true)
		lastTry := time.Now().After(deadline) || ctx.Err() != nil
		if lastTry || !slices.ContainsFunc(plan.Changes, (*Change).isRecentlyWritten) {
			plan.apply(plan.Changes)
			if lastTry || !slices.ContainsFunc(plan.Changes, (*Change).lostRace) {
				break
			}
			done = append(done, slices.DeleteFunc(plan.Changes, func(c *Change) bool { return !c.done })...)
		}
		pause(ctx, quietPeriod/4)
	}
	plan.Changes = append(done, plan.Changes...)
	in.config = plan.Config
	return plan
}

func (c *Change) isRecentlyWritten() bool {
	if c.target.owned || c.Tool == configTool {
		return false
	}
	return writtenWithin(c.stamp, quietPeriod) || c.stamp.Size == 0 && writtenWithin(c.stamp, quietPeriodEmpty)
}

func (c *Change) lostRace() bool { return errors.Is(c.Err, fileio.ErrChanged) }

// hasWork is false for a converged machine, and for one where nothing that is left can be done.
func (p *Plan) hasWork() bool {
	return p.Err == nil && (p.needsCleanup() || slices.ContainsFunc(p.Changes, func(c *Change) bool { return c.Err == nil || c.isRecentlyWritten() }))
}

func (p *Plan) needsCleanup() bool { return p.dirty || len(p.newRoots)+len(p.cleared) > 0 }

// abandon gives up on every change that was not made.
func (p *Plan) abandon(cause error) *Plan {
	p.Err = cause
	p.Changes = slices.DeleteFunc(slices.Clone(p.Changes), func(c *Change) bool { return c.Err == nil && !c.done })
	return p
}

// sweep removes what a killed run left. The caller holds the lock.
func (p *Plan) sweep() {
	_ = fileio.Sweep(p.ledger.path) // a leftover that cannot be removed harms nothing
	_ = fileio.Sweep(p.Config.Path)
	for _, t := range p.targets {
		_ = fileio.Sweep(t.path)
	}
}

// apply makes some of the plan's changes. The caller holds the lock, and planned while holding it.
//
// The ledger learns of a file or folder before it is written, and forgets it only afterwards. So a
// kill at any point leaves nothing that an uninstall does not know about.
func (p *Plan) apply(changes []*Change) {
	if p.Err != nil {
		return
	}
	changes = slices.DeleteFunc(slices.Clone(changes), func(c *Change) bool { return c.Err != nil })
	p.announce(changes)
	if err := p.ledger.save(); err != nil {
		p.abandon(err)
		return
	}
	for _, change := range changes {
		change.fail(p.Config.Env, p.write(change))
		if change.done = change.Err == nil; change.done {
			delete(p.ledger.Paused, change.target.resolved)
			if !change.target.wanted {
				p.cleared = append(p.cleared, change.target)
			}
		} else if change.Tool == configTool {
			p.abandon(nil)
			return
		}
	}
	var errs []error
	for _, root := range p.newRoots {
		errs = append(errs, os.MkdirAll(root, 0o755))
	}
	p.tidy()
	p.Err = errors.Join(append(errs, p.ledger.save())...)
}

func (p *Plan) announce(changes []*Change) {
	for _, root := range p.newRoots {
		p.ledger.rememberFolders(root)
	}
	for _, change := range changes {
		if t := change.target; t.wanted && t.tool != configTool {
			p.ledger.rememberFolders(filepath.Dir(t.path))
			p.ledger.remember(t, change.memo)
		}
	}
}

func (p *Plan) write(c *Change) error {
	t := c.target
	if c.After == nil {
		return fileio.Remove(t.path, c.Before)
	}
	// A root that is being deleted is not to be brought back.
	if t.root != "" && t.wanted && !isFolder(t.root) && !slices.Contains(p.newRoots, t.root) {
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

// tidy forgets what is gone, and removes the folders that we made and no longer need. One that
// has since been given something else stays, and is the user's from then on.
func (p *Plan) tidy() {
	for _, t := range p.cleared {
		for _, dir := range t.cacheDirs {
			_ = os.RemoveAll(filepath.Join(t.root, dir)) // if it stays, so does its folder
		}
		p.ledger.forget(t)
	}
	p.ledger.Files = slices.DeleteFunc(p.ledger.Files, func(f ledgerFile) bool { return !p.inHungRoot(f) && !exists(f.Path) })
	maps.DeleteFunc(p.ledger.Paused, func(_ string, until time.Time) bool { return time.Now().After(until) })

	var needed []string
	for _, folder := range slices.Backward(slices.Sorted(slices.Values(p.ledger.Folders))) {
		if slices.ContainsFunc(p.ledger.Files, func(f ledgerFile) bool { return fileio.Within(folder, f.Path) }) ||
			slices.ContainsFunc(p.targets, func(t target) bool { return t.wanted && fileio.Within(folder, t.resolved) }) {
			needed = append(needed, folder)
		} else {
			_ = syscall.Rmdir(folder)
		}
	}
	slices.Reverse(needed)
	p.ledger.Folders = needed
}
