package opencode

import (
	"cmp"
	"encoding/json"
	"iter"
	"os"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
)

// Conversation reads the databases of OpenCode or of a fork, whose names begin with the tool's.
func Conversation(tool string) conversation.Reader {
	return conversation.Reader{
		Sessions: func(l *conversation.Lister, place string) { listSessions(l, place, tool+"*.db") },
		Records:  readRecords, About: describe, Rows: rowsOf,
		EditTools: []string{"edit", "write", "multiedit"}, SubagentTools: []string{"task", "subagent"},
	}
}

// A schema names the tables of one version. Version 2 copies version 1's sessions into tables of its own.
type schema struct{ sessions, messages, texts string }

var (
	version1 = schema{"session", "message", "part"}
	version2 = schema{"session_v2", "session_message", "session_message"}
)

func schemasOf(src *conversation.Source, path string) (found []schema) {
	src.Query(path, `SELECT name FROM sqlite_schema WHERE name IN ('session', 'session_v2') ORDER BY name DESC`, nil, func(row *sqlite3.Stmt) bool {
		if row.ColumnText(0) == version2.sessions {
			found = append(found, version2)
		} else {
			found = append(found, version1)
		}
		return true
	})
	return found
}

// updatedAt is the SQL for when the session s last changed. Its own column lags behind its messages.
func (v schema) updatedAt() string {
	return `max(s.time_updated, coalesce((SELECT time_updated FROM ` + v.messages + ` WHERE session_id = s.id ORDER BY time_created DESC LIMIT 1), 0))`
}

func listSessions(l *conversation.Lister, place, pattern string) {
	paths := []string{place}
	if info, err := os.Stat(place); err == nil && info.IsDir() {
		paths = l.Files(place, 0, pattern)
	}
	for _, path := range paths {
		path = fileio.RealPath(path)
		for _, v := range schemasOf(l.Source, path) {
			statement, args := `SELECT id, parent_id, `+v.updatedAt()+` FROM `+v.sessions+` s`, []string(nil)
			if l.Wanted != "" {
				statement, args = statement+` WHERE id = ?`, []string{l.Wanted}
			}
			l.Query(path, statement, args, func(row *sqlite3.Stmt) bool {
				l.Add(conversation.Session{ID: row.ColumnText(0), Parent: row.ColumnText(1), Path: path, Modified: conversation.UnixMilli(row.ColumnInt64(2))})
				return true
			})
		}
	}
}

// sessionRow is a session in the tables that have its latest messages.
type sessionRow struct {
	schema
	conversation.About
	// revert is the message that the user has gone back to. It and the later ones go with the next prompt.
	revert struct{ MessageID string }
}

func readSession(src *conversation.Source, s conversation.Session) (found sessionRow) {
	newest := int64(-1)
	for _, v := range schemasOf(src, s.Path) {
		src.Query(s.Path, `SELECT `+v.updatedAt()+`, * FROM `+v.sessions+` s WHERE id = ?`, []string{s.ID}, func(row *sqlite3.Stmt) bool {
			if row.ColumnInt64(0) > newest {
				newest, found = row.ColumnInt64(0), sessionRow{schema: v}
				found.scan(row)
			}
			return false
		})
	}
	return found
}

// scan goes by the columns' names, since versions differ in which they have.
func (s *sessionRow) scan(row *sqlite3.Stmt) {
	for i := range row.ColumnCount() {
		switch row.ColumnName(i) {
		case "directory":
			s.Dir = row.ColumnText(i)
		case "time_created":
			s.StartedAt = conversation.UnixMilli(row.ColumnInt64(i))
		case "revert":
			lenient.Decode(row.ColumnRawText(i), &s.revert)
		}
	}
}

func describe(src *conversation.Source, s conversation.Session) conversation.About {
	return readSession(src, s).About
}

func rowsOf(src *conversation.Source, s conversation.Session, each func(data []byte) bool) {
	more := true
	for _, v := range schemasOf(src, s.Path) {
		statement := `SELECT data FROM ` + v.texts + ` WHERE session_id = ?1`
		if v == version1 { // An error is in its message.
			statement += ` UNION ALL SELECT data FROM message WHERE session_id = ?1`
		}
		src.Query(s.Path, statement, []string{s.ID}, func(row *sqlite3.Stmt) bool {
			more = more && each(row.ColumnRawText(0))
			return more
		})
	}
}

