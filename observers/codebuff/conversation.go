package codebuff

import (
	"encoding/json"
	"iter"
	"slices"
	"strconv"

	"reconciler/reconcile/enrich/conversation"
)

// Conversation reads its transcripts.
func Conversation() conversation.Reader { return conversation.Reader{Records: readRecords} }

type proseMessage struct {
	Variant, Content, UserError string

	Blocks []struct {
		Type, ToolCallID, ToolName string

		Content conversation.Content
		Input   json.RawMessage
	}
}

func readRecords(src *conversation.Source, s conversation.Session) iter.Seq[conversation.Record] {
	return func(yield func(conversation.Record) bool) {
		var messages []proseMessage
		src.Document(s.Path, &messages)
		for i, m := range slices.Backward(messages) {
			r := conversation.Record{Key: strconv.Itoa(i)}
			m.fill(&r)
			if !yield(r) {
				return
			}
		}
	}
}

func (m *proseMessage) fill(r *conversation.Record) {
	if m.Variant == "user" {
		r.Say(conversation.User, m.Content)
		return
	}
	for _, block := range m.Blocks {
		switch block.Type {
		case "text":
			r.Say(conversation.Assistant, block.Content.Text())
		case "tool":
			r.Call(block.ToolCallID, block.ToolName, block.Input)
			if block.ToolName != "ask_user" { // which has another type once it is answered
				r.End(block.ToolCallID, false)
			}
		}
	}
	r.Fail(m.UserError)
}
