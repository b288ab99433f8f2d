package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/act/launch"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/proctree"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/process"
	"reconciler/resources/catalogue"
)

// ErrInTurn means that Stop needs [Action.Confirmed].
var ErrInTurn = errors.New("it is in the middle of a turn")

// Stopping is what a stop of one agent would end.
type Stopping struct {
	Agent     agent.Agent
	Processes []proctree.Process
	// InTurn means that it would cut a turn off.
	InTurn bool
}

// InTurn reports whether stopping an agent would cut a turn off.
func InTurn(a *agent.Agent) bool {
	return a.State == agent.Working || a.NeedsPerson() && (a.SessionID() != "" || a.WaitingFor == agent.Permission)
}

// PlanStop reads afresh what a stop of each agent would end. Of one that has ended, that is its leftovers.
func (b *Backend) PlanStop(ctx context.Context, agents ...agent.Agent) ([]Stopping, error) {
	all := b.Snapshot(ctx, Query{})
	tree, err := b.processTree(all)
	if err != nil {
		return nil, err
	}
	tree.Measure(0)
	plans := make([]Stopping, len(agents))
	for i, asked := range agents {
		plans[i], err = b.planStop(asked, all, tree)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", cmp.Or(asked.Label, asked.ID.Short()), err)
		}
	}
	return plans, nil
}

func (b *Backend) planStop(asked agent.Agent, all reconcile.Snapshot, tree *proctree.Tree) (Stopping, error) {
	if asked.Source == agent.Fleet.Name {
		return Stopping{}, errors.New("it is on another host, and the fleet is read-only")
	}
	i := slices.IndexFunc(all.Agents, func(a agent.Agent) bool { return a.ID == asked.ID || asked.ProcessOnly && asked.ContinuesAs(a) })
	if i < 0 && asked.State != agent.Gone && all.SourceFailed() {
		return Stopping{}, errors.New("it cannot be seen now; `reconciler doctor` says why")
	}
	if i < 0 {
		asked.Status = agent.Status{State: agent.Gone}
		return Stopping{Agent: asked, Processes: slices.DeleteFunc(tree.Leftovers(), func(p proctree.Process) bool { return p.Agent != asked.ID })}, nil
	}
	a := all.Agents[i]
	if err := b.checkStoppable(&a, tree.Of(a.ID)); err != nil {
		return Stopping{}, err
	}
	return Stopping{a, withNested(tree, a.ID), InTurn(&a)}, nil
}

func (b *Backend) checkStoppable(a *agent.Agent, group *proctree.Group) error {
	tool := catalogue.Lookup(a.Tool)
	switch {
	case group == nil:
		return fmt.Errorf("it is a subagent of %s, and has no process of its own", a.Parent.Short())
	case group.Root.PID == 0 && InTurn(a) && tool != nil && (b.Control.Tools[a.Tool].Channel != nil || len(tool.Session.Interrupt) > 0):
		return nil // its server ends the turn
	case group.Root.PID == 0:
		return errors.New("it has no process of its own to end")
	case (a.Terminal.Guessed || a.PairedByFolder) && !b.wasOpenedIn(a):
		return errors.New("only its folder ties it to a terminal, which could be another session's; quit it there")
	}
	return nil
}

// wasOpenedIn reports whether a row's process was started for that very session.
func (b *Backend) wasOpenedIn(a *agent.Agent) bool {
	tool, table := catalogue.Lookup(a.Tool), process.NewTable()
	if tool == nil || a.SessionID() == "" {
		return false
	}
	stored, _ := b.sessions.All()
	return sessions.IDInArgs(tool, table.Args(a.PID)) == a.SessionID() || slices.ContainsFunc(stored, func(s *sessions.Session) bool {
		return s.Run.Opened == a.SessionID() && isUnder(table, a.PID, s.Run.Launcher)
	})
}

// isUnder reports whether a process descends from another.
func isUnder(table *process.Table, pid int, ancestor agent.Process) bool {
	for info := range table.Lineage(pid) {
		if info.PID == ancestor.PID && info.Start == ancestor.Start {
			return true
		}
	}
	return false
}

func withNested(tree *proctree.Tree, id agent.ID) []proctree.Process {
	processes := slices.Clone(tree.Of(id).Processes)
	for _, g := range tree.Agents {
		if g.Within == id {
			processes = append(processes, withNested(tree, g.ID)...)
		}
	}
	return processes
}

