package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"reconciler/reconcile/system/fileio/sqlitefile"

	"github.com/ncruces/go-sqlite3"
)

// A tableMark is the newest row that has been read from a table. Rows change after they are
// added, and imported ones come with old times, so it takes both.
type tableMark struct {
	RowID   int64 `json:"rowid"`
	Updated int64 `json:"updated"`
}

type openCodeMessage struct {
	ModelID string              // version 1
	Model   struct{ ID string } // version 2
	Cost    float64
	Tokens  struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

// readOpenCode reads the database of OpenCode or Kilo. Version 2 has tables of its own beside
// version 1's, and copies the old messages into them under the same ids.
func readOpenCode(ctx context.Context, r *reader) error {
	if err := readOpenCodeTables(ctx, r); err != nil {
		return fmt.Errorf("read %s: %w", r.path, err)
	}
	return nil
}

func readOpenCodeTables(ctx context.Context, r *reader) error {
	_, noLog := os.Stat(r.path + "-wal")
	db, err := sqlitefile.Open(ctx, r.path)
	if err != nil {
		return err
	}
	defer db.Close()
	tables := map[string]bool{}
	err = query(db, `SELECT name FROM sqlite_schema`, nil, func(row *sqlite3.Stmt) { tables[row.ColumnText(0)] = true })
	if err != nil {
		return err
	}
	if !tables["session"] && !tables["session_v2"] && len(tables) > 0 {
		return errors.New("it has no table of sessions")
	}
	for messages, sessions := range map[string]string{"message": "session", "session_message": "session_v2"} {
		if !tables[messages] || !tables[sessions] {
			continue
		}
		if err := readOpenCodeMessages(db, r, messages, sessions); err != nil {
			return err
		}
	}
	if now, err := stampOf(r.path, r.format); noLog != nil && (err != nil || now != r.stamp) {
		r.Tables = nil // The agent started meanwhile, and we held no lock.
	}
	return nil
}

func readOpenCodeMessages(db *sqlite3.Conn, r *reader, messages, sessions string) error {
	// Kilo adds a subagent's cost to the message that started it. The message's steps have only its own.
	steps := `NULL`
	if r.format.tool == "kilo" && messages == "message" {
		steps = `(SELECT group_concat(data, ',') FROM part WHERE message_id = m.id AND data LIKE '%"step-finish"%')`
	}
	// A fork copies messages under new ids, but with their old times.
	statement := `SELECT m.rowid, m.time_updated, m.id, m.time_created, m.data, s.id, s.parent_id, s.directory, ` + steps + `
		FROM ` + messages + ` m CROSS JOIN ` + sessions + ` s ON s.id = m.session_id
		WHERE (m.rowid > ? OR m.time_updated >= ?) AND m.time_created >= s.time_created`
	// A row gets its time before it is committed, so another process can add an older one later.
	const lateCommit = 60_000
	mark := r.Tables[messages]
	args := []any{mark.RowID, mark.Updated - lateCommit}
	if r.live != "" {
		statement += ` AND m.session_id IN (WITH RECURSIVE family(id) AS
			(SELECT ? UNION SELECT child.id FROM ` + sessions + ` child JOIN family ON child.parent_id = family.id) SELECT id FROM family)`
		args = append(args, r.live)
	}
	err := query(db, statement, args, func(row *sqlite3.Stmt) {
		// A time in the future must not hide later changes.
		mark = tableMark{max(mark.RowID, row.ColumnInt64(0)), max(mark.Updated, min(row.ColumnInt64(1), r.stamp.Modified/1e6))}
		var m openCodeMessage
		if data := row.ColumnRawText(4); !mentions(data, `"tokens"`) || !unmarshal(data, &m) {
			return
		}
		r.Scope.Session, r.Scope.Parent, r.Scope.Dir = row.ColumnText(5), row.ColumnText(6), row.ColumnText(7)
		r.Scope.Model = cmp.Or(m.ModelID, m.Model.ID)
		t := m.Tokens
		r.add(r.digest().bytes(row.ColumnRawText(2)), Response{
			Tokens:    Tokens{Input: t.Input, Output: t.Output + t.Reasoning, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write},
			UnixMilli: row.ColumnInt64(3), Cost: costOfSteps(row.ColumnText(8), m.Cost),
		})
		if at := row.ColumnInt64(3); r.Scope.Session == r.live && at >= r.latestAt && t.Output > 0 {
			r.latestAt = at
			r.converse(t.Input + t.Output + t.Reasoning + t.Cache.Read + t.Cache.Write)
		}
	})
	if err != nil {
		return err
	}
	if r.Tables == nil {
		r.Tables = map[string]tableMark{}
	}
	r.Tables[messages] = mark
	return nil
}

// costOfSteps adds up a list of parts, or returns the message's cost if none of them ends a step.
func costOfSteps(list string, messageCost float64) float64 {
	var parts []struct {
		Type string
		Cost float64
	}
	unmarshal([]byte("["+list+"]"), &parts)
	sum, found := 0.0, false
	for _, part := range parts {
		if part.Type == "step-finish" {
			sum, found = sum+part.Cost, true
		}
	}
	if !found {
		return messageCost
	}
	return sum
}
