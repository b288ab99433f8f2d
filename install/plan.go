package install

import (
	"slices"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
)

// Plan is the difference between what is installed and what should be. It is data: a planner
// makes it, and an applier carries it out.
type Plan struct {
	// Config is the settings, with the request's toggles set.
	Config  *config.Config
	Changes []*Change
	// Err is a failure that is not about one change: the ledger's or the lock's.
	Err error
	// Launcher is where the launcher is to point.
	Launcher LauncherTarget
	// Superseded says that the launcher belongs to a newer release, so this program changes nothing.
	Superseded bool
	// Roots has each tool's config folders.
	Roots map[string][]string

	targets  []target // of every tool, not only those that the request names
	ledger   *ledger
	newRoots []string
	hung     map[string]bool // the roots whose file system does not respond
	cleared  []target        // still in the ledger, but unwanted and holding nothing of ours
	dirty    bool            // the ledger is out of date, or a run was killed
}

// Failed reports whether anything could not be done, or could not be if the plan were applied.
func (p *Plan) Failed() bool {
	return p.Err != nil || slices.ContainsFunc(p.Changes, (*Change).failed)
}

// Actions returns the changes in the form of `once --json`.
func (p *Plan) Actions() []reconcile.Action {
	actions := []reconcile.Action{}
	for _, change := range p.Changes {
		actions = append(actions, change.action())
	}
	if p.Err != nil {
		actions = append(actions, reconcile.Action{Tool: "ledger", Path: p.ledger.path, Action: Update, Error: p.Err.Error()})
	}
	return actions
}

// Diff returns the changes that can be made as a unified diff, safe for a terminal and for a log:
// it has no word of the user's. A file that is ours as a whole gets one line, unless full is set.
func (p *Plan) Diff(full bool) string {
	var diff, ours string
	for _, change := range p.Changes {
		switch {
		case change.Err != nil:
		case change.Owned() && !full:
			ours += change.summary(p.Config.Env)
		default:
			diff += change.diff(p.Config.Env)
		}
	}
	if diff != "" && ours != "" {
		diff += "\n"
	}
	return diff + ours
}

// Version returns the version that a tool was planned for, or "".
func (p *Plan) Version(tool string) string { return p.ledger.Tools[tool].Version }

// PausedUntil returns when the daemon will next try a change that it has paused, or zero.
func (p *Plan) PausedUntil(change *Change) time.Time {
	if until := p.ledger.Paused[change.target.resolved]; time.Now().Before(until) {
		return until
	}
	return time.Time{}
}

// hasWork reports whether applying the plan could change anything.
func (p *Plan) hasWork() bool {
	return p.Err == nil && (p.needsCleanup() || slices.ContainsFunc(p.Changes, func(c *Change) bool { return !c.failed() || c.isRecentlyWritten() }))
}

func (p *Plan) needsCleanup() bool { return p.dirty || len(p.newRoots)+len(p.cleared) > 0 }

// aborted returns the plan with err set, and without the changes that were not attempted.
func (p *Plan) aborted(err error) *Plan {
	aborted := *p
	aborted.Err = err
	aborted.Changes = slices.DeleteFunc(slices.Clone(p.Changes), func(c *Change) bool { return !c.failed() && !c.done })
	return &aborted
}
