package pi

import (
	"bytes"
	"encoding/json"
	"iter"
	"path/filepath"
	"strings"

	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/tail"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{Sessions: listSessions, Records: readRecords, About: describe, EditTools: []string{"edit", "write"}}
}

type proseLine struct {
	Type, ID, Cwd, Name string
	ParentID            json.RawMessage
	Timestamp           lenient.Time
	Message             struct {
		conversation.ChatMessage
		Command string // what the user ran with !
	}
}

// listSessions finds TIME_ID.jsonl. The user can also choose a file's name.
func listSessions(l *conversation.Lister, dir string) {
	for _, path := range l.Files(dir, 4, "*.jsonl") {
		_, id, _ := strings.Cut(strings.TrimSuffix(filepath.Base(path), ".jsonl"), "Z_")
		if id == "" {
			id = firstLine(l.Source, path).ID
		}
		l.Add(conversation.Session{ID: id, Path: path})
	}
}

func firstLine(src *conversation.Source, path string) (line proseLine) {
	for data := range src.Head(path, tail.Reach) {
		if lenient.Decode(data, &line) && line.Type == "session" {
			return line
		}
		break
	}
	return proseLine{}
}

func describe(src *conversation.Source, s conversation.Session) conversation.About {
	first := firstLine(src, s.Path)
	about := conversation.About{Dir: first.Cwd, StartedAt: first.Timestamp.Time}
	for data := range tail.WholeLines(s.Path, tail.Reach) {
		var line proseLine
		if bytes.Contains(data, []byte(`"session_info"`)) && lenient.Decode(data, &line) && line.Type == "session_info" {
			about.Name = line.Name
			break
		}
	}
	return about
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	return src.Branch(src.Lines(s.Path, conversation.JSON(func(line *proseLine, r *conversation.Record) {
		r.Time = line.Timestamp.Time
		r.Link = conversation.Link{ID: line.ID, Parent: conversation.Literal(line.ParentID), First: string(line.ParentID) == "null"}
		switch {
		case line.Type == "compaction":
			r.Compact()
		case line.Message.Role == "bashExecution":
			r.Say(conversation.User, "!"+line.Message.Command)
		default:
			line.Message.AllTyped = true
			line.Message.AddTo(r)
		}
	})))
}
