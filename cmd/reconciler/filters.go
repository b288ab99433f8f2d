package main

import (
	"context"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// selector holds the flags that select agents. They mean the same in every command.
type selector struct {
	in       *invocation
	flags    *pflag.FlagSet
	criteria app.Criteria
	// query is what the command wants to know about agents. Its filter is set by [selector.open].
	query app.Query
	// acts is [reconcile.Filter.Acts].
	acts bool
}

// addPlaceFilters declares the filters that also apply to what an agent did in the past.
func addPlaceFilters(in *invocation, flags *pflag.FlagSet) *selector {
	s := addCheckoutFilters(in, flags)
	flags.StringSliceVar(&s.criteria.Tools, "tool", nil, "only this `TOOL`")
	return s
}

// addCheckoutFilters declares the filters that also apply to a worktree with no agent.
func addCheckoutFilters(in *invocation, flags *pflag.FlagSet) *selector {
	s := &selector{in: in, flags: flags}
	flags.StringSliceVar(&s.criteria.Repos, "repo", nil, "only this repository: `OWNER/NAME`, NAME or OWNER/*")
	flags.StringArrayVar(&s.criteria.Branches, "branch", nil, "only this `BRANCH`, or those that match a pattern such as fix/*")
	flags.StringArrayVar(&s.criteria.Worktrees, "worktree", nil, "only the worktree that holds `DIR`")
	return s
}

// addFilters declares every filter.
func addFilters(in *invocation, flags *pflag.FlagSet) *selector {
	s := addPlaceFilters(in, flags)
	flags.StringSliceVar(&s.criteria.States, "state", nil, "only agents in this `STATE`: "+app.StateNames(agent.States()))
	flags.IntSliceVar(&s.criteria.PIDs, "pid", nil, "only this `PID` and its descendants")
	flags.StringArrayVar(&s.criteria.NativeIDs, "native-id", nil, "only the agent that its tool calls `ID`")
	return s
}

// addActionFilters is for a command that acts on the agents that it selects.
func addActionFilters(in *invocation, flags *pflag.FlagSet) *selector {
	s := addFilters(in, flags)
	s.acts = true
	return s
}

// addViewFlags is for a command that only looks at agents, and so can cover a fleet.
func addViewFlags(in *invocation, flags *pflag.FlagSet) *selector {
	s := addFilters(in, flags)
	s.query.Terminals = true
	flags.BoolVar(&s.query.Fleet, "fleet", false, "cover every host of the fleet")
	return s
}

// given returns a flag's text, or nil if the flag was not given.
func given(flags *pflag.FlagSet, name string) *string {
	if !flags.Changed(name) {
		return nil
	}
	return new(flags.Lookup(name).Value.String())
}

// open loads the settings and checks the flags, with the words that came as arguments.
func (s *selector) open(ctx context.Context, words []string) (*app.Backend, app.Query, error) {
	backend, err := s.in.backend()
	if err != nil {
		return nil, app.Query{}, err
	}
	q, err := s.check(ctx, backend, words)
	return backend, q, err
}

func (s *selector) check(ctx context.Context, backend *app.Backend, words []string) (q app.Query, err error) {
	q, criteria := s.query, s.criteria
	criteria.Words = words
	// pflag reads an empty value as an empty list, which would select every agent.
	for name, values := range map[string][]string{"state": criteria.States, "tool": criteria.Tools, "repo": criteria.Repos} {
		if s.flags != nil && s.flags.Changed(name) && len(values) == 0 {
			return q, usagef("--%s has an empty value", name)
		}
	}
	if cfg := backend.Config; q.Fleet && cfg.Fleet.URL == "" {
		return q, usagef("--fleet needs a server: set url under [fleet] in %s, or RECONCILER_FLEET_URL", cfg.Env.Abbreviate(cfg.Path))
	}
	q.Filter, err = backend.Filter(ctx, criteria)
	q.Filter.Acts = s.acts
	return q, err
}

// selection is the agents that a command is about, with the means to act on them.
type selection struct {
	app.Selection
	in      *invocation
	backend *app.Backend
	filter  reconcile.Filter
}

// selectAgents makes one pass, and warns of what may be a typo in the filter.
func (s *selector) selectAgents(ctx context.Context, words []string) (selection, error) {
	backend, q, err := s.open(ctx, words)
	if err != nil {
		return selection{}, err
	}
	backend.RefreshElsewhere = s.in.refreshElsewhere
	selected, err := backend.Select(ctx, q)
	s.in.warnOfEach(selected.Warnings)
	return selection{selected, s.in, backend, q.Filter}, err
}

// selectOne finds the agent that a word means, for a command that takes no filter.
func (s *selector) selectOne(ctx context.Context, word string) (selection, agent.Agent, error) {
	selected, err := s.selectAgents(ctx, []string{word})
	if err != nil {
		return selected, agent.Agent{}, err
	}
	rows := selected.Rows()
	if len(rows) == 0 {
		return selected, agent.Agent{}, app.ErrNoMatch
	}
	return selected, rows[0], nil
}

// selectSession is selectOne for a command that also takes any session that a tool has stored.
func (s *selector) selectSession(ctx context.Context, word string) (selection, agent.Agent, error) {
	backend, q, err := s.open(ctx, []string{word})
	if err != nil {
		return selection{}, agent.Agent{}, err
	}
	all := backend.Snapshot(ctx, q)
	a, err := backend.FindSession(ctx, all, word, s.acts)
	return selection{app.Selection{All: all}, s.in, backend, q.Filter}, a, err
}

// do carries out an action on some agents.
func (s selection) do(ctx context.Context, action app.Action, agents ...agent.Agent) error {
	action.Agents = agents
	return s.in.arrive(s.backend.Do(ctx, s.in.caller(s.All), action))
}
