package kimi

import (
	"encoding/json"
	"iter"
	"path/filepath"

	"reconciler/reconcile/enrich/conversation"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{
		Sessions: listSessions, Records: readRecords, About: describe,
		EditTools: []string{"Edit", "Write"}, SubagentTools: []string{"Agent", "AgentSwarm"}, PollTools: []string{"TaskOutput"},
	}
}

// listSessions finds FOLDER/SESSION/agents/AGENT/wire.jsonl.
func listSessions(l *conversation.Lister, dir string) {
	for _, path := range l.Files(dir, 4, "wire.jsonl") {
		s := conversation.Session{ID: filepath.Base(filepath.Join(path, "../../..")), Path: path}
		if name := filepath.Base(filepath.Dir(path)); name != "main" {
			s.ID, s.Parent = s.ID+"/"+name, s.ID
		}
		l.Add(s)
	}
}

func describe(src *conversation.Source, s conversation.Session) conversation.About {
	var state struct {
		Cwd       string
		CreatedAt int64
	}
	src.Document(filepath.Join(s.Path, "../../../state.json"), &state)
	return conversation.About{Dir: state.Cwd, StartedAt: conversation.UnixMilli(state.CreatedAt)}
}

type proseLine struct {
	Type, Reason string
	Time         int64
	Count        int
	Error        struct{ Message string }
	Message      struct {
		Role    string
		Content conversation.Content
		Origin  struct{ Kind string }
	}
	Event struct {
		Type, StepUUID, ToolCallID, Name string

		Args   json.RawMessage
		Part   struct{ Type, Text string }
		Result struct{ IsError bool }
	}
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	return src.Lines(s.Path, conversation.JSON((*proseLine).fill))
}

func (l *proseLine) fill(r *conversation.Record) {
	r.Time, r.Response = conversation.UnixMilli(l.Time), l.Event.StepUUID
	origin := l.Message.Origin.Kind
	switch {
	case l.Type == "context.append_message" && l.Message.Role == "user" && (origin == "" || origin == "user"):
		r.Say(conversation.User, l.Message.Content.Text())
	case l.Event.Type == "content.part" && l.Event.Part.Type == "text":
		r.Say(conversation.Assistant, l.Event.Part.Text)
	case l.Event.Type == "tool.call":
		r.Call(l.Event.ToolCallID, l.Event.Name, l.Event.Args)
	case l.Event.Type == "tool.result":
		r.End(l.Event.ToolCallID, l.Event.Result.IsError)
	case l.Type == "context.apply_compaction":
		r.Compact()
	case l.Type == "context.undo":
		r.Undo = l.Count
	case l.Type == "turn.ended" && l.Reason == "cancelled":
		r.Interrupt()
	case l.Type == "turn.ended":
		r.Fail(l.Error.Message)
	}
}