// proseMessage has the fields of both versions. In version 1, the parts are rows of their own.
type proseMessage struct {
	Role, Text, Command string
	Summary             json.RawMessage // true for the summary of a compaction
	Time                struct{ Completed int64 }
	Content             []prosePart
	Retry               lenient.Present
	Error               struct {
		Name, Type, Message string
		Data                struct{ Message string }
	}
}

type prosePart struct {
	ID, Type, Text, Tool, Name string

	Synthetic, Ignored bool
	Time               struct{ Created, Start, End int64 }
	State              struct {
		Status string
		Input  json.RawMessage
		Time   struct{ Start int64 }
	}
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	return func(yield func(conversation.Record) bool) {
		session := readSession(src, s)
		statement := `SELECT id, time_created, data, '' FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC`
		switch session.schema {
		case schema{}:
			return
		case version2:
			statement = `SELECT id, time_created, data, type FROM session_message WHERE session_id = ? ORDER BY seq DESC`
		}
		src.Query(s.Path, statement, []string{s.ID}, func(row *sqlite3.Stmt) bool {
			r := conversation.Record{Key: row.ColumnText(0), Time: conversation.UnixMilli(row.ColumnInt64(1))}
			if reverted := session.revert.MessageID; reverted != "" && r.Key >= reverted { // ids grow with time
				return true
			}
			m := proseMessage{Role: row.ColumnText(3)}
			lenient.Decode(row.ColumnRawText(2), &m)
			if session.schema == version1 {
				m.Content = partsOf(src, s.Path, r.Key)
			}
			m.fill(&r)
			return yield(r)
		})
	}
}

func partsOf(src *conversation.Source, path, message string) (parts []prosePart) {
	src.Query(path, `SELECT id, data FROM part WHERE message_id = ? ORDER BY id`, []string{message}, func(row *sqlite3.Stmt) bool {
		part := prosePart{ID: row.ColumnText(0)}
		if lenient.Decode(row.ColumnRawText(1), &part) {
			parts = append(parts, part)
		}
		return true
	})
	return parts
}

func (m *proseMessage) fill(r *conversation.Record) {
	r.Retry = bool(m.Retry)
	switch m.Role {
	case "user":
		typed := []string{m.Text}
		for _, p := range m.Content {
			if p.Type == "text" && !p.Synthetic && !p.Ignored {
				typed = append(typed, p.Text)
			}
		}
		r.Say(conversation.User, strings.TrimSpace(strings.Join(typed, "\n\n")))
	case "shell":
		r.Say(conversation.User, "!"+m.Command)
	case "compaction":
		r.Compact()
	case "assistant":
		m.fillReply(r)
	}
}

func (m *proseMessage) fillReply(r *conversation.Record) {
	if string(m.Summary) == "true" {
		r.Compact()
		m.Content = nil
	}
	for i, p := range m.Content {
		before := len(r.Messages)
		switch status := p.State.Status; {
		case p.Type == "text" && !p.Synthetic && !p.Ignored:
			r.Say(conversation.Assistant, p.Text)
		case p.Type == "tool" && status != "pending" && status != "streaming": // its input is still coming
			r.Call(p.ID, cmp.Or(p.Tool, p.Name), p.State.Input)
			if status != "running" {
				r.End(p.ID, status == "error")
			}
		}
		if len(r.Messages) > before {
			added := &r.Messages[before]
			added.Key, added.Time = r.Key+"/"+strconv.Itoa(i), conversation.UnixMilli(cmp.Or(p.State.Time.Start, p.Time.Start, p.Time.Created))
			added.Partial = p.Type == "text" && i == len(m.Content)-1 && m.Time.Completed == 0 && p.Time.End == 0
		}
	}
	if m.Error.Name == "MessageAbortedError" || m.Error.Type == "aborted" {
		r.Interrupt()
	} else {
		r.Fail(cmp.Or(m.Error.Data.Message, m.Error.Message, m.Error.Name))
	}
}
