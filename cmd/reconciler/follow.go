package main

import (
	"context"
	"iter"
	"reflect"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"reconciler/config"
	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/enrich/inbox"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/follow/fleet"
	"reconciler/reconcile/system/terminal"
	"reconciler/reconcile/system/worktree"
	"reconciler/reconcile/wake"
)

// followFlags are the flags of every command that only looks at agents.
type followFlags struct {
	in      *invocation
	filters *filterFlags
	fleet   bool
	// unlabelled spares a command that shows no terminals the cost of asking tmux.
	unlabelled bool
	// withUsage makes each pass read the agents' transcripts, for their usage, tasks and quotas.
	withUsage bool

	// mu guards the pass, which the calls of an MCP server share while the config is unchanged.
	mu    sync.Mutex
	cfg   *config.Config
	pass  *reconcile.Pass
	meter *usage.Meter
	inbox *inbox.Inbox
}

func addFollowFlags(in *invocation, flags *pflag.FlagSet) *followFlags {
	f := &followFlags{in: in, filters: addFilterFlags(flags)}
	flags.BoolVar(&f.fleet, "fleet", false, "cover every host of the fleet")
	return f
}

// follower looks at agents, once or in a loop. It changes nothing and needs no daemon.
type follower struct {
	cfg       *config.Config
	filter    reconcile.Filter
	worktrees *worktree.Resolver
	inbox     *inbox.Inbox
	// warn writes a line to standard error.
	warn func(string)
	pass passFunc
	// updates runs the loop until the context ends. The filter is the caller's to apply: an agent that
	// stops matching it, as with --state, has not ended.
	updates func(context.Context) iter.Seq[reconcile.Update]
}

// follower loads the settings and checks the flags, with the id prefixes that came as arguments.
func (f *followFlags) follower(ctx context.Context, ids []string) (*follower, error) {
	cfg, err := f.in.config()
	if err != nil {
		return nil, err
	}
	return f.followerFor(ctx, cfg, ids)
}

func (f *followFlags) followerFor(ctx context.Context, cfg *config.Config, ids []string) (*follower, error) {
	pass, meter := f.passFor(cfg)
	filter, err := f.filters.filter(ctx, pass.Worktrees, ids)
	if err != nil {
		return nil, err
	}
	follower := &follower{cfg: cfg, filter: filter, worktrees: pass.Worktrees, inbox: f.inbox, warn: f.in.warn}
	follower.pass = metered(meter, usageTimeoutOnce, f.labelled(pass.RunUncached))
	follower.updates = func(ctx context.Context) iter.Seq[reconcile.Update] {
		run := metered(meter, usageTimeoutLoop, f.labelled(pass.Run))
		return wake.Updates(ctx, &reconcile.Loop{Pass: run, Interval: time.Duration(cfg.Interval)}, nil)
	}
	if f.fleet {
		if cfg.Fleet.URL == "" {
			return nil, usagef("--fleet needs a server: set url under [fleet] in %s, or RECONCILER_FLEET_URL", cfg.Env.Abbreviate(cfg.Path))
		}
		follower.pass, follower.updates = fleet.Pass(cfg, follower.pass), fleet.Updates(cfg, follower.updates)
	}
	return follower, nil
}

// labelled adds the step that names each agent's terminal to a pass.
func (f *followFlags) labelled(pass passFunc) passFunc {
	if f.unlabelled {
		return pass
	}
	labeller := &terminal.Labeller{Env: f.in.env}
	return func(ctx context.Context, now time.Time) reconcile.Snapshot {
		snapshot := pass(ctx, now)
		labeller.Label(ctx, snapshot.Agents)
		return snapshot
	}
}

// passFor keeps the pass, since it knows which sources hang and what they last reported, and the
// meter, since it knows how far it has read. The meter is nil without withUsage.
func (f *followFlags) passFor(cfg *config.Config) (*reconcile.Pass, *usage.Meter) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !reflect.DeepEqual(cfg, f.cfg) {
		if f.inbox == nil {
			f.inbox = inbox.Open(cfg.Env.StateDir())
		}
		pass := newPassWith(cfg, f.inbox)
		if f.pass != nil {
			pass.Inherit(f.pass)
		}
		f.cfg, f.pass = cfg, pass
		if f.withUsage {
			f.meter = usage.NewMeter(cfg, observers.UsageFormats(cfg))
		}
	}
	return f.pass, f.meter
}

// snapshot makes one pass, and keeps the agents that the filter selects. found counts them all.
func (f *follower) snapshot(ctx context.Context) (snapshot reconcile.Snapshot, found int, err error) {
	all := f.pass(ctx, time.Now())
	snapshot, err = f.narrow(all)
	return snapshot, len(all.Agents) + len(all.Ended), err
}

// narrow keeps the agents that the filter selects, and warns of what may be a typo in it.
func (f *follower) narrow(all reconcile.Snapshot) (reconcile.Snapshot, error) {
	snapshot, err := f.filter.Narrow(all)
	if err != nil {
		return snapshot, badSelection(err)
	}
	f.warnOfTypos(all)
	return snapshot, nil
}
