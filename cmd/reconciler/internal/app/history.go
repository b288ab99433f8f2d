package app

import (
	"cmp"
	"context"
	"time"

	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/follow/history"
)

// History is `history --json`, with what a view says beside it.
type History struct {
	history.Report
	// Warnings are about the filter and the names.
	Warnings []string `json:"-"`
	// Failure says why the daemon's latest history is missing, if it is.
	Failure string `json:"-"`
	// Notes say why nothing is being recorded, or what was left out.
	Notes []string `json:"notes,omitempty"`
}

// HistoryPeriod reads the flags of `history`, as [ParsePeriod] does. The period ends now at the latest,
// and without since it is 24 hours long.
func HistoryPeriod(since, until *string, now time.Time) (history.Period, error) {
	period, err := ParsePeriod(since, until, now)
	if period.End.IsZero() || period.End.After(now) {
		period.End = now
	}
	if since == nil {
		period.Start = period.End.Add(-24 * time.Hour)
	}
	return history.Period{Start: agent.Stamp(period.Start), End: agent.Stamp(period.End)}, err
}

// History adds up the journal for a period. The filter applies to each agent as it last was in it.
func (b *Backend) History(ctx context.Context, filter reconcile.Filter, period history.Period) (History, error) {
	if len(filter.PIDs) > 0 {
		return History{}, invalidf("--pid: the journal keeps no process ids")
	}
	env, now := b.Config.Env, agent.Stamp(time.Now())
	beat, daemon := heartbeat.Last(env), heartbeat.Find(env)
	recording := daemon.Recording(now)
	if recording {
		beat.LastPass = now // the heartbeat may be some seconds old
	}
	whole, err := history.Open(env.StateDir()).Report(period, beat.Recorded())
	if err != nil {
		return History{}, err
	}
	stored, _ := b.sessions.All() // the list reports a failure
	whole = whole.Joined(sessions.Renames(stored))
	result := History{Failure: daemon.Failure(now)}
	// The journal has a name only from the agent's next change of state.
	names, err := b.inbox.Names()
	if err != nil {
		result.Warnings = append(result.Warnings, err.Error())
	}
	all := reconcile.Snapshot{Agents: make([]agent.Agent, len(whole.Agents))}
	for i := range whole.Agents {
		line := &whole.Agents[i]
		line.Name = cmp.Or(names[line.ID], line.Name)
		all.Agents[i] = line.Last()
	}
	words := reconcile.Filter{IDs: filter.IDs}
	known := b.LabelPast(ctx, b.Snapshot(ctx, Query{Filter: words}).Rows(), all.Agents)
	for i := range whole.Agents {
		whole.Agents[i].Label = all.Agents[i].Label
	}
	if err := words.CheckNames(known); err != nil {
		return History{}, ExplainSelection(err)
	}
	result.Warnings = append(result.Warnings, b.Typos(filter, all)...)
	filter.IDs = nil
	named, admitted := idsOf(words.Select(known)), idsOf(filter.Select(all.Agents))
	result.Report = whole.Only(func(line history.Timeline) bool { return named[line.ID] && admitted[line.ID] })
	if !recording && result.Failure == "" || !b.Config.History.Enabled {
		result.Notes = append(result.Notes, b.whyNotRecording(daemon))
	}
	return result, nil
}

func (b *Backend) whyNotRecording(daemon heartbeat.Daemon) string {
	switch {
	case !b.Config.History.Enabled:
		return "History is turned off in the config."
	case !daemon.Running:
		return "No daemon is recording; `reconciler service install` starts one."
	case daemon.Heartbeat == nil:
		return "The daemon has just started, and has recorded nothing yet."
	}
	return "The daemon runs with a config that turns history off."
}

// Transitions returns the journal's transitions from a time on.
func (b *Backend) Transitions(since time.Time) ([]agent.Transition, error) {
	return history.Open(b.Config.Env.StateDir()).Transitions(since)
}
