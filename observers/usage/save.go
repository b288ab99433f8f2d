package usage

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/ncruces/go-sqlite3"
)

// A batch is what has been read and not yet saved.
type batch struct {
	responses []Response
	quotas    []Quota
	finished  []finishedFile
	deleted   []string
}

type finishedFile struct {
	file
	cursor cursor
}

// save writes a batch in one transaction, and empties it.
func (x *Index) save(ctx context.Context, b *batch, repos *repoFinder) error {
	if len(b.responses)+len(b.quotas)+len(b.finished)+len(b.deleted) == 0 {
		return nil
	}
	// Outside the transaction, since it may have to ask git.
	scopes := map[*Scope]*savedScope{}
	var last *Scope
	for i := range b.responses {
		if s := b.responses[i].Scope; s != last {
			found := *s // a reader may still be using s
			found.Repo, last = repos.find(ctx, s), s
			scopes[s] = &savedScope{found, found.digest()}
		}
	}
	err := x.write(func() error {
		if err := x.saveScopes(scopes); err != nil {
			return err
		}
		if err := x.saveResponses(b.responses, scopes); err != nil {
			return err
		}
		if err := x.saveQuotas(b.quotas); err != nil {
			return err
		}
		return x.saveFiles(b)
	})
	*b = batch{responses: b.responses[:0]}
	return err
}

// A savedScope has a hash for its id, so that processes agree on it without asking the database.
type savedScope struct {
	Scope
	id int64
}

func (s *Scope) digest() int64 {
	return int64(newDigest(s.Tool).text(s.Session).text(s.Parent).text(s.Model).text(s.Dir).text(s.Repo).text(s.Branch))
}

func (x *Index) saveScopes(scopes map[*Scope]*savedScope) error {
	insert, _, err := x.db.Prepare(`INSERT OR IGNORE INTO scopes VALUES (?, ?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, s := range scopes {
		if err := run(insert, []any{s.id, s.Tool, s.Session, s.Parent, s.Model, s.Dir, s.Repo, s.Branch}, nil); err != nil {
			return err
		}
	}
	return nil
}

// saveResponses inserts in the order of keys, which visits each page of the table once.
func (x *Index) saveResponses(responses []Response, scopes map[*Scope]*savedScope) error {
	// The condition is Response.outranks.
	upsert, _, err := x.db.Prepare(`INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
		SET scope = ?2, time = ?3, requests = ?4, input = ?5, output = ?6, cache_read = ?7, cache_write = ?8, cache_write_1h = ?9, cost = ?10, copied = ?11
		WHERE (?6, copied, time) > (output, ?11, ?3)`)
	if err != nil {
		return err
	}
	defer upsert.Close()
	type place struct {
		key int64
		at  int
	}
	order := make([]place, len(responses))
	for i := range responses {
		order[i] = place{responses[i].key, i}
	}
	slices.SortFunc(order, func(a, b place) int {
		if a.key == b.key {
			return a.at - b.at
		}
		return cmp.Compare(a.key, b.key)
	})
	for i := 0; i < len(order); {
		best := &responses[order[i].at]
		for i++; i < len(order) && order[i].key == best.key; i++ {
			if r := &responses[order[i].at]; r.outranks(best) {
				best = r
			}
		}
		if err := saveResponse(upsert, best, scopes[best.Scope].id); err != nil {
			return err
		}
	}
	return nil
}

func saveResponse(upsert *sqlite3.Stmt, r *Response, scope int64) error {
	for i, n := range [...]int64{r.key, scope, r.UnixMilli, int64(r.Requests), r.Input, r.Output, r.CacheRead, r.CacheWrite, r.CacheWrite1h} {
		if err := upsert.BindInt64(i+1, n); err != nil {
			return err
		}
	}
	if err := cmp.Or(upsert.BindFloat(10, r.Cost), upsert.BindBool(11, r.copied)); err != nil {
		return err
	}
	return upsert.Exec()
}

func (x *Index) saveQuotas(quotas []Quota) error {
	const upsert = `INSERT INTO quotas VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
		SET used_percent = ?4, resets_at = ?5, seen_at = ?6 WHERE ?6 >= seen_at`
	for _, q := range quotas {
		if err := query(x.db, upsert, []any{q.Tool, q.Limit, q.WindowMinutes, q.UsedPercent, q.ResetsAt.UnixMilli(), q.SeenAt.UnixMilli()}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) saveFiles(b *batch) error {
	for _, path := range b.deleted {
		if err := query(x.db, `DELETE FROM files WHERE path = ?`, []any{path}, nil); err != nil {
			return err
		}
	}
	replace, _, err := x.db.Prepare(`REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer replace.Close()
	for _, f := range b.finished {
		cursor, err := json.Marshal(f.cursor)
		if err != nil {
			return err
		}
		if err := run(replace, []any{f.path, int64(f.stamp.Inode), f.stamp.Size, f.stamp.Modified, f.stamp.Changed, string(cursor)}, nil); err != nil {
			return err
		}
	}
	return nil
}
