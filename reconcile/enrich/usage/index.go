package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
	"golang.org/x/sys/unix"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/fileio/sqlitefile"
	"reconciler/reconcile/system/statedir"
)

// migrations[n] takes the database from user_version n to the next. A response takes about 60 bytes.
var migrations = []string{`
CREATE TABLE files (path TEXT PRIMARY KEY, inode INTEGER, size INTEGER, modified INTEGER, changed INTEGER, cursor TEXT) WITHOUT ROWID;
CREATE TABLE scopes (id INTEGER PRIMARY KEY, tool TEXT, session TEXT, parent TEXT, model TEXT, dir TEXT, repo TEXT, branch TEXT);
CREATE TABLE responses (key INTEGER PRIMARY KEY, scope INTEGER, time INTEGER, requests INTEGER, input INTEGER, output INTEGER,
	cache_read INTEGER, cache_write INTEGER, cache_write_1h INTEGER, cost REAL, copied INTEGER);
CREATE TABLE quotas (tool TEXT, name TEXT, window_minutes INTEGER, used_percent REAL, resets_at INTEGER, seen_at INTEGER,
	PRIMARY KEY (tool, name, window_minutes)) WITHOUT ROWID;
PRAGMA user_version = 1;`,
	// Every file is read again, for what version 1 left out. A response that is not has NULL for its searches.
	`ALTER TABLE responses ADD COLUMN searches INTEGER;
ALTER TABLE scopes ADD COLUMN log TEXT;
DELETE FROM files;
PRAGMA user_version = 2;`,
}

// An Index holds every response that has been read, also after the agent has deleted its file.
// Several processes may use one at the same time, but an Index is for one goroutine.
//
// A file's cursor is saved with its responses or after them, and saving a response
// twice changes nothing. So a process that is killed, or overtaken by another, only repeats work.
type Index struct {
	db          *sqlite3.Conn
	countPath   string // of its count file; "" for an index that has none
	isCopy      bool
	lost        Loss
	wasEmpty    bool  // when the last update began
	latestSaved int64 // the time of the latest response that it has saved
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
	index.countPath = statedir.UsageCount.In(filepath.Dir(path))
	return index, nil
}

// OpenInMemory opens an empty index that is not saved.
func OpenInMemory(ctx context.Context) (*Index, error) { return open(ctx, ":memory:") }

// OpenCopy checks the whole index at path, and returns a copy in memory. It changes no file.
func OpenCopy(ctx context.Context, path string) (*Index, error) {
	db, err := sqlite3.OpenContext(ctx, ":memory:")
	if err != nil {
		return nil, err
	}
	index := &Index{db: db, countPath: statedir.UsageCount.In(filepath.Dir(path)), isCopy: true}
	if err := index.copyFrom(path); err != nil {
		db.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return index, nil
}

func (x *Index) copyFrom(path string) error {
	if _, err := os.Stat(path); fileio.Missing(err) {
		return x.prepare()
	}
	if unix.Access(path, unix.W_OK) != nil || unix.Access(filepath.Dir(path), unix.W_OK) != nil {
		return errors.New("it cannot be written to")
	}
	// Only a connection that may write can undo the half of a transaction that a killed update left.
	name := (&url.URL{Scheme: "file", Path: path, RawQuery: "_pragma=busy_timeout(60000)"}).String()
	stored, err := sqlite3.OpenFlags(name, sqlite3.OPEN_READWRITE|sqlite3.OPEN_URI)
	if err != nil {
		return err
	}
	defer stored.Close()
	verdict := ""
	err = sqlitefile.Query(stored, `PRAGMA quick_check(1)`, nil, func(row *sqlite3.Stmt) { verdict = row.ColumnText(0) })
	if err != nil || verdict != "ok" {
		return cmp.Or(err, errors.New("it is damaged"))
	}
	if err := x.db.Restore("main", name); err != nil {
		return err
	}
	return x.prepare()
}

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
	version, err := x.version()
	if err != nil || version == len(migrations) {
		return err
	}
	return x.write(func() error {
		version, err := x.version() // another process may have been first
		if err != nil {
			return err
		}
		return x.db.Exec(strings.Join(migrations[version:], "\n"))
	})
}

func (x *Index) version() (version int, err error) {
	err = sqlitefile.Query(x.db, `PRAGMA user_version`, nil, func(row *sqlite3.Stmt) { version = max(row.ColumnInt(0), 0) })
	if version > len(migrations) {
		err = fmt.Errorf("it has version %d, from a newer reconciler", version)
	}
	return version, err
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
