package usage

import (
	"context"
	"path/filepath"
	"strings"

	"reconciler/reconcile/system/fileio"
)

type geminiMessage struct {
	ID, Timestamp, Type, Model string
	Tokens                     struct{ Input, Output, Cached, Thoughts, Tool int64 }
}

// readGemini reads a line of a Gemini CLI chat. A message is written again, whole, each time one of
// its tool calls changes.
func readGemini(r *reader, data []byte) {
	if r.Offset > 0 && !mentions(data, `"tokens"`) {
		return
	}
	var line struct {
		geminiMessage
		SessionID string // on the first line
	}
	switch {
	case !unmarshal(data, &line):
	case line.SessionID != "":
		beginGemini(r, line.SessionID)
	default:
		line.add(r)
	}
}

// readGeminiDocument reads a chat of an older version, which is one JSON document.
func readGeminiDocument(_ context.Context, r *reader) error {
	var chat struct {
		SessionID string
		Messages  []geminiMessage
	}
	if err := readDocument(r.path, &chat); err != nil {
		return err
	}
	beginGemini(r, chat.SessionID)
	for _, message := range chat.Messages {
		message.add(r)
	}
	return nil
}

// beginGemini takes the rest of the scope from the path, which is PROJECT/chats/[PARENT/]FILE.
func beginGemini(r *reader, session string) {
	r.Scope.Session = session
	chats := filepath.Dir(r.path)
	if name := filepath.Base(chats); name != "chats" {
		r.Scope.Parent, chats = name, filepath.Dir(chats)
	}
	root, _ := fileio.Read(filepath.Join(filepath.Dir(chats), ".project_root"), fileio.Small) // older versions have none
	r.Scope.Dir = strings.TrimRight(string(root), "\r\n")
}

func (m *geminiMessage) add(r *reader) {
	if m.Type != "gemini" {
		return
	}
	r.Scope.Model = m.Model
	t := m.Tokens
	tokens := Tokens{Input: t.Input + t.Tool, Output: t.Output + t.Thoughts, CacheRead: t.Cached}.withoutCache()
	r.add(r.digest().text(m.ID), Response{Tokens: tokens, UnixMilli: unixMilli([]byte(m.Timestamp))})
	r.converse(t.Input)
}
