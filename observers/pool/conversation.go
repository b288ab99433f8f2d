package pool

import (
	"encoding/json"
	"iter"

	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/lenient"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader { return conversation.Reader{Records: readRecords} }

type proseLine struct {
	Type      string       `json:"type"`
	Timestamp lenient.Time `json:"timestamp"`
	Input     struct {
		Prompt string `json:"prompt"`
	} `json:"session_input"`
	Call struct {
		ID   string          `json:"id"`
		Name string          `json:"name"`
		Args json.RawMessage `json:"args"`
	} `json:"tool_call_parsed"`
	Result struct {
		ID string `json:"id"`
	} `json:"tool_call_result"`
	Message struct {
		Text string `json:"assistant_message"`
	} `json:"assistant_message_end"`
	// Error is shown whole, since its fields are not known.
	Error json.RawMessage `json:"session_error"`
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	return src.Lines(s.Path, conversation.JSON(func(line *proseLine, r *conversation.Record) {
		r.Time = line.Timestamp.Time
		switch line.Type {
		case "session.input":
			r.Messages = []conversation.Message{{Role: conversation.User, Text: line.Input.Prompt}}
		case "assistant_message.end":
			r.Say(conversation.Assistant, line.Message.Text)
		case "tool_call.parsed":
			r.Call(line.Call.ID, line.Call.Name, line.Call.Args)
		case "tool_call.result":
			r.End(line.Result.ID, false)
		case "session.error":
			r.Fail(conversation.Literal(line.Error))
		}
	}))
}
