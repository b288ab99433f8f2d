package install

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

const (
	// repairDelay is how long drift must stay the same before it is repaired.
	repairDelay = 500 * time.Millisecond
	// A file that needs more than maxRepairs within repairWindow is left alone for firstPause, and
	// for twice as long each time that this happens again.
	maxRepairs   = 5
	repairWindow = 2 * time.Minute
	firstPause   = 5 * time.Minute
	maxPause     = time.Hour
	// A write that fails is tried again after firstRetry, and after twice as long each time.
	firstRetry = 2 * time.Second
	maxRetry   = 5 * time.Minute
)

// Repairer converges in a loop. It waits for other writers to finish, pauses if one keeps
// undoing its changes, and reports each failure once. It is not safe for concurrent use.
type Repairer struct {
	// Wake, if set, is called from another goroutine when drift has lasted long enough to be repaired.
	Wake func()

	installer *Installer
	now       func() time.Time
	files     map[string]*fileState
	ledger    failure
	folders   []string
}

// fileState is what the repairer remembers about one file.
type fileState struct {
	failure
	stamp    fileio.Stamp
	since    time.Time // when it was first seen to drift with that stamp; zero while it does not
	repaired []time.Time
	pauses   int
}

// failure keeps one error from being retried, or reported, in every pass.
type failure struct {
	reported string
	attempts int
	retry    time.Time
}

// record stores err, and reports whether it is a new error. A failed attempt delays the next one.
func (f *failure) record(err error, attempted bool, now time.Time) bool {
	if err == nil {
		*f = failure{}
		return false
	}
	if attempted {
		f.retry = now.Add(backoff(firstRetry, f.attempts, maxRetry))
		f.attempts++
	}
	isNew := f.reported != err.Error()
	f.reported = err.Error()
	return isNew
}

func backoff(first time.Duration, attempts int, limit time.Duration) time.Duration {
	return min(first<<min(attempts, 10), limit)
}

// NewRepairer returns a repairer. Keep it until the config changes.
func NewRepairer(cfg *config.Config, program Program) *Repairer {
	installer := New(cfg, program)
	installer.unattended, installer.outcomes = true, map[[2]string]outcome{}
	return &Repairer{installer: installer, now: time.Now, files: map[string]*fileState{}}
}

// Folders returns the paths whose change should start an early pass, as of the last pass.
func (r *Repairer) Folders() []string { return r.folders }

// Converge is for [reconcile.Pass.Converge]. It returns the changes that it made, and the failures
// that it has not returned before. A pause is such a failure.
func (r *Repairer) Converge(ctx context.Context) []reconcile.Action {
	plan := r.installer.plan(ctx, Request{}, true)
	r.folders = plan.watchPaths()
	r.observe(plan)
	attempt := plan.Err == nil && !r.now().Before(r.ledger.retry) && (plan.needsCleanup() || len(r.due(plan)) > 0)
	var tried []*Change
	if attempt {
		plan, tried = r.repair(ctx, plan)
	}
	if errors.Is(plan.Err, statedir.ErrLocked) {
		return nil // whoever has the lock is doing this work
	}
	plan.Changes = slices.DeleteFunc(plan.Changes, func(c *Change) bool { return !r.shouldReport(plan, c, slices.Contains(tried, c)) })
	if (attempt || plan.Err != nil) && !r.ledger.record(plan.Err, attempt, r.now()) {
		plan.Err = nil
	}
	return plan.Actions()
}

// observe records when each file began to drift, or last changed while it drifted.
func (r *Repairer) observe(plan *Plan) {
	drifting, newDrift := map[string]bool{}, false
	for _, change := range plan.Changes {
		drifting[change.target.resolved] = true
		if file := r.stateOf(change); file.since.IsZero() || file.stamp != change.stamp {
			file.stamp, file.since, file.retry = change.stamp, r.now(), time.Time{}
			newDrift = true
		}
	}
	maps.DeleteFunc(r.files, func(path string, file *fileState) bool {
		file.repaired = slices.DeleteFunc(file.repaired, func(at time.Time) bool { return r.now().Sub(at) > repairWindow })
		if !drifting[path] {
			file.since, file.failure = time.Time{}, failure{}
		}
		return !drifting[path] && len(file.repaired) == 0
	})
	if newDrift && r.Wake != nil {
		time.AfterFunc(repairDelay, r.Wake)
	}
}

func (r *Repairer) stateOf(c *Change) *fileState {
	if r.files[c.target.resolved] == nil {
		r.files[c.target.resolved] = &fileState{}
	}
	return r.files[c.target.resolved]
}

func (r *Repairer) isStable(c *Change) bool {
	file := r.stateOf(c)
	return !file.since.IsZero() && file.stamp == c.stamp && r.now().Sub(file.since) >= repairDelay
}

func (r *Repairer) paused(plan *Plan, c *Change) bool {
	return c.target.wanted && r.now().Before(plan.ledger.Paused[c.target.resolved])
}

// due returns the changes to make now.
func (r *Repairer) due(plan *Plan) []*Change {
	return slices.DeleteFunc(slices.Clone(plan.Changes), func(c *Change) bool {
		return c.Err != nil || !r.isStable(c) || r.paused(plan, c) || r.now().Before(r.stateOf(c).retry)
	})
}

// repair plans again under the lock, and applies what is still due.
func (r *Repairer) repair(ctx context.Context, plan *Plan) (_ *Plan, tried []*Change) {
	applier, err := newApplier(ctx, plan, 0)
	if err != nil {
		return plan.aborted(err), nil
	}
	defer applier.close()
	if reloadToggles(plan.Config) != plan.Config {
		return plan, nil // the daemon is about to reload its config
	}
	plan = r.installer.plan(ctx, Request{}, true)
	for _, change := range r.due(plan) {
		if file := r.stateOf(change); len(file.repaired) >= maxRepairs {
			plan.ledger.Paused[change.target.resolved] = r.now().Add(backoff(firstPause, file.pauses, maxPause)).UTC()
			file.repaired = nil
			file.pauses++
		}
	}
	tried = r.due(plan)
	return applier.apply(plan, tried), tried
}

var errPaused = errors.New("another program keeps undoing our change, so repair is paused")

// shouldReport records the outcome of a change, and reports whether it is a success or a new failure.
func (r *Repairer) shouldReport(plan *Plan, c *Change, tried bool) bool {
	file := r.stateOf(c)
	if c.done {
		file.repaired = append(file.repaired, r.now())
		file.since, file.failure = time.Time{}, failure{}
		return true
	}
	if c.Err == nil && r.paused(plan, c) {
		c.fail(plan.Config.Env, errPaused)
	}
	// A file that is still changing may be half saved, which is no failure.
	return c.Err != nil && r.isStable(c) && file.record(c.Err, tried, r.now())
}

// watchPaths returns each wanted file, with and without its links resolved. It leaves out the
// folders, where tools write logs all the time.
func (p *Plan) watchPaths() []string {
	var folders []string
	for _, t := range p.targets {
		if t.wanted {
			folders = append(folders, t.path, t.resolved)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
