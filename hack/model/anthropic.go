package model

import (
	"crypto/rand"
	"encoding/json"
	"iter"
	"net/http"
	"slices"
	"strings"
)

// anthropicRequest is the Messages API, which Claude Code speaks.
type anthropicRequest struct {
	Model    string
	Stream   bool
	Tools    []tool
	Messages []struct {
		Role    string
		Content blocks
	}
}

func (r *anthropicRequest) conversation() conversation {
	c := conversation{tools: r.Tools}
	for _, message := range r.Messages {
		if message.Role != "user" {
			continue
		}
		for _, part := range message.Content {
			if part.Type == "tool_result" {
				c.answer(part.Content.String())
			} else {
				c.hear(part.Text)
			}
		}
	}
	return c
}

func (r *anthropicRequest) respond(w events, call *call, text iter.Seq[string], u Usage) {
	usage := object{
		"input_tokens": u.Input, "output_tokens": u.Output, "cache_read_input_tokens": u.CacheRead, "cache_creation_input_tokens": u.CacheWrite,
		"cache_creation": object{"ephemeral_1h_input_tokens": u.CacheWrite / 3, "ephemeral_5m_input_tokens": u.CacheWrite - u.CacheWrite/3},
	}
	message := object{
		"type": "message", "id": "msg_" + rand.Text(), "role": "assistant", "model": r.Model,
		"content": []object{}, "usage": usage,
	}
	content, stop := object{"type": "text", "text": ""}, "end_turn"
	if call != nil {
		content, stop = object{"type": "tool_use", "id": call.id, "name": call.Name, "input": object{}}, "tool_use"
	}
	if !r.Stream {
		if call != nil {
			content["input"] = json.RawMessage(call.arguments)
		} else {
			content["text"] = strings.Join(slices.Collect(text), "")
		}
		message["content"], message["stop_reason"] = []object{content}, stop
		w.whole(http.StatusOK, message)
		return
	}
	usage["output_tokens"] = 1 // The API gives the full count only at the end.
	w.named("message_start", object{"message": message})
	usage["output_tokens"] = u.Output
	w.named("content_block_start", object{"index": 0, "content_block": content})
	delta := func(d object) { w.named("content_block_delta", object{"index": 0, "delta": d}) }
	if call != nil {
		delta(object{"type": "input_json_delta", "partial_json": call.arguments})
	} else {
		for piece := range text {
			delta(object{"type": "text_delta", "text": piece})
		}
	}
	w.named("content_block_stop", object{"index": 0})
	for index := 1; call != nil && call.next != nil; index++ {
		call = call.next
		w.named("content_block_start", object{"index": index, "content_block": object{"type": "tool_use", "id": call.id, "name": call.Name, "input": object{}}})
		w.named("content_block_delta", object{"index": index, "delta": object{"type": "input_json_delta", "partial_json": call.arguments}})
		w.named("content_block_stop", object{"index": index})
	}
	w.named("message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
	w.named("message_stop", object{})
}
