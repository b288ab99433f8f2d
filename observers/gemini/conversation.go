package gemini

import (
	"cmp"
	"encoding/json"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/jsonscan"
	"reconciler/reconcile/system/lenient"
)

// Conversation reads its transcripts. Gemini logs a tool call only once it has ended.
func Conversation() conversation.Reader {
	return conversation.Reader{
		Sessions: listSessions, Records: readRecords, About: describe,
		EditTools: []string{"replace", "write_file"}, SubagentTools: []string{"invoke_agent"},
	}
}

// startOf returns a field from the start of a chat.
func startOf(src *conversation.Source, path, field string) string {
	var start []byte
	for line := range src.Head(path, 1<<10) {
		start = append(start, line...)
	}
	return string(jsonscan.New(start).TextField(field))
}

// listSessions finds PROJECT/chats/[PARENT/]FILE.
func listSessions(l *conversation.Lister, dir string) {
	for _, path := range l.Files(dir, 3, "*.jsonl", "*.json") {
		if !strings.Contains(path[len(dir):], "/chats/") {
			continue
		}
		s := conversation.Session{ID: startOf(l.Source, path, "sessionId"), Path: path}
		if folder := filepath.Base(filepath.Dir(path)); folder != "chats" {
			s.Parent = folder
		}
		l.Add(s)
	}
}

func describe(src *conversation.Source, s conversation.Session) conversation.About {
	project := s.Path[:max(strings.LastIndex(s.Path, "/chats/"), 0)]
	root, _ := fileio.Read(filepath.Join(project, ".project_root"), fileio.Small) // older versions have none
	return conversation.About{Dir: strings.TrimRight(string(root), "\r\n"), StartedAt: conversation.ParseTime(startOf(src, s.Path, "startTime"))}
}

type proseMessage struct {
	ID, Type                string
	Timestamp               lenient.Time
	Content, DisplayContent conversation.Content
	ToolCalls               []struct {
		ID, Name, Status string
		Args             json.RawMessage
	}
}

type proseLine struct {
	proseMessage
	RewindTo string `json:"$rewindTo"`
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	if filepath.Ext(s.Path) == ".json" { // Older versions write one document.
		return func(yield func(conversation.Record) bool) {
			var chat struct{ Messages []proseMessage }
			src.Document(s.Path, &chat)
			for _, m := range slices.Backward(chat.Messages) {
				var r conversation.Record
				m.fill(&r)
				if !yield(r) {
					return
				}
			}
		}
	}
	read := map[string]bool{} // A message is written again, whole, each time that it changes.
	rewoundTo := ""
	return src.Lines(s.Path, conversation.JSON(func(line *proseLine, r *conversation.Record) {
		switch {
		case rewoundTo != "":
			if line.ID == rewoundTo {
				rewoundTo = ""
			}
		case line.RewindTo != "":
			rewoundTo = line.RewindTo
		case line.ID == "" || !read[line.ID]:
			line.fill(r)
		}
		read[line.ID] = true
	}))
}

func (m *proseMessage) fill(r *conversation.Record) {
	r.Key, r.Time = m.ID, m.Timestamp.Time
	text := cmp.Or(m.DisplayContent.Text(), m.Content.Text())
	switch {
	case m.Type == "error":
		r.Fail(text)
	case m.Type == "gemini":
		r.Say(conversation.Assistant, text)
	case m.Type == "info" && strings.HasPrefix(text, "Request cancelled"):
		r.Interrupt()
	case m.Type != "user":
	case strings.Contains(text, "<state_snapshot>"):
		r.Compact()
	case !conversation.Injected(text):
		r.Say(conversation.User, text)
	}
	for _, call := range m.ToolCalls {
		r.Call(call.ID, call.Name, call.Args)
		r.End(call.ID, call.Status == "error" || call.Status == "cancelled")
	}
}
