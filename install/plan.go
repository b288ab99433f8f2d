package install

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/install/edit"
	"reconciler/reconcile"
	"reconciler/reconcile/fileio"
	"reconciler/reconcile/worktree"
	"reconciler/resources/catalogue"
)

// Installer plans and converges for one user. It is not safe for concurrent use.
type Installer struct {
	config    *config.Config
	program   Program
	worktrees *worktree.Resolver
	// unattended is set in the daemon.
	unattended bool
	// answers spares a tool a second question while the ledger does not have the first answer.
	answers map[string]toolVersion
	// outcomes spares the daemon parsing files that have not changed.
	outcomes map[[2]string]outcome
}

// New returns an installer for a config.
func New(cfg *config.Config, program Program) *Installer {
	return &Installer{config: cfg, program: program, worktrees: worktree.NewResolver(cfg.Env), answers: map[string]toolVersion{}}
}

// Plan is the difference between what is installed and what should be.
type Plan struct {
	// Config is the settings, with the request's toggles set.
	Config  *config.Config
	Changes []*Change
	// Err is a failure that belongs to no one change: the ledger's or the lock's.
	Err error
	// Launcher is where the launcher is to point.
	Launcher LauncherTarget
	// Superseded says that the launcher belongs to a newer release, which is left to do the converging.
	Superseded bool
	// Roots has each tool's config folders.
	Roots map[string][]string

	targets  []target // every tool's, whichever the request names
	ledger   *ledger
	newRoots []string
	hung     map[string]bool // the roots that give no answer
	cleared  []target        // in the ledger, though nothing of ours is in them or wanted
	dirty    bool            // the ledger is behind, or a run was killed
}

// planner is a plan in the making.
type planner struct {
	*Installer
	*Plan
	ctx          context.Context
	request      Request
	writes       bool // the plan is going to be applied
	launchesSelf bool
}

// Plan works out what a request would change. It writes nothing.
func (in *Installer) Plan(ctx context.Context, request Request) *Plan {
	return in.plan(ctx, request, false)
}

func (in *Installer) plan(ctx context.Context, request Request, writes bool) *Plan {
	env := in.config.Env
	p := planner{Installer: in, Plan: &Plan{Config: in.config, Roots: map[string][]string{}, hung: map[string]bool{}}, ctx: ctx, request: request, writes: writes}
	if p.ledger, p.Err = loadLedger(env); p.Err != nil || request.Verb != Pass && !p.toggle() {
		return p.Plan
	}
	p.Launcher, p.launchesSelf = in.program.chooseLauncherTarget(env, request.Verb == Install)
	p.Superseded = request.Verb == Pass && catalogue.CompareVersions(p.Launcher.Release, in.program.Release) > 0
	if p.Superseded {
		return p.Plan
	}
	p.dirty = exists(lockPath(env))
	p.targets = p.desired()
	for _, t := range p.targets {
		if !request.covers(t.tool) {
			continue
		}
		if change := p.compare(t); change != nil {
			p.Changes = append(p.Changes, change)
		} else if !t.wanted && p.ledger.index(t) >= 0 {
			p.cleared = append(p.cleared, t)
		}
	}
	return p.Plan
}

// outcome is a target's rule applied to its file.
type outcome struct {
	stamp   fileio.Stamp
	version string
	held    []byte
	result  edit.Result
	err     error
}

// compare returns the change that a target needs, or nil.
func (p *planner) compare(t target) *Change {
	o := p.outcomeOf(t)
	change := &Change{
		Tool: t.tool, Path: t.path, Before: o.held, After: o.result.Content,
		target: t, stamp: o.stamp, memo: o.result.Memo, shifted: o.result.Shifted,
	}
	same := bytes.Equal(change.Before, change.After) && (change.Before == nil) == (change.After == nil)
	switch {
	case o.err != nil && !t.wanted && o.held == nil && p.ledger.index(t) < 0:
		return nil // it cannot be read, and we have no reason to think that we are in it
	case o.err != nil:
		change.After = nil
		change.fail(p.Config.Env, o.err)
	case same && !lacksExecuteBit(t):
		return nil
	default:
		change.fail(p.Config.Env, p.obstacle(t))
	}
	return change
}

func (p *planner) outcomeOf(t target) outcome {
	key, o := [2]string{t.tool, t.resolved}, outcome{stamp: fileio.StampAt(t.path), version: t.version}
	// Where two tools share a file, the second edit starts from the first's result.
	for _, earlier := range slices.Backward(p.Changes) {
		if earlier.target.resolved == t.resolved && earlier.Err == nil {
			o.held = earlier.After
			o.result, o.err = t.converge(o.held, p.ledger.memo(t))
			return o
		}
	}
	if last, ok := p.outcomes[key]; ok && last.stamp == o.stamp && last.version == o.version {
		return last
	}
	if o.held, o.err = fileio.ReadOptional(t.path, t.limit); o.err != nil {
		return o
	}
	o.result, o.err = t.converge(o.held, p.ledger.memo(t))
	if p.outcomes != nil && !t.owned && o.stamp.Settled(time.Now()) {
		p.outcomes[key] = o
	}
	return o
}

func lacksExecuteBit(t target) bool {
	if !t.wanted || t.mode&0o100 == 0 {
		return false
	}
	info, err := os.Stat(t.path)
	return err == nil && info.Mode()&0o100 == 0
}

// obstacle returns why a target must not be written now, if there is a reason.
func (p *planner) obstacle(t target) error {
	first := firstMissing(t.resolved)
	if err := fileio.Writable(first); err != nil {
		return err
	}
	checkout, err := p.worktrees.Find(p.ctx, filepath.Dir(first))
	if operation := checkout.Operation(); err == nil && operation != "" {
		return fmt.Errorf("%w: a %s in %s", errGitBusy, operation, p.Config.Env.Abbreviate(checkout.Path))
	}
	return nil
}

// Failed reports whether anything could not be done, or could not be if the plan were applied.
func (p *Plan) Failed() bool {
	return p.Err != nil || slices.ContainsFunc(p.Changes, func(c *Change) bool { return c.Err != nil })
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

// Diff returns the changes that can be made as a unified diff, safe for a terminal.
func (p *Plan) Diff() string {
	var diff string
	for _, change := range p.Changes {
		if change.Err == nil {
			diff += change.diff(p.Config.Env)
		}
	}
	return diff
}

// Version returns the version that a tool was planned for, or "".
func (p *Plan) Version(tool string) string { return p.ledger.Tools[tool].Version }

// PausedUntil returns when the daemon will next try a change that it has given up on, or zero.
func (p *Plan) PausedUntil(change *Change) time.Time {
	if until := p.ledger.Paused[change.target.resolved]; time.Now().Before(until) {
		return until
	}
	return time.Time{}
}
