package qwen

import (
	"encoding/json"
	"iter"
	"path/filepath"
	"strings"

	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/lenient"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader {
	return conversation.Reader{
		Sessions: listSessions, Records: readRecords, About: describe,
		EditTools: []string{"edit", "replace", "write_file", "notebook_edit"}, SubagentTools: []string{"agent", "task"},
	}
}

type proseLine struct {
	Type, Subtype, UUID, Cwd, GitBranch string

	ParentUUID json.RawMessage
	Timestamp  lenient.Time
	Message    struct {
		Parts []struct {
			Text         string
			Thought      bool
			FunctionCall *struct {
				ID, Name string
				Args     json.RawMessage
			}
			FunctionResponse *struct {
				ID       string
				Response struct{ Error lenient.Present }
			}
		}
	}
	SystemPayload struct {
		UIEvent struct {
			Name     string `json:"event.name"`
			Error    string `json:"error_message"`
			PromptID string `json:"prompt_id"`
		}
	}
}

// listSessions finds PROJECT/chats/SESSION.jsonl, and PROJECT/subagents/SESSION/AGENT.jsonl.
func listSessions(l *conversation.Lister, dir string) {
	for _, path := range l.Files(dir, 3, "*.jsonl") {
		id, folder := strings.TrimSuffix(filepath.Base(path), ".jsonl"), filepath.Base(filepath.Dir(path))
		switch {
		case strings.Contains(path[len(dir):], "/chats/"):
			l.Add(conversation.Session{ID: id, Path: path})
		case strings.Contains(path[len(dir):], "/subagents/"):
			l.Add(conversation.Session{ID: folder + "/" + id, Parent: folder, Path: path})
		}
	}
}

func describe(src *conversation.Source, s conversation.Session) conversation.About {
	var line proseLine
	for data := range src.Head(s.Path, conversation.Reach) {
		if lenient.Decode(data, &line) && line.Cwd != "" {
			break
		}
	}
	return conversation.About{Dir: line.Cwd, StartedAt: line.Timestamp.Time}
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	return src.Branch(src.Lines(s.Path, conversation.JSON((*proseLine).fill)))
}

func (l *proseLine) fill(r *conversation.Record) {
	r.Time, r.Dir, r.Branch = l.Timestamp.Time, l.Cwd, l.GitBranch
	r.Link = conversation.Link{ID: l.UUID, Parent: conversation.Literal(l.ParentUUID), First: string(l.ParentUUID) == "null"}
	var text strings.Builder
	for _, p := range l.Message.Parts {
		if !p.Thought && (l.Type == "assistant" || !conversation.Injected(p.Text)) {
			text.WriteString(p.Text)
		}
	}
	// Its requests on the side, such as for a title, log their errors too. A prompt's id is SESSION########N.
	switch event := l.SystemPayload.UIEvent; {
	case event.Name == "qwen-code.api_error" && (event.PromptID == "" || strings.Contains(event.PromptID, "########")):
		r.Fail(event.Error)
	case l.Subtype == "chat_compression":
		r.Compact()
	case l.Type == "user", l.Type == "assistant":
		r.Say(conversation.Role(l.Type), text.String())
	}
	for _, p := range l.Message.Parts {
		if call := p.FunctionCall; call != nil {
			r.Call(call.ID, call.Name, call.Args)
		}
		if result := p.FunctionResponse; result != nil {
			r.End(result.ID, bool(result.Response.Error))
		}
	}
}
