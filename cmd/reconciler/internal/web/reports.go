package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/follow/history"
)

// number reads a query parameter from 1 to limit.
func number(r *http.Request, name string, limit int) (int, error) {
	n, err := strconv.Atoi(r.URL.Query().Get(name))
	if err != nil || n < 1 || n > limit {
		return 0, refusal{http.StatusBadRequest, fmt.Errorf("%s must be a number from 1 to %d", name, limit)}
	}
	return n, nil
}

// history is `history --json` for the last hours, of all agents or of the one with an id.
func (s *Server) history(r *http.Request) (any, error) {
	hours, err := number(r, "hours", 7*24)
	if err != nil {
		return nil, err
	}
	backend, now := s.backend.Load(), agent.Stamp(time.Now())
	report, err := backend.History(r.Context(), backend.Query.Filter.Places(), history.Period{Start: now.Add(-time.Duration(hours) * time.Hour), End: now})
	if id := agent.ID(r.URL.Query().Get("id")); id != "" {
		report.Report = report.Only(func(line history.Timeline) bool { return line.ID == id })
	}
	return view.HistoryOf(report), err
}

// usage is `usage --json` for the last days, once for each of the page's charts.
func (s *Server) usage(r *http.Request) (any, error) {
	days, err := number(r, "days", 366)
	if err != nil {
		return nil, err
	}
	s.reports.Lock()
	defer s.reports.Unlock()
	backend, firstDay := s.backend.Load(), time.Now().AddDate(0, 0, 1-days).Format(time.DateOnly)
	reports := map[string]any{"first_day": firstDay}
	for _, key := range []usagereport.Key{"day", "model", "repo"} {
		if reports[string(key)], err = backend.UsageInChild(r.Context(), backend.Query.Filter, app.NamedPeriod{Since: firstDay}, []usagereport.Key{key}); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

// worktrees is `worktrees --json`.
func (s *Server) worktrees(r *http.Request) (any, error) {
	s.reports.Lock()
	defer s.reports.Unlock()
	backend := s.backend.Load()
	q, err := backend.WorktreeQuery(r.Context(), app.WorktreeScope{Filter: backend.Query.Filter})
	if err != nil {
		return nil, err
	}
	return backend.checkouts.List(r.Context(), q), nil
}

var errNoCheckout = errors.New("the agent is in no git checkout")

// agentChanges is what an agent's checkout has changed, and the collisions that it is in.
type agentChanges struct {
	checkouts.Changes
	Collisions []checkouts.Collision `json:"collisions,omitempty"`
}

func changes(ctx context.Context, t target) (any, error) {
	path := t.agent.Worktree.Path
	if path == "" {
		return nil, errNoCheckout
	}
	activity := t.checkouts.Around(ctx, []agent.Agent{t.agent}, t.all.Agents)
	checkout := activity.At(path)
	if checkout == nil { // the agent has ended
		checkout = t.checkouts.Checkout(ctx, path, t.agent)
	}
	if checkout.Changes == nil {
		return nil, checkout.Err
	}
	return agentChanges{*checkout.Changes, checkouts.Involving(activity.Collisions, path)}, nil
}

// maxDiff is how much of a diff is sent.
const maxDiff = 512 << 10

func diff(ctx context.Context, t target) (any, error) {
	if t.agent.Worktree.Path == "" {
		return nil, errNoCheckout
	}
	text, cut, err := t.checkouts.Diff(ctx, t.agent.Worktree.Path, maxDiff, append([]agent.Agent{t.agent}, t.all.Agents...)...)
	return map[string]any{"diff": control.Visible(text), "cut": cut}, err
}
