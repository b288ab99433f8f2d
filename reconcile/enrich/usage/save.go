package usage

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"reconciler/reconcile/system/fileio/sqlitefile"
)

// A batch is what an update has read.
type batch struct {
	responses []*row
	scopes    map[int64]*Scope
	quotas    []Quota
	finished  []finishedFile
	deleted   []string
}

// A row is a response as it is stored.
type row struct {
	number                   int // in the order of reading
	key, oldKey, scope, time int64
	Tokens
	cost               float64
	requests, searches int32
	copied             bool
}

type finishedFile struct {
	file
	cursor []byte // as JSON
}

// add adds responses, and names their repositories.
func (b *batch) add(ctx context.Context, responses []Response, repos *repoFinder) {
	var last *Scope
	var id int64
	for i := range responses {
		r := &responses[i]
		if r.Scope != last {
			s := *r.Scope // its reader may still be using it
			s.Repo, last = repos.find(ctx, &s), r.Scope
			id = b.addScope(&s)
		}
		b.responses = append(b.responses, &row{len(b.responses), r.key, int64(r.OldKey), id, r.UnixMilli, r.Tokens, r.Cost, r.Requests, r.Searches, r.Copied})
	}
}

// addScope returns the scope's id. As that is a hash, processes agree on it without asking the database.
func (b *batch) addScope(s *Scope) int64 {
	id := newDigest(s.Tool).Text(s.Session).Text(s.Parent).Text(s.Model).Text(s.Dir).Text(s.Repo).Text(s.Branch).Text(s.Log)
	b.scopes[int64(id)] = s
	return int64(id)
}

// save writes a batch in one transaction.
func (x *Index) save(b *batch) error {
	if len(b.scopes)+len(b.quotas)+len(b.finished)+len(b.deleted) == 0 {
		return nil
	}
	return x.write(func() error {
		if err := x.saveScopes(b.scopes); err != nil {
			return err
		}
		if err := x.saveResponses(b.responses); err != nil {
			return err
		}
		if err := x.saveQuotas(b.quotas); err != nil {
			return err
		}
		return x.saveFiles(b)
	})
}

func (x *Index) saveScopes(scopes map[int64]*Scope) error {
	insert, _, err := x.db.Prepare(`INSERT OR IGNORE INTO scopes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, id := range slices.Sorted(maps.Keys(scopes)) {
		s := scopes[id]
		if err := sqlitefile.Run(insert, []any{id, s.Tool, s.Session, s.Parent, s.Model, s.Dir, s.Repo, s.Branch, s.Log}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) saveResponses(responses []*row) error {
	// The condition is Response.outranks. Of equal records, one that version 1 saved gives way.
	upsert, _, err := x.db.Prepare(`INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
		SET scope = ?2, time = ?3, requests = ?4, input = ?5, output = ?6, cache_read = ?7, cache_write = ?8, cache_write_1h = ?9, cost = ?10, copied = ?11,
			searches = ?12
		WHERE (?6, ?5 + ?7 + ?8 > 0, copied, time, searches IS NULL) > (output, input + cache_read + cache_write > 0, ?11, ?3, 0)`)
	if err != nil {
		return err
	}
	defer upsert.Close()
	// Version 1 had one key for all the replies that a gateway gave one id, so the counts must agree too.
	deleteOld, _, err := x.db.Prepare(`DELETE FROM responses WHERE key = ? AND searches IS NULL AND input = ? AND output <= ?`)
	if err != nil {
		return err
	}
	defer deleteOld.Close()
	// Keys are hashes, and SQLite inserts them twice as fast in order. Of equal records, the first read is kept.
	slices.SortFunc(responses, func(a, b *row) int { return cmp.Or(cmp.Compare(a.key, b.key), a.number-b.number) })
	for _, r := range responses {
		x.latestSaved = max(x.latestSaved, r.time)
		for i, n := range [...]int64{r.key, r.scope, r.time, int64(r.requests), r.Input, r.Output, r.CacheRead, r.CacheWrite, r.CacheWrite1h} {
			err = cmp.Or(err, upsert.BindInt64(i+1, n))
		}
		err = cmp.Or(err, upsert.BindFloat(10, r.cost), upsert.BindBool(11, r.copied), upsert.BindInt64(12, int64(r.searches)), upsert.Exec())
		if err == nil && r.oldKey != 0 && !x.wasEmpty {
			err = sqlitefile.Run(deleteOld, []any{r.oldKey, r.Input, r.Output}, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) saveQuotas(quotas []Quota) error {
	const upsert = `INSERT INTO quotas VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
		SET used_percent = ?4, resets_at = ?5, seen_at = ?6 WHERE ?6 >= seen_at`
	for _, q := range quotas {
		if err := sqlitefile.Query(x.db, upsert, []any{q.Tool, q.Limit, q.WindowMinutes, q.UsedPercent, q.ResetsAt.UnixMilli(), q.SeenAt.UnixMilli()}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (x *Index) saveFiles(b *batch) error {
	for _, path := range b.deleted {
		if err := sqlitefile.Query(x.db, `DELETE FROM files WHERE path = ?`, []any{path}, nil); err != nil {
			return err
		}
	}
	replace, _, err := x.db.Prepare(`REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer replace.Close()
	slices.SortFunc(b.finished, func(a, b finishedFile) int { return cmp.Compare(a.Path, b.Path) })
	for _, f := range b.finished {
		if err := sqlitefile.Run(replace, []any{f.Path, int64(f.stamp.Inode), f.stamp.Size, f.stamp.Modified, f.stamp.Changed, string(f.cursor)}, nil); err != nil {
			return err
		}
	}
	return nil
}
