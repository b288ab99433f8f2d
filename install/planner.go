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
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
	"reconciler/reconcile/system/worktree"
	"reconciler/resources/catalogue"
)

// Installer plans and converges for one user. It is not safe for concurrent use.
type Installer struct {
	config    *config.Config
	program   Program
	worktrees *worktree.Resolver
	// unattended is set in the daemon.
	unattended bool
	// answers caches each tool's --version until the ledger has stored it.
	answers map[string]toolVersion
	// outcomes caches the edits of unchanged files. It is set only in the daemon.
	outcomes map[[2]string]outcome
}

// New returns an installer for a config.
func New(cfg *config.Config, program Program) *Installer {
	return &Installer{config: cfg, program: program, worktrees: worktree.NewResolver(cfg.Env), answers: map[string]toolVersion{}}
}

// planner builds one plan.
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
	p.ledger, p.Err = loadLedger(env)
	if p.Err != nil || (request.Verb == Install || request.Verb == Uninstall) && !p.toggle() {
		return p.Plan
	}
	if request.Verb == Purge {
		p.Config = allOff(p.Config)
	}
	p.Launcher, p.launchesSelf = in.program.chooseLauncherTarget(env, request.Verb == Install)
	p.Superseded = request.Verb == Pass && catalogue.CompareVersions(p.Launcher.Release, in.program.Release) > 0
	if p.Superseded {
		return p.Plan
	}
	p.dirty = p.dirty || exists(statedir.InstallLock.In(env.StateDir()))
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

// outcome is the result of a target's converge function on its file.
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
		return nil // it cannot be read, and the ledger does not say that we wrote to it
	case o.err != nil:
		change.After = nil
		change.fail(p.Config.Env, o.err)
	case same && !lacksExecuteBit(t):
		return nil
	default:
		change.fail(p.Config.Env, p.checkWritable(t))
	}
	return change
}

func (p *planner) outcomeOf(t target) outcome {
	key := [2]string{t.tool, t.resolved}
	o := outcome{stamp: fileio.StampAt(t.path), version: t.version}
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
	o.held, o.err = fileio.ReadOptional(t.path, t.limit)
	if o.err != nil {
		return o
	}
	o.result, o.err = t.converge(o.held, p.ledger.memo(t))
	if p.outcomes != nil && !t.owned && o.stamp.Reliable(time.Now()) {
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

// checkWritable returns why a target must not be written now, if there is a reason.
func (p *planner) checkWritable(t target) error {
	first := append(missingFolders(filepath.Dir(t.resolved)), t.resolved)[0] // the first thing to be written
	if err := fileio.Writable(first); err != nil {
		return err
	}
	checkout, err := p.worktrees.Find(p.ctx, filepath.Dir(first))
	if operation := checkout.Operation(); err == nil && operation != "" {
		return fmt.Errorf("%w: a %s in %s", errGitBusy, operation, p.Config.Env.Abbreviate(checkout.Path))
	}
	return nil
}
