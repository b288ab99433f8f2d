package usagereport

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
	"reconciler/resources/prices"
)

// A Key is something to group by.
type Key string

// The keys.
const (
	Day     Key = "day"
	Week    Key = "week" // named by its Monday
	Month   Key = "month"
	Tool    Key = "tool"
	Model   Key = "model"
	Repo    Key = "repo"
	Branch  Key = "branch"
	Session Key = "session"
)

// Keys lists them all.
func Keys() []Key { return []Key{Day, Week, Month, Tool, Model, Repo, Branch, Session} }

// KeyNames lists them for a message.
func KeyNames() string { return strings.ReplaceAll(Flag(Keys()), ",", ", ") }

// Flag returns keys as --by takes them.
func Flag(keys []Key) string {
	var names []string
	for _, key := range keys {
		names = append(names, string(key))
	}
	return strings.Join(names, ",")
}

// IsPeriod reports whether the key is a length of time.
func (k Key) IsPeriod() bool { return k == Day || k == Week || k == Month }

// A Group has a value for each key of the query. It is "" where the agent records none.
type Group struct {
	Day     string `json:"day,omitempty"`
	Week    string `json:"week,omitempty"`
	Month   string `json:"month,omitempty"`
	Tool    string `json:"tool,omitempty"`
	Model   string `json:"model,omitempty"`
	Repo    string `json:"repo,omitempty"`
	Branch  string `json:"branch,omitempty"`
	Session string `json:"session,omitempty"`

	// ID and Label come with Session. They are those of its agent in the list.
	ID    agent.ID `json:"id,omitempty"`
	Label string   `json:"label,omitempty"`
}

// Value returns the group's value for a key.
func (g Group) Value(key Key) string { return *g.field(key) }

func (g *Group) field(key Key) *string {
	return [...]*string{&g.Day, &g.Week, &g.Month, &g.Tool, &g.Model, &g.Repo, &g.Branch, &g.Session}[slices.Index(Keys(), key)]
}

// only returns the group without its values for other keys.
func (g Group) only(keys []Key) (kept Group) {
	for _, key := range keys {
		*kept.field(key) = g.Value(key)
		if key == Session {
			kept.ID, kept.Label = g.ID, g.Label
		}
	}
	return kept
}

// A grouper adds up responses. It works out once for each scope what does not depend on the time.
type grouper struct {
	query    Query
	byTime   bool
	allow    reconcile.Allow
	prices   *prices.Table
	scopes   map[*usage.Scope]*scopeInfo // nil for one that the query leaves out
	series   map[Group]series
	agents   map[SessionKey]agent.Agent // nil unless the query asks for them
	checkout func(dir string) string
	unpriced map[string]bool
	unread   map[string]string // from a log to its tool
	repos    map[string]bool   // of every scope that [allow] admits
}

// A series has a group's totals for each local day since 1970, or all under 0 if time is no key.
type series map[int64]*usage.Totals

type scopeInfo struct {
	series series
	price  *prices.Tariff
}

func newGrouper(ctx context.Context, cfg *config.Config, q Query) *grouper {
	return &grouper{
		query: q, byTime: slices.ContainsFunc(q.By, Key.IsPeriod), allow: reconcile.Allow(cfg.Allow), prices: usage.Prices(cfg),
		checkout: Checkouts(ctx, cfg),
		scopes:   map[*usage.Scope]*scopeInfo{}, series: map[Group]series{}, unpriced: map[string]bool{}, unread: map[string]string{}, repos: map[string]bool{},
	}
}

const secondsPerDay = 24 * 60 * 60

func (g *grouper) add(r *usage.Response) {
	info, known := g.scopes[r.Scope]
	if !known {
		info = g.describe(r.Scope)
		g.scopes[r.Scope] = info
	}
	if info == nil {
		return
	}
	var day int64
	if g.byTime {
		at := time.UnixMilli(r.UnixMilli).In(g.query.Zone)
		_, offset := at.Zone()
		day = (at.Unix() + int64(offset)) / secondsPerDay
	}
	totals := info.series[day]
	if totals == nil {
		totals = new(usage.Totals)
		info.series[day] = totals
	}
	if r.Unread {
		g.unread[r.Log] = r.Tool
	}
	if totals.Count(r, info.price) {
		g.unpriced[cmp.Or(r.Model, "unknown")] = true
	}
}

func (g *grouper) describe(s *usage.Scope) *scopeInfo {
	q := g.query
	if !g.allow.Admits(s.Dir, s.Repo) {
		return nil
	}
	g.repos[s.Repo] = true
	a, selected := g.agents[SessionKey{s.Tool, s.Session}]
	branch := cmp.Or(s.Branch, q.Branches[SessionKey{s.Tool, s.Session}])
	if g.agents != nil && !selected || !q.admitsTool(s.Tool) || !q.Filter.MatchesRepo(s.Repo) || !q.Filter.MatchesBranch(branch) || !g.inWorktrees(s.Dir) {
		return nil
	}
	group := Group{Tool: s.Tool, Model: s.Model, Repo: s.Repo, Branch: branch, Session: s.Session, ID: a.ID, Label: a.Label}.only(q.By)
	if g.series[group] == nil {
		g.series[group] = series{}
	}
	return &scopeInfo{g.series[group], g.prices.Find(s.Model)}
}

func (g *grouper) inWorktrees(dir string) bool {
	wanted := g.query.Filter.Worktrees
	return len(wanted) == 0 || slices.ContainsFunc(wanted, func(worktree string) bool {
		checkout := g.checkout(dir)
		return checkout == worktree || checkout == "" && dir != "" && fileio.Within(worktree, dir)
	})
}

// Checkouts returns a function that finds the top folder of a folder's checkout, or "" if it is gone or outside git.
func Checkouts(ctx context.Context, cfg *config.Config) func(dir string) string {
	resolver, known := worktree.NewResolver(cfg.Env), map[string]string{"": ""}
	return func(dir string) string {
		if _, ok := known[dir]; !ok {
			known[dir] = ""
			if _, err := fileio.Stat(dir); err == nil { // it may hang
				found, _ := resolver.Find(ctx, dir)
				known[dir] = found.Path
			}
		}
		return known[dir]
	}
}

func (g *grouper) rows() []Row {
	rows, places := []Row{}, map[Group]int{}
	for group, days := range g.series {
		for day, totals := range days {
			date := time.Unix(day*secondsPerDay, 0).UTC()
			monday := date.AddDate(0, 0, -(int(date.Weekday())+6)%7)
			group.Day, group.Week, group.Month = date.Format(time.DateOnly), monday.Format(time.DateOnly), date.Format("2006-01")
			key := group.only(g.query.By)
			if _, ok := places[key]; !ok {
				places[key], rows = len(rows), append(rows, Row{Group: key})
			}
			rows[places[key]].Add(*totals)
		}
	}
	sortRows(rows, g.query.By)
	return rows
}
