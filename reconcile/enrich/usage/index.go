package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"

	"reconciler/config"
	"reconciler/reconcile/system/fileio/sqlitefile"
	"reconciler/reconcile/system/statedir"
)

// indexVersion is the database's user_version.
const indexVersion = 1

const schema = `
CREATE TABLE files (path TEXT PRIMARY KEY, inode INTEGER, size INTEGER, modified INTEGER, changed INTEGER, cursor TEXT) WITHOUT ROWID;
CREATE TABLE scopes (id INTEGER PRIMARY KEY, tool TEXT, session TEXT, parent TEXT, model TEXT, dir TEXT, repo TEXT, branch TEXT);
CREATE TABLE responses (key INTEGER PRIMARY KEY, scope INTEGER, time INTEGER, requests INTEGER, input INTEGER, output INTEGER,
	cache_read INTEGER, cache_write INTEGER, cache_write_1h INTEGER, cost REAL, copied INTEGER);
CREATE TABLE quotas (tool TEXT, name TEXT, window_minutes INTEGER, used_percent REAL, resets_at INTEGER, seen_at INTEGER,
	PRIMARY KEY (tool, name, window_minutes)) WITHOUT ROWID;
PRAGMA user_version = 1;`

// An Index holds every response that has been read, also after the agent has deleted its file.
// Several processes may use one at the same time, but an Index is for one goroutine.
//
// A file's cursor is saved with its responses or after them, and saving a response
// twice changes nothing. So a process that is killed, or overtaken by another, only repeats work.
type Index struct {
	db *sqlite3.Conn
}

// IndexPath returns where the index is kept.
func IndexPath(env config.Env) string { return statedir.UsageIndex.In(env.StateDir()) }

// Open opens the index at path, and creates it if need be.
func Open(ctx context.Context, path string) (*Index, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// SQLite would make it readable by all. Its journal takes the same mode through modeof.
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = f.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	index, err := open(ctx, (&url.URL{Scheme: "file", Path: path, RawQuery: "modeof=" + url.QueryEscape(path)}).String())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return index, nil
}

// OpenInMemory opens an empty index that is not saved.
func OpenInMemory(ctx context.Context) (*Index, error) { return open(ctx, ":memory:") }

func open(ctx context.Context, name string) (*Index, error) {
	db, err := sqlite3.OpenContext(ctx, name)
	if err != nil {
		return nil, err
	}
	index := &Index{db: db}
	if err := index.prepare(); err != nil {
		db.Close()
		return nil, err
	}
	return index, nil
}

func (x *Index) prepare() error {
	if err := x.db.BusyTimeout(time.Minute); err != nil {
		return err
	}
	if exists, err := x.checkVersion(); exists || err != nil {
		return err
	}
	return x.write(func() error {
		if exists, err := x.checkVersion(); exists || err != nil {
			return err
		}
		return x.db.Exec(schema)
	})
}

func (x *Index) checkVersion() (exists bool, err error) {
	version := 0
	err = sqlitefile.Query(x.db, `PRAGMA user_version`, nil, func(row *sqlite3.Stmt) { version = row.ColumnInt(0) })
	if version > indexVersion {
		err = fmt.Errorf("it has version %d, from a newer reconciler", version)
	}
	return version > 0, err
}

// write runs body in a transaction that excludes other writers.
func (x *Index) write(body func() error) (err error) {
	tx, err := x.db.BeginImmediate()
	if err != nil {
		return err
	}
	defer tx.End(&err)
	return body()
}

// Close releases the index.
func (x *Index) Close() error { return x.db.Close() }

// scopes returns every scope by its id.
func (x *Index) scopes() (map[int64]*Scope, error) {
	scopes := map[int64]*Scope{}
	known := map[string]string{}
	err := sqlitefile.Query(x.db, `SELECT id, tool, session, parent, model, dir, repo, branch FROM scopes`, nil, func(row *sqlite3.Stmt) {
		var s Scope
		for i, field := range []*string{&s.Tool, &s.Session, &s.Parent, &s.Model, &s.Dir, &s.Repo, &s.Branch} {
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
	const statement = `SELECT scope, time, requests, input, output, cache_read, cache_write, cache_write_1h, cost
		FROM responses WHERE time >= ? AND time < ?`
	var r Response
	return sqlitefile.Query(x.db, statement, []any{since.UnixMilli(), end}, func(row *sqlite3.Stmt) {
		r = Response{
			Scope: scopes[row.ColumnInt64(0)], UnixMilli: row.ColumnInt64(1), Requests: int32(row.ColumnInt64(2)),
			Tokens: Tokens{row.ColumnInt64(3), row.ColumnInt64(4), row.ColumnInt64(5), row.ColumnInt64(6), row.ColumnInt64(7)},
			Cost:   row.ColumnFloat(8),
		}
		if r.Scope != nil {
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
