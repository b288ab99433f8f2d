package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/await"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func waitCommand() command {
	return command{
		name:    "wait",
		args:    "[ID...]",
		summary: "Wait until agents are idle, have finished or need input",
		about: `Returns when all the selected agents are in one of the states, and prints them. "finished" means that a
turn or a run has ended, so a fresh prompt does not count. The agent that calls is never waited for.
Exits 0 when reached, 3 if nothing matches or an agent ends in another state, and 124 on a timeout.
With --check it exits 4 unless the last turn of every agent completed.`,
		examples: `reconciler wait 949c7c62
reconciler wait --repo acme/app --count 5 --for finished --check --timeout 30m
reconciler wait --any --next --for needs_input --json`,
		setup: setupWait,
	}
}

func setupWait(in *invocation, flags *pflag.FlagSet) runner {
	var request await.Request
	words := flags.StringSlice("for", nil, "wait for this `GOAL`: "+await.Words().String()+" (default idle,done,needs_input,gone)")
	flags.BoolVar(&request.Any, "any", false, "return when one agent is there, and print only those that are")
	flags.BoolVar(&request.Next, "next", false, "wait for a fresh transition, even if an agent is there already")
	flags.IntVar(&request.Count, "count", 0, "first wait until `N` agents have matched")
	check := flags.Bool("check", false, "exit 4 unless every selected agent completed")
	timeout := durationFlag(flags, "timeout", 0, "give up after this `DURATION`, such as 90s, 10m or 1d")
	asJSON := flags.Bool("json", false, "print JSON")
	selector := addViewFlags(in, flags)
	return func(ctx context.Context, ids []string) (err error) {
		if request.Goal, err = await.ParseGoal(*words); err != nil {
			return usagef("--for: %w", err)
		}
		if flags.Changed("for") && len(*words) == 0 {
			return usagef("--for has an empty value")
		}
		if request.Count < 0 || *timeout < 0 {
			return usagef("--count and --timeout cannot be negative")
		}
		backend, q, err := selector.open(ctx, ids)
		if err != nil {
			return err
		}
		request.Filter, request.Caller, request.Exited = q.Filter, await.FindCaller(in.env), *check
		request.Failing = func(failure reconcile.SourceError) {
			in.warn(failure.Source + " is failing, so agents may be missing: " + failure.Error)
		}
		if *timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, *timeout)
			defer cancel()
		}
		result, err := await.Until(backend.Updates(ctx, q), request)
		if err != nil {
			return app.ExplainSelection(err)
		}
		if len(result.Agents) == 0 {
			in.warnOfEach(backend.Typos(q.Filter, result.Last))
		}
		return cmp.Or(printWaited(in, result, *asJSON), waitExit(result, *check))
	}
}

func printWaited(in *invocation, result await.Result, asJSON bool) error {
	if asJSON {
		return in.printJSON(struct {
			Version    int                     `json:"version"`
			Host       string                  `json:"host,omitempty"`
			ObservedAt time.Time               `json:"observed_at,omitzero"`
			Outcome    await.Outcome           `json:"outcome"`
			Agents     []agent.Agent           `json:"agents"`
			Dropped    int                     `json:"dropped"`
			Errors     []reconcile.SourceError `json:"errors"`
			Hosts      []reconcile.Host        `json:"hosts,omitempty"`
		}{
			1, result.Last.Host, result.Last.ObservedAt, result.Outcome, result.Agents,
			result.Last.Dropped, append([]reconcile.SourceError{}, result.Last.Errors...), result.Last.Hosts,
		})
	}
	if len(result.Agents) == 0 {
		return nil
	}
	return in.print(in.screen().Agents(result.Agents, time.Now(), false))
}

func waitExit(result await.Result, check bool) error {
	decided := result.Outcome == await.Reached || result.Outcome == await.Ended
	if incomplete := await.Incomplete(result.Agents); check && decided && incomplete != "" {
		return exitError{4, errors.New(incomplete)}
	}
	switch result.Outcome {
	case await.Reached:
		return nil
	case await.TimedOut:
		return exitError{124, errors.New(result.Reason)} // as timeout(1) does
	default:
		return exitError{3, errors.New(result.Reason)}
	}
}
