package conversation

import (
	"cmp"
	"encoding/json"
	"iter"
	"strings"

	"reconciler/reconcile/system/lenient"
)

// ChatMessage is a message in the form of Anthropic's API, which several tools store with small changes.
type ChatMessage struct {
	Role    string  `json:"role"`
	Content Content `json:"content"`
	// A result may be a message of its own.
	CallID  string `json:"toolCallId"`
	IsError bool   `json:"isError"`
	// These say why a reply ended.
	Stop  string `json:"stopReason"`
	Error string `json:"errorMessage"`
	// AllTyped is set for a tool that adds no context in the user's name.
	AllTyped bool `json:"-"`
}

// AddTo adds the message to a record.
func (m *ChatMessage) AddTo(r *Record) {
	if m.CallID != "" {
		r.End(m.CallID, m.IsError)
		return
	}
	var typed []string
	for _, p := range m.Content {
		switch {
		case p.Type == "toolCall":
			r.Call(p.ID, p.Name, p.Arguments)
		case p.Type == "tool_use":
			r.Call(p.ID, p.Name, p.Input)
		case p.ToolUseID != "":
			r.End(p.ToolUseID, p.IsError)
		case m.Role == string(Assistant) && p.Type == "text":
			r.Say(Assistant, p.Text)
		case m.Role == string(User) && p.Text != "" && (m.AllTyped || !Injected(p.Text)):
			typed = append(typed, p.Text)
		}
	}
	r.Say(User, strings.Join(typed, "\n\n"))
	switch m.Stop {
	case "error":
		r.Fail(m.Error)
	case "aborted":
		r.Interrupt()
	}
}

// ChatLines reads a log that has a whole message on each line, bare or under "message".
func ChatLines(src *Source, s Session) iter.Seq[Record] {
	type chatLine struct {
		ChatMessage
		Nested    *ChatMessage `json:"message"`
		Timestamp lenient.Time `json:"timestamp"`
		// These are in the form of OpenAI's API.
		ResultOf string `json:"tool_call_id"`
		Calls    []struct {
			ID       string
			Function struct {
				Name      string
				Arguments json.RawMessage
			}
		} `json:"tool_calls"`
	}
	return src.Lines(s.Path, JSON(func(line *chatLine, r *Record) {
		r.Time, line.CallID = line.Timestamp.Time, cmp.Or(line.CallID, line.ResultOf)
		cmp.Or(line.Nested, &line.ChatMessage).AddTo(r)
		for _, call := range line.Calls {
			r.Call(call.ID, call.Function.Name, call.Function.Arguments)
		}
	}))
}
