// Package opencode reads the files of OpenCode and its forks.
package opencode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/fileio/sqlitefile"
	"reconciler/reconcile/system/lenient"

	"github.com/ncruces/go-sqlite3"
)

// Usage says where OpenCode records its usage, and how to read it.
func Usage() []usage.Format { return databaseFormat("opencode*.db", false) }

// KiloUsage is Usage for Kilo, a fork of OpenCode. It adds a subagent's cost to the message that
// started it, so the cost is taken from the message's steps.
func KiloUsage() []usage.Format { return databaseFormat("kilo*.db", true) }

func databaseFormat(pattern string, bySteps bool) []usage.Format {
	read := func(ctx context.Context, r *usage.Reader) error { return readUsage(ctx, r, bySteps) }
	return []usage.Format{{Patterns: []string{pattern}, Whole: read, Database: true}}
}

type usageMessage struct {
	ModelID string              // version 1
	Model   struct{ ID string } // version 2
	Cost    float64
	Tokens  *struct {
		Input, Output usage.Count
		Reasoning     int64
		Cache         struct{ Read, Write int64 }
	}
}

// readUsage reads the database of OpenCode or Kilo. Version 2 has tables of its own beside
// version 1's, and copies the old messages into them under the same ids.
func readUsage(ctx context.Context, r *usage.Reader, bySteps bool) error {
	if err := readUsageTables(ctx, r, bySteps); err != nil {
		return fmt.Errorf("read %s: %w", r.Path, err)
	}
	return nil
}

func readUsageTables(ctx context.Context, r *usage.Reader, bySteps bool) error {
	_, noLog := os.Stat(r.Path + "-wal")
	db, err := sqlitefile.Open(ctx, r.Path)
	if err != nil {
		return err
	}
	defer db.Close()
	tables := map[string]bool{}
	err = sqlitefile.Query(db, `SELECT name FROM sqlite_schema`, nil, func(row *sqlite3.Stmt) { tables[row.ColumnText(0)] = true })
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
		if err := readUsageMessages(db, r, messages, sessions, bySteps); err != nil {
			return err
		}
	}
	if noLog != nil && r.Changed() {
		r.Tables = nil // The agent started meanwhile, and we held no lock.
	}
	return nil
}

func readUsageMessages(db *sqlite3.Conn, r *usage.Reader, messages, sessions string, bySteps bool) error {
	steps := `NULL`
	if bySteps && messages == "message" {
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
	if r.Live != "" {
		statement += ` AND m.session_id IN (WITH RECURSIVE family(id) AS
			(SELECT ? UNION SELECT child.id FROM ` + sessions + ` child JOIN family ON child.parent_id = family.id) SELECT id FROM family)`
		args = append(args, r.Live)
	}
	err := sqlitefile.Query(db, statement, args, func(row *sqlite3.Stmt) {
		// A time in the future must not hide later changes.
		mark = usage.TableMark{RowID: max(mark.RowID, row.ColumnInt64(0)), Updated: max(mark.Updated, min(row.ColumnInt64(1), r.Modified().UnixMilli()))}
		var m usageMessage
		if data := row.ColumnRawText(4); !usage.Mentions(data, `"tokens"`) || !lenient.Decode(data, &m) || m.Tokens == nil {
			return
		}
		r.Scope.Session, r.Scope.Parent, r.Scope.Dir = row.ColumnText(5), row.ColumnText(6), row.ColumnText(7)
		r.Scope.Model = cmp.Or(m.ModelID, m.Model.ID)
		t := m.Tokens
		r.Add(r.Key().Bytes(row.ColumnRawText(2)), usage.Response{
			Tokens:    usage.Tokens{Input: t.Input.N, Output: t.Output.N + t.Reasoning, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write},
			UnixMilli: row.ColumnInt64(3), Cost: costOfSteps(row.ColumnText(8), m.Cost), Unread: usage.Missing(t.Input, t.Output),
		})
		if at := row.ColumnInt64(3); r.Scope.Session == r.Live && at >= r.Latest.UnixMilli && t.Output.N > 0 {
			r.Latest.UnixMilli = at
			r.Converse(t.Input.N + t.Output.N + t.Reasoning + t.Cache.Read + t.Cache.Write)
		}
	})
	if err != nil {
		return err
	}
	if r.Tables == nil {
		r.Tables = map[string]usage.TableMark{}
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
	lenient.Decode([]byte("["+list+"]"), &parts)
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
