package cline

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/lenient"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{
		Sessions: listSessions, Records: readRecords, About: readAbout,
		IsTranscript: func(path string) bool { return strings.HasSuffix(path, messagesSuffix) },
		EditTools:    []string{"editor", "write_to_file", "replace_in_file"}, SubagentTools: []string{"spawn_agent"},
	}
}

const messagesSuffix = ".messages.json"

// listSessions finds ID/ID.messages.json. The other such files in that folder are its subagents'.
func listSessions(l *conversation.Lister, dir string) {
	for _, path := range l.Files(dir, 1, "*"+messagesSuffix) {
		s := conversation.Session{ID: filepath.Base(filepath.Dir(path)), Path: path}
		if name := strings.TrimSuffix(filepath.Base(path), messagesSuffix); name != s.ID {
			s.ID, s.Parent = s.ID+"/"+name, s.ID
		}
		l.Add(s)
	}
}

func readAbout(src *conversation.Source, s conversation.Session) conversation.About {
	var status struct {
		Cwd       string
		StartedAt lenient.Time `json:"started_at"`
	}
	src.Document(strings.TrimSuffix(s.Path, messagesSuffix)+".json", &status)
	return conversation.About{Dir: status.Cwd, StartedAt: status.StartedAt.Time}
}

type proseMessage struct {
	conversation.ChatMessage
	ID       string
	TS       int64
	Metadata struct{ DisplayRole, Kind string }
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	return func(yield func(conversation.Record) bool) {
		var log struct{ Messages []proseMessage }
		src.Document(s.Path, &log)
		for i, m := range slices.Backward(log.Messages) {
			r := conversation.Record{Key: cmp.Or(m.ID, strconv.Itoa(i)), Time: conversation.UnixMilli(m.TS)}
			m.fill(&r)
			if !yield(r) {
				return
			}
		}
	}
}

func (m *proseMessage) fill(r *conversation.Record) {
	switch {
	case m.Metadata.DisplayRole == "error":
		r.Fail(m.Content.Text())
	case m.Metadata.Kind == "compaction_summary":
		r.Compact()
	case m.Metadata.DisplayRole == "system":
	case m.Role == "user" && strings.HasPrefix(m.Content.Text(), "<user_input"):
		prompt, _ := conversation.Tagged(m.Content.Text(), "user_input")
		r.Say(conversation.User, prompt)
	default:
		m.AddTo(r)
	}
}
