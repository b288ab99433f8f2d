package usage

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/fileio/sqlitefile"
)

// plan compares the files with the index.
func (u *update) plan(cfg *config.Config, formats Formats) error {
	known := map[string]fileio.Stamp{}
	err := sqlitefile.Query(u.index.db, `SELECT inode, size, modified, changed, path FROM files`, nil, func(row *sqlite3.Stmt) {
		known[row.ColumnText(4)] = stampIn(row)
	})
	if err != nil {
		return err
	}
	u.problems = visitAll(cfg, formats, func(f file) {
		if before := known[f.Path]; before != f.stamp {
			u.jobs = append(u.jobs, job{file: f, before: before})
		}
		delete(known, f.Path)
	})
	for path, before := range known {
		if err := u.planElsewhere(formats, job{file: file{Path: path}, before: before}); err != nil {
			return err
		}
	}
	// Where nothing else tells a fork's copy from the original, the first to be read is kept.
	slices.SortFunc(u.jobs, func(a, b job) int { return cmp.Compare(a.stamp.Modified, b.stamp.Modified) })
	for i := range u.jobs {
		if err := u.index.loadCursor(&u.jobs[i]); err != nil {
			return err
		}
		u.total += u.jobs[i].bytes()
	}
	return nil
}

// planElsewhere goes on following a file that the search did not find, since only another
// environment or a hook named its folder.
func (u *update) planElsewhere(formats Formats, j job) error {
	if _, err := fileio.Stat(j.Path); err != nil {
		if fileio.Missing(err) {
			u.batch.deleted = append(u.batch.deleted, j.Path)
		}
		return nil
	}
	if err := u.index.loadCursor(&j); err != nil || j.cursor == nil {
		return err
	}
	j.format = formats.ofFile(j.cursor.Scope.Tool, j.Path)
	if j.format == nil {
		return nil
	}
	var err error
	j.stamp, err = stampOf(j.Path, j.format)
	if err == nil && j.stamp != j.before {
		u.jobs = append(u.jobs, j)
	}
	return nil
}

func stampIn(row *sqlite3.Stmt) fileio.Stamp {
	return fileio.Stamp{Inode: uint64(row.ColumnInt64(0)), Size: row.ColumnInt64(1), Modified: row.ColumnInt64(2), Changed: row.ColumnInt64(3)}
}

func (x *Index) loadCursor(j *job) error {
	if j.before == (fileio.Stamp{}) {
		return nil
	}
	return sqlitefile.Query(x.db, `SELECT inode, size, modified, changed, cursor FROM files WHERE path = ?`, []any{j.Path}, func(row *sqlite3.Stmt) {
		j.before = stampIn(row) // another process may have moved on
		if json.Unmarshal(row.ColumnRawText(4), &j.cursor) != nil {
			j.cursor = nil
		}
	})
}
