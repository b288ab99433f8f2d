// Package gemini reads the files of Gemini CLI.
package gemini

import (
	"context"
	"path/filepath"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/usage"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/lenient"
)

// Usage says where Gemini CLI records its usage, and how to read it.
func Usage() []usage.Format {
	chats := usage.Format{
		Depth: 3, Within: "chats",
		ShortID: func(id string) string {
			start, _, _ := strings.Cut(id, "-")
			return start
		},
		Subagents: func(s *usage.Search, transcript, id string) {
			if filepath.IsLocal(id) {
				s.Folder(filepath.Join(filepath.Dir(transcript), id), 0)
			}
		},
	}
	lines, document := chats, chats
	lines.Patterns, lines.Line, lines.Tasks = []string{"*.jsonl"}, readUsage, readTasks
	document.Patterns, document.Whole = []string{"*.json"}, readUsageDocument
	return []usage.Format{lines, document}
}

type usageMessage struct {
	ID, Timestamp, Type, Model string
	Tokens                     *struct { // null until the reply has ended
		Input, Output          usage.Count
		Cached, Thoughts, Tool int64
	}
}

// readUsage reads a line of a Gemini CLI chat. A message is written again, whole, each time one of
// its tool calls changes.
func readUsage(r *usage.Reader, data []byte) {
	if r.Offset > 0 && !usage.Mentions(data, `"tokens"`) {
		return
	}
	var line struct {
		usageMessage
		SessionID string // on the first line
	}
	switch {
	case !lenient.Decode(data, &line):
	case line.SessionID != "":
		beginUsage(r, line.SessionID)
	default:
		line.add(r)
	}
}

// readUsageDocument reads a chat of an older version, which is one JSON document.
func readUsageDocument(_ context.Context, r *usage.Reader) error {
	var chat struct {
		SessionID string
		Messages  []usageMessage
	}
	if err := usage.ReadDocument(r.Path, &chat); err != nil {
		return err
	}
	beginUsage(r, chat.SessionID)
	for _, message := range chat.Messages {
		message.add(r)
	}
	return nil
}

// beginUsage takes the rest of the scope from the path, which is PROJECT/chats/[PARENT/]FILE.
func beginUsage(r *usage.Reader, session string) {
	r.Scope.Session = session
	chats := filepath.Dir(r.Path)
	if name := filepath.Base(chats); name != "chats" {
		r.Scope.Parent, chats = name, filepath.Dir(chats)
	}
	root, _ := fileio.Read(filepath.Join(filepath.Dir(chats), ".project_root"), fileio.Small) // older versions have none
	r.Scope.Dir = strings.TrimRight(string(root), "\r\n")
}

func (m *usageMessage) add(r *usage.Reader) {
	if m.Type != "gemini" || m.Tokens == nil {
		return
	}
	r.Scope.Model = m.Model
	t := m.Tokens
	tokens := usage.Tokens{Input: t.Input.N + t.Tool, Output: t.Output.N + t.Thoughts, CacheRead: t.Cached}.WithoutCache()
	r.Add(r.Key().Text(m.ID), usage.Response{Tokens: tokens, UnixMilli: usage.UnixMilli([]byte(m.Timestamp)), Unread: usage.Missing(t.Input, t.Output)})
	r.Converse(t.Input.N)
}

func readTasks(data []byte) (tasks agent.Tasks, found bool) {
	var line struct {
		ToolCalls []struct {
			Name, Status string
			Args         struct{ Todos usage.TaskList }
		}
	}
	if !usage.Mentions(data, `"write_todos"`) || !lenient.Decode(data, &line) {
		return tasks, false
	}
	for _, call := range line.ToolCalls {
		if call.Name == "write_todos" && call.Status == "success" {
			tasks, found = call.Args.Todos.Progress(), true
		}
	}
	return tasks, found
}
