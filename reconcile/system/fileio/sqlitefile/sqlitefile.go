// Package sqlitefile opens the SQLite database of a running agent for reading.
package sqlitefile

import (
	"context"
	"net/url"
	"os"

	"reconciler/reconcile/system/fileio"

	"github.com/ncruces/go-sqlite3"
)

// Open opens a database without creating or changing any file. Its statements end when ctx does.
func Open(ctx context.Context, path string) (*sqlite3.Conn, error) {
	// Even a read-only connection would create the log and its index. Without a log, nobody has the
	// database open, and all its rows are in the one file.
	path, options := fileio.RealPath(path), "mode=ro"
	if _, noLog := os.Stat(path + "-wal"); noLog != nil {
		options += "&immutable=1"
	}
	db, err := sqlite3.OpenContext(ctx, (&url.URL{Scheme: "file", Path: path, RawQuery: options + "&_pragma=busy_timeout(2000)"}).String())
	if err == nil {
		db.SetInterrupt(ctx)
	}
	return db, err
}
