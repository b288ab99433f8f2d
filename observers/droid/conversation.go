package droid

import (
	"cmp"
	"path/filepath"
	"strings"

	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/tail"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{
		Sessions: listSessions, Records: conversation.ChatLines, About: describe,
		EditTools: []string{"Edit", "MultiEdit", "Create"}, SubagentTools: []string{"Task"},
	}
}

func listSessions(l *conversation.Lister, dir string) {
	for _, path := range l.Files(dir, 1, "*.jsonl") {
		l.Add(conversation.Session{ID: strings.TrimSuffix(filepath.Base(path), ".jsonl"), Path: path})
	}
}

func describe(src *conversation.Source, s conversation.Session) (about conversation.About) {
	for data := range src.Head(s.Path, tail.Reach) {
		var line struct {
			Cwd       string
			Timestamp lenient.Time
		}
		lenient.Decode(data, &line)
		about.Dir, about.StartedAt = cmp.Or(about.Dir, line.Cwd), line.Timestamp.Time
		if !about.StartedAt.IsZero() {
			break
		}
	}
	return about
}
