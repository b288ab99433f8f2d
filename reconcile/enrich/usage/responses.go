package usage

import (
	"cmp"
	"time"

	"github.com/ncruces/go-sqlite3"

	"reconciler/reconcile/system/fileio/sqlitefile"
)

// scopes returns every scope by its id.
func (x *Index) scopes() (map[int64]*Scope, error) {
	scopes := map[int64]*Scope{}
	known := map[string]string{}
	err := sqlitefile.Query(x.db, `SELECT id, tool, session, parent, model, dir, repo, branch, log FROM scopes`, nil, func(row *sqlite3.Stmt) {
		var s Scope
		for i, field := range []*string{&s.Tool, &s.Session, &s.Parent, &s.Model, &s.Dir, &s.Repo, &s.Branch, &s.Log} {
			text := row.ColumnRawText(i + 1)
			if *field = known[string(text)]; *field == "" {
				*field = string(text)
				known[*field] = *field
			}
		}
		scopes[row.ColumnInt64(0)] = &s
	})
	return scopes, err
}

// Responses calls each for the responses from since up to, but not including, until. A zero until
// sets no limit. They come in no order of time, and each must not keep the pointer.
//
// A subagent's responses have the session at the top of its family. Where the repository is not
// known, Repo is the folder.
func (x *Index) Responses(since, until time.Time, each func(*Response)) (err error) {
	defer x.db.Begin().End(&err)
	scopes, err := x.scopes()
	if err != nil {
		return err
	}
	complete(scopes)
	end := int64(1 << 62)
	if !until.IsZero() {
		end = until.UnixMilli()
	}
	const statement = `SELECT scope, time, requests, input, output, cache_read, cache_write, cache_write_1h, cost, searches
		FROM responses WHERE time >= ? AND time < ?`
	var r Response
	return sqlitefile.Query(x.db, statement, []any{since.UnixMilli(), end}, func(row *sqlite3.Stmt) {
		r = Response{
			Scope: scopes[row.ColumnInt64(0)], UnixMilli: row.ColumnInt64(1), Requests: int32(row.ColumnInt64(2)),
			Tokens: Tokens{row.ColumnInt64(3), row.ColumnInt64(4), row.ColumnInt64(5), row.ColumnInt64(6), row.ColumnInt64(7)},
			Cost:   row.ColumnFloat(8), Searches: int32(row.ColumnInt64(9)),
		}
		if r.Scope != nil {
			r.Unread = r.Log != ""
			each(&r)
		}
	})
}

// complete fills in what one scope can learn from the others.
func complete(scopes map[int64]*Scope) {
	type session struct{ tool, id string }
	parents, repos := map[session]string{}, map[string]string{}
	for _, s := range scopes {
		if s.Parent != "" {
			parents[session{s.Tool, s.Session}] = s.Parent
		}
		if s.Dir != "" {
			repos[s.Dir] = max(repos[s.Dir], s.Repo) // any would do, but always the same one
		}
	}
	for _, s := range scopes {
		const maxDepth = 32 // ends a loop of parents
		for range maxDepth {
			parent, ok := parents[session{s.Tool, s.Session}]
			if !ok {
				break
			}
			s.Session = parent
		}
		s.Parent, s.Repo = "", cmp.Or(s.Repo, repos[s.Dir], s.Dir)
	}
}

// Quotas returns the latest figure for each limit, also where its window has since been reset.
func (x *Index) Quotas() ([]Quota, error) {
	quotas := []Quota{}
	const statement = `SELECT tool, name, window_minutes, used_percent, resets_at, seen_at FROM quotas ORDER BY 1, 2, 3`
	err := sqlitefile.Query(x.db, statement, nil, func(row *sqlite3.Stmt) {
		quotas = append(quotas, Quota{
			Tool: row.ColumnText(0), Limit: row.ColumnText(1), WindowMinutes: row.ColumnInt64(2), UsedPercent: row.ColumnFloat(3),
			ResetsAt: time.UnixMilli(row.ColumnInt64(4)).UTC(), SeenAt: time.UnixMilli(row.ColumnInt64(5)).UTC(),
		})
	})
	return quotas, err
}
