package usage

import (
	"encoding/json"
	"time"

	"github.com/ncruces/go-sqlite3"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/fileio/sqlitefile"
	"reconciler/reconcile/system/statedir"
)

// A count is kept in a file beside the index, and says how much that should hold. Responses are never
// removed, so an index with fewer has been deleted, emptied or replaced by an old copy.
type count struct {
	Version   int   `json:"version"`
	Responses int64 `json:"responses"` // with the lost ones
	Latest    int64 `json:"latest"`    // the time of the last of them, in Unix milliseconds
	Lost      Loss  `json:"lost,omitzero"`
}

// A Loss is responses that the index once held, and whose transcripts are gone.
type Loss struct {
	Responses int64 `json:"responses"`
	// Until is a time that none of them is after.
	Until time.Time `json:"until"`
}

// Lost returns what the last [Index.Update] found to be missing.
func (x *Index) Lost() Loss { return x.lost }

// readCount gives zero for a file that is missing or damaged, and the count then starts again.
func (x *Index) readCount() (c count) {
	data, _ := fileio.Read(x.countPath, fileio.Small)
	if json.Unmarshal(data, &c) != nil || c.Version != 1 {
		return count{}
	}
	return c
}

// surplus is how many more responses the index holds than its count says. It is negative after a loss,
// but only until an update has added to the index.
func (x *Index) surplus() (int64, error) {
	expected, held := x.readCount(), int64(0)
	x.lost = expected.Lost
	err := sqlitefile.Query(x.db, `SELECT count(*) FROM responses`, nil, func(row *sqlite3.Stmt) { held = row.ColumnInt64(0) })
	x.wasEmpty = held == 0
	return held + expected.Lost.Responses - expected.Responses, err
}

// recount compares the index with its count once every file has been read, and saves the new count.
func (x *Index) recount(surplus int64) error {
	return x.write(func() error { // The lock orders the processes' writes of the file.
		old, now := x.readCount(), count{Version: 1}
		statement, args := `SELECT count(*), max(time), sum(time <= ?) FROM responses`, []any{old.Latest}
		if surplus == 0 && old.Lost.Responses == 0 { // Nothing is missing, so no row need be read.
			statement, args = `SELECT count(*), ?, ? FROM responses`, []any{x.latestSaved, old.Responses}
		}
		var earlier int64
		err := sqlitefile.Query(x.db, statement, args, func(row *sqlite3.Stmt) {
			now.Responses, now.Latest, earlier = row.ColumnInt64(0), max(row.ColumnInt64(1), old.Latest), row.ColumnInt64(2)
		})
		if err != nil {
			return err
		}
		missing := old.Responses - earlier
		switch {
		case missing <= 0:
		case surplus < 0 && missing > old.Lost.Responses:
			now.Lost = Loss{missing, time.UnixMilli(old.Latest).UTC()}
		case old.Lost.Responses > 0: // A backup may have brought some back.
			now.Lost = Loss{min(missing, old.Lost.Responses), old.Lost.Until}
		}
		now.Responses += now.Lost.Responses
		x.lost = now.Lost
		if now == old || x.countPath == "" || x.isCopy {
			return nil
		}
		data, _ := json.Marshal(now) // it has only numbers and a possible time
		return statedir.Write(x.countPath, data)
	})
}
