package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/usagereport"
	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/subprocess"
)

// UsageRequest is a query for usage as a user gave it, before it is checked.
type UsageRequest struct {
	Filter reconcile.Filter
	By     []string
	// Since and Until are as the flags take them, and nil if they were not given.
	Since, Until *string
	// Progress is as for [usage.Index.Update].
	Progress func(done, total int64)
}

// A Grouping is a way of grouping usage that watch and the page offer.
type Grouping struct {
	Name  string            `json:"name"`
	Title string            `json:"title"`
	By    []usagereport.Key `json:"-"`
}

// Groupings lists one for each key of --by, the most used first.
func Groupings() []Grouping {
	by := func(title string, keys ...usagereport.Key) Grouping { return Grouping{string(keys[0]), title, keys} }
	return []Grouping{
		by("Branch", usagereport.Branch, usagereport.Repo), // each repository has its own main
		by("Session", usagereport.Session),
		by("Model", usagereport.Model),
		by("Repository", usagereport.Repo),
		by("Tool", usagereport.Tool),
		by("Day", usagereport.Day),
		by("Week", usagereport.Week),
		by("Month", usagereport.Month),
	}
}

// Usage brings the index up to date, and makes a report.
func (b *Backend) Usage(ctx context.Context, request UsageRequest, now time.Time) (*usagereport.Report, error) {
	q, err := b.usageQuery(request, now)
	if err != nil {
		return nil, err
	}
	if words := request.Filter.IDs; len(words) > 0 || slices.Contains(q.By, usagereport.Session) {
		q.Agents = func(sessions []usage.Scope) (map[usagereport.SessionKey]agent.Agent, error) {
			return b.agentsOf(ctx, sessions, words)
		}
	}
	if slices.Contains(q.By, usagereport.Branch) || len(q.Filter.Branches) > 0 {
		q.Branches = b.worktreeBranches()
	}
	report, err := usagereport.Load(ctx, b.Config, usage.Open, q)
	if err != nil {
		return nil, err
	}
	for _, pattern := range q.Filter.Repos {
		if hint := SuggestRepo(pattern, report.Repos); hint != "" {
			report.Warnings = append(report.Warnings, fmt.Sprintf("--repo: no usage is on record for %q%s", pattern, hint))
		}
	}
	return report, nil
}

func (b *Backend) usageQuery(request UsageRequest, now time.Time) (q usagereport.Query, err error) {
	q = usagereport.Query{Zone: now.Location(), Filter: request.Filter.Places(), Progress: request.Progress}
	counted := observers.UsageFormats(b.Config).Counted()
	for _, tool := range q.Filter.Tools {
		if !slices.Contains(counted, tool) {
			return q, invalidf("--tool: no usage can be read for %q, only for %s", tool, strings.Join(counted, ", "))
		}
	}
	if len(request.By) == 0 {
		return q, invalidf("--by has an empty value")
	}
	for _, name := range request.By {
		key := usagereport.Key(strings.TrimSpace(name))
		if !slices.Contains(usagereport.Keys(), key) {
			return q, invalidf("--by: %q is not one of %s", name, usagereport.KeyNames())
		}
		if !slices.Contains(q.By, key) {
			q.By = append(q.By, key)
		}
	}
	period, err := ParsePeriod(request.Since, request.Until, now)
	q.Since, q.Until = period.Start, period.End
	if request.Since == nil && request.Until == nil {
		q.Since = usagereport.DefaultSince(now)
	}
	return q, err
}

// worktreeBranches returns the branch of each recorded session that ran in a linked worktree. The record has only the
// last branch, and a main checkout changes its branch too often for that to stand for a whole session.
func (b *Backend) worktreeBranches() map[usagereport.SessionKey]string {
	stored, _ := b.sessions.All() // the list reports a failure
	branches := map[usagereport.SessionKey]string{}
	for _, s := range stored {
		if s.NativeID != "" && s.Worktree.Path != s.Worktree.RepoDir {
			branches[usagereport.SessionKey{Tool: s.Tool, ID: s.NativeID}] = s.Worktree.Branch
		}
	}
	return branches
}

// agentsOf returns the agent of each session that the words select. One that is not listed now has ended.
func (b *Backend) agentsOf(ctx context.Context, sessions []usage.Scope, words []string) (map[usagereport.SessionKey]agent.Agent, error) {
	listed := b.Snapshot(ctx, Query{Terminals: len(words) > 0}).Rows()
	names, _ := b.inbox.Names() // without them, labels are branches and folders
	recorded := b.recordedRows(listed)
	checkout := usagereport.Checkouts(ctx, b.Config)
	agents := make([]agent.Agent, len(sessions))
	for i, s := range sessions {
		id := agent.NewID(s.Tool, s.Session)
		at := slices.IndexFunc(listed, func(a agent.Agent) bool { return a.ID == id || a.Tool == s.Tool && a.KnownAs(s.Session) })
		if at >= 0 {
			agents[i] = listed[at]
			continue
		}
		past := recorded[id]
		name := cmp.Or(names[id], names[past.ID], past.Name)
		agents[i] = agent.Agent{
			ID: cmp.Or(past.ID, id), Tool: s.Tool, Status: agent.Status{State: agent.Gone}, Details: agent.Details{Name: name, Dir: s.Dir},
			Worktree: agent.Worktree{Path: checkout(s.Dir), Branch: cmp.Or(s.Branch, past.Worktree.Branch)},
		}
	}
	filter, all := reconcile.Filter{IDs: words}, b.LabelPast(ctx, listed, agents)
	if err := cmp.Or(filter.CheckNames(all), filter.CheckAmbiguity(all)); err != nil {
		return nil, ExplainSelection(err)
	}
	selected := idsOf(filter.Select(all))
	found := map[usagereport.SessionKey]agent.Agent{}
	for i, s := range sessions {
		if selected[agents[i].ID] {
			found[usagereport.SessionKey{Tool: s.Tool, ID: s.Session}] = agents[i]
		}
	}
	return found, nil
}

// UpdateUsage only brings the index up to date. It returns the files that could not be read.
func (b *Backend) UpdateUsage(ctx context.Context, progress func(done, total int64)) ([]reconcile.SourceError, error) {
	index, err := usage.Open(ctx, usage.IndexPath(b.Config.Env))
	if err != nil {
		return nil, err
	}
	defer index.Close()
	return index.Update(ctx, b.Config, observers.UsageFormats(b.Config), progress)
}

// UsageInChild runs `usage --json`. In a process that stays, the database would keep its memory for good.
func (b *Backend) UsageInChild(ctx context.Context, filter reconcile.Filter, period NamedPeriod, by []usagereport.Key) (*usagereport.Report, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	args := append([]string{self, "usage", "--json", "--by", usagereport.Flag(by)}, period.Flags()...)
	if _, err := os.Stat(b.Config.Path); err == nil {
		args = append(args, "--config", b.Config.Path)
	}
	args = append(args, PlaceFlags(filter)...)
	output, err := subprocess.Command{Argv: args, Name: "usage"}.Output(ctx)
	if err != nil {
		return nil, err
	}
	report := new(usagereport.Report)
	return report, json.Unmarshal([]byte(output), report)
}

// PlaceFlags returns the arguments that give a report a filter's tools, repositories, branches and worktrees.
func PlaceFlags(filter reconcile.Filter) (args []string) {
	add := func(flag string, values []string) {
		for _, value := range values {
			args = append(args, flag+"="+value)
		}
	}
	add("--tool", filter.Tools)
	add("--repo", filter.Repos)
	add("--branch", filter.Branches)
	add("--worktree", filter.Worktrees)
	return args
}
