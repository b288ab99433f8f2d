package app

import (
	"cmp"
	"context"
	"iter"
	"path/filepath"
	"strings"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/enrich/search"
)

// Found is a session in `search --json`, a public contract.
type Found struct {
	ID        agent.ID       `json:"id"`
	Label     string         `json:"label"`
	Tool      string         `json:"tool"`
	Dir       string         `json:"dir"`
	Repo      string         `json:"repo,omitempty"`
	Branch    string         `json:"branch,omitempty"`
	StartedAt time.Time      `json:"started_at"`
	UpdatedAt time.Time      `json:"updated_at"`
	Running   bool           `json:"running"`
	Matches   []search.Match `json:"matches"`
	// MoreMatches says that it has earlier matches too.
	MoreMatches bool `json:"more_matches,omitempty"`

	Agent agent.Agent `json:"-"`
}

// maxSearch is the most bytes that can be sought.
const maxSearch = 4096

// CheckSearch makes a query from what the user gave. A file that begins with ./ or ../ is taken from the current folder.
func (b *Backend) CheckSearch(text, file string) (q search.Query, err error) {
	q.Text = text
	switch {
	case len(text)+len(file) > maxSearch:
		return q, invalidf("the text to search for is longer than %d bytes", maxSearch)
	case text+file != "" && !b.Config.Privacy.ShowText: // Even whether a session matches tells what it holds.
		return q, ErrTextHidden
	case strings.HasPrefix(file, "./"), strings.HasPrefix(file, "../"):
		q.File, err = filepath.Abs(file)
	case file != "":
		q.File = filepath.Clean(file)
	}
	return q, err
}

// ParseSearch is CheckSearch for a view's one field, in which a last word file:PATH names the file.
func (b *Backend) ParseSearch(typed string) (search.Query, error) {
	text, file, _ := strings.Cut(" "+typed, " file:")
	return b.CheckSearch(strings.TrimSpace(text), strings.TrimSpace(file))
}

// MaxFound is the most sessions that a view lists.
const MaxFound = 100

// Search yields the sessions that a checked query and a filter select, the newest first. Between them come the
// files that could not be read.
func (b *Backend) Search(ctx context.Context, filter reconcile.Filter, q search.Query) iter.Seq2[Found, *reconcile.SourceError] {
	return func(yield func(Found, *reconcile.SourceError) bool) {
		rows := b.newStoredRows(b.Snapshot(ctx, Query{}))
		reported := map[string]bool{}
		report := func(tool string, errs []error) (more bool) {
			for _, err := range errs {
				if !reported[err.Error()] && !yield(Found{}, &reconcile.SourceError{Source: tool, Error: err.Error()}) {
					return false
				}
				reported[err.Error()] = true
			}
			return true
		}
		src := conversation.NewSource(ctx)
		sessions := rows.readers.Sessions(src, b.Config, filter.Tools, rows.listed)
		src.Close()
		if !report("search", src.Errors()) {
			return
		}
		labels := map[string]agent.ID{}
		for _, a := range rows.listed {
			labels[a.Label] = a.ID
		}
		for hit := range search.Run(ctx, rows.readers, sessions, q) {
			if !report(hit.Tool, hit.Errors) {
				return
			}
			if !hit.Found {
				continue
			}
			a, allowed := rows.rowOf(ctx, hit.Session, hit.About)
			if !allowed || len(filter.Select([]agent.Agent{a})) == 0 {
				continue
			}
			setApart(&a, labels)
			if !yield(foundOf(a, hit), nil) {
				return
			}
		}
	}
}

// setApart adds a suffix to a label that is taken. Later results are not known yet, so the first keeps its own.
func setApart(a *agent.Agent, labels map[string]agent.ID) {
	if owner, taken := labels[a.Label]; taken && owner != a.ID {
		a.Label += "-" + string(a.ID[:4])
	}
	labels[a.Label] = a.ID
}

func foundOf(a agent.Agent, hit search.Hit) Found {
	return Found{
		ID: a.ID, Label: a.Label, Tool: a.Tool, Dir: cmp.Or(hit.Dir, a.Dir), Repo: a.Worktree.RepoName(), Branch: a.Worktree.Branch,
		StartedAt: hit.StartedAt, UpdatedAt: hit.UpdatedAt, Running: a.State != agent.Gone,
		Matches: append([]search.Match{}, hit.Matches...), MoreMatches: hit.MoreMatches, Agent: a,
	}
}