func (b *Backend) stop(ctx context.Context, from Caller, action Action) error {
	if err := b.checkAllowed(from); err != nil {
		return err
	}
	var errs []error
	for _, asked := range action.Agents {
		plans, err := b.PlanStop(ctx, asked)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		plan := plans[0]
		err = ErrInTurn
		if action.Confirmed || !plan.InTurn {
			err = b.journalled(from, plan.Agent, Stop, func() error { return b.stopOne(context.WithoutCancel(ctx), from, plan) })
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", plan.Agent.Label, err))
		}
	}
	return errors.Join(errs...)
}

func (b *Backend) stopOne(ctx context.Context, from Caller, plan Stopping) error {
	a := plan.Agent
	// Recorded first, so that it is neither lost nor said to have died, whatever happens next.
	markStopped := func(s *sessions.Session) {
		s.End, s.EndedAt, s.Limit = sessions.Stopped, agent.Stamp(time.Now()), sessions.Limit{}
	}
	recorded, err := b.Recorder().Record(ctx, []sessions.Sighting{{Agent: a, At: time.Now()}}, markStopped)
	if err == nil && recorded[0] == nil {
		table := process.NewTable()
		err = b.sessions.Edit(func(s *sessions.Session) bool {
			return (s.ID == a.ID || s.Is(&a)) && s.EndNow(table, []agent.Agent{a}, time.Now()) == sessions.Lost
		}, markStopped)
	}
	if err != nil {
		return fmt.Errorf("it was left running, because it could not be recorded for a resume: %w", err)
	}
	// The caller may be one of the agent's own commands, or share its terminal.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	if plan.InTurn && b.Control.Tools[a.Tool].Channel != nil {
		b.interruptInServer(ctx, from, a)
	}
	if err := proctree.End(plan.Processes); err != nil || a.State == agent.Gone {
		return errors.Join(err, b.inbox.MarkSeen(a))
	}
	return b.finishStop(ctx, a, recorded[0])
}

// interruptInServer needs no [control], since it installs nothing and the owner has asked for the end.
func (b *Backend) interruptInServer(ctx context.Context, from Caller, a agent.Agent) {
	cfg := *b.Config
	cfg.Control.Enabled = true
	controller := control.Controller{Config: &cfg, Tools: b.Control.Tools}
	_ = controller.Interrupt(ctx, control.Caller{Interface: from.Interface}, a) // finishStop sees a turn that goes on
}

// finishStop ends a turn that a shared server carries on with, and what the agent started as it exited.
func (b *Backend) finishStop(ctx context.Context, a agent.Agent, recorded *sessions.Session) error {
	var all reconcile.Snapshot
	goesOn := func() bool {
		all = b.Snapshot(ctx, Query{})
		return slices.ContainsFunc(all.Agents, func(other agent.Agent) bool {
			return other.Tool == a.Tool && other.KnownAs(a.SessionID()) && other.Terminal.TTY == "" && InTurn(&other)
		})
	}
	if goesOn() {
		if tool := catalogue.Lookup(a.Tool); tool != nil {
			_ = launch.Interrupt(ctx, b.Config, tool, a.SessionID(), recorded) // the list shows whether it worked
		}
		for deadline := time.Now().Add(5 * time.Second); goesOn(); time.Sleep(100 * time.Millisecond) {
			if time.Now().After(deadline) {
				return errors.New("its terminal has ended, but its turn goes on in its tool's shared server")
			}
		}
	}
	if recorded != nil { // its window closes with its launcher, and a resume wants that window's place
		proctree.AwaitExit(time.Second, process.Info{PID: recorded.Run.Launcher.PID, Start: recorded.Run.Launcher.Start})
	}
	tree, err := b.processTree(all)
	if err != nil {
		return err
	}
	return proctree.End(slices.DeleteFunc(tree.Leftovers(), func(p proctree.Process) bool { return p.Agent != a.ID }))
}

// StopLeftovers ends the leftovers that were shown, if they still are leftovers.
func (b *Backend) StopLeftovers(ctx context.Context, from Caller, shown []proctree.Process) error {
	if err := b.checkAllowed(from); err != nil {
		return err
	}
	tree, err := b.processTree(b.Snapshot(ctx, Query{}))
	if err != nil {
		return err
	}
	var errs []error
	for _, g := range tree.Ended {
		processes := slices.DeleteFunc(g.Processes, func(p proctree.Process) bool {
			return !slices.ContainsFunc(shown, func(s proctree.Process) bool { return s.PID == p.PID && s.Info.Start == p.Info.Start })
		})
		if len(processes) > 0 {
			errs = append(errs, b.journalled(from, agent.Agent{ID: g.ID, Tool: g.Tool}, Stop, func() error { return proctree.End(processes) }))
		}
	}
	return errors.Join(errs...)
}
