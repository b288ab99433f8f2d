package model

import (
	"crypto/rand"
	"iter"
	"strings"
)

// responsesRequest is OpenAI's streaming Responses API, which Codex speaks.
type responsesRequest struct {
	Tools []struct {
		Name  string
		Tools []tool // when this is a namespace
	}
	Input []struct {
		Type, Role      string
		Content, Output blocks
	}
}

func (r *responsesRequest) conversation() conversation {
	var c conversation
	for _, t := range r.Tools {
		if t.Tools == nil {
			c.tools = append(c.tools, tool{Name: t.Name})
		}
		for _, member := range t.Tools {
			c.tools = append(c.tools, tool{Name: member.Name, namespace: t.Name})
		}
	}
	for _, item := range r.Input {
		switch {
		case item.Type == "function_call_output":
			c.answer(item.Output.String())
		case item.Role == "user":
			for _, part := range item.Content {
				c.hear(part.Text)
			}
		}
	}
	return c
}

func (*responsesRequest) respond(w events, call *call, text iter.Seq[string], u Usage) {
	response := object{"id": "resp_" + rand.Text()}
	w.named("response.created", object{"response": response})
	for c := call; c != nil; c = c.next {
		item := object{"type": "function_call", "call_id": c.id, "name": c.Name, "arguments": c.arguments}
		if c.namespace != "" {
			item["namespace"] = c.namespace
		}
		w.named("response.output_item.done", object{"item": item})
	}
	if call == nil {
		item := object{"type": "message", "role": "assistant", "id": "msg_" + rand.Text(), "content": []object{}}
		w.named("response.output_item.added", object{"item": item})
		var all strings.Builder
		for piece := range text {
			all.WriteString(piece)
			w.named("response.output_text.delta", object{"delta": piece})
		}
		item["content"] = []object{{"type": "output_text", "text": all.String()}}
		w.named("response.output_item.done", object{"item": item})
	}
	response["usage"] = object{
		"input_tokens": u.prompt(), "output_tokens": u.Output, "total_tokens": u.prompt() + u.Output,
		"input_tokens_details":  object{"cached_tokens": u.CacheRead, "cache_write_tokens": u.CacheWrite},
		"output_tokens_details": object{"reasoning_tokens": u.Reasoning},
	}
	w.named("response.completed", object{"response": response})
}
