package copilot

import (
	"encoding/json"
	"iter"
	"path/filepath"

	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/tail"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{
		Sessions: listSessions, Records: readRecords, About: describe,
		EditTools: []string{"edit", "create"}, SubagentTools: []string{"task"}, PollTools: []string{"read_bash", "read_agent"},
	}
}

type proseLine struct {
	Type      string
	Timestamp lenient.Time
	// Subagent is absent from the main agent's events.
	Subagent lenient.Present `json:"agentId"`
	Data     struct {
		Content             conversation.Content
		Message, ToolCallID string
		Success             *bool
		Context             struct{ Cwd, Branch string }
		ToolRequests        []struct {
			ToolCallID, Name string
			Arguments        json.RawMessage
		}
	}
}

func listSessions(l *conversation.Lister, dir string) {
	for _, path := range l.Files(dir, 1, "events.jsonl") {
		l.Add(conversation.Session{ID: filepath.Base(filepath.Dir(path)), Path: path})
	}
}

func describe(src *conversation.Source, s conversation.Session) conversation.About {
	var line proseLine
	for data := range src.Head(s.Path, tail.Reach) {
		if lenient.Decode(data, &line) {
			break
		}
	}
	return conversation.About{Dir: line.Data.Context.Cwd, Branch: line.Data.Context.Branch, StartedAt: line.Timestamp.Time}
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	return src.Lines(s.Path, conversation.JSON((*proseLine).fill))
}

// fill takes only the calls of a subagent, whose events are in its parent's file.
func (l *proseLine) fill(r *conversation.Record) {
	r.Time = l.Timestamp.Time
	succeeded := l.Data.Success == nil || *l.Data.Success
	switch {
	case l.Type == "tool.execution_complete":
		r.End(l.Data.ToolCallID, !succeeded)
	case bool(l.Subagent):
	case l.Type == "user.message" && !conversation.Injected(l.Data.Content.Text()):
		r.Say(conversation.User, l.Data.Content.Text())
	case l.Type == "assistant.message":
		r.Say(conversation.Assistant, l.Data.Content.Text())
	case l.Type == "session.error":
		r.Fail(l.Data.Message)
	case l.Type == "abort":
		r.Interrupt()
	case l.Type == "session.compaction_complete" && succeeded:
		r.Compact()
	}
	for _, call := range l.Data.ToolRequests {
		r.Call(call.ToolCallID, call.Name, call.Arguments)
	}
}
