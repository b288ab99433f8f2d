package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func stopCommand() command {
	return command{
		name:    "stop",
		args:    "ID...",
		summary: "End agents and what they started, to resume later",
		about: `It shows the processes and asks, and asks again for an agent that is in a turn. Each gets SIGTERM, and
SIGKILL after 5 s. Terminals, editors and shared servers stay. A draft that was not sent is lost.
A lost session that you stop no longer counts as lost.`,
		examples: `reconciler stop login-bug
reconciler stop --leftovers --yes`,
		setup: setupStop,
	}
}

func setupStop(in *invocation, flags *pflag.FlagSet) runner {
	yes := flags.BoolP("yes", "y", false, "do not ask, even for an agent that is in a turn")
	leftovers := flags.Bool("leftovers", false, "end only what ended agents left running")
	return func(ctx context.Context, words []string) error {
		if len(words) == 0 && !*leftovers {
			return usagef("stop takes one or more ids, or --leftovers")
		}
		backend, q, err := (&selector{in: in, acts: true}).open(ctx, words)
		if err != nil {
			return err
		}
		all := backend.Snapshot(ctx, q)
		ask := func(question string) error { return in.askToStop(question, *yes) }
		if *leftovers {
			return stopLeftovers(ctx, in, backend, all, q.Filter, ask)
		}
		agents, err := backend.SelectWithStored(all, q.Filter)
		if err != nil {
			return err
		}
		plans, err := backend.PlanStop(ctx, agents...)
		if err != nil {
			return err
		}
		if err := cmp.Or(in.print(in.screen().Stopping(plans)), ask("Stop "+table.Count(len(plans), "agent")+"? A draft that was not sent is lost.")); err != nil {
			return err
		}
		var errs []error
		for _, plan := range plans {
			errs = append(errs, stopAgent(ctx, in, backend, plan.Agent, ask))
		}
		return errors.Join(errs...)
	}
}

var errNotStopped = errors.New("you answered no")

func (in *invocation) askToStop(question string, yes bool) error {
	switch {
	case yes:
		return nil
	case !in.hasTerminal():
		return usagef("there is no terminal to ask on, so nothing was stopped; give --yes")
	}
	agreed, err := in.confirm(question, false)
	if !agreed {
		return cmp.Or(err, errNotStopped)
	}
	return nil
}

// stopAgent asks again by the state that the agent is in now, which may be later than the list's.
func stopAgent(ctx context.Context, in *invocation, backend *app.Backend, a agent.Agent, ask func(string) error) error {
	from, action := in.caller(reconcile.Snapshot{}), app.Action{Verb: app.Stop, Agents: []agent.Agent{a}}
	_, err := backend.Do(ctx, from, action)
	if errors.Is(err, app.ErrInTurn) {
		if err := ask(a.Label + " is in the middle of a turn. Stop it anyway?"); err != nil {
			return fmt.Errorf("%s was left running: %w", a.Label, err)
		}
		action.Confirmed = true
		_, err = backend.Do(ctx, from, action)
	}
	if err != nil {
		return err
	}
	return in.print("Stopped " + a.Label + ".\n")
}

func stopLeftovers(ctx context.Context, in *invocation, backend *app.Backend, all reconcile.Snapshot, filter reconcile.Filter, ask func(string) error) error {
	found, err := backend.Processes(all, filter)
	if err != nil {
		return err
	}
	if len(found.Leftovers) == 0 {
		return in.print("No ended agent has left anything running.\n")
	}
	if err := cmp.Or(in.print(in.screen().Processes(nil, nil, found.Ended)), ask("End these?")); err != nil {
		return err
	}
	return backend.StopLeftovers(ctx, in.caller(all), found.Leftovers)
}
