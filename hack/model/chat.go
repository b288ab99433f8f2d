package model

import (
	"iter"
	"net/http"
	"slices"
	"strings"
)

// chatRequest is OpenAI's chat completions, which OpenCode, Kilo, Pi, Qwen and Copilot speak.
type chatRequest struct {
	Model    string
	Stream   bool
	Tools    []struct{ Function tool }
	Messages []struct {
		Role    string
		Content blocks
	}
}

func (r *chatRequest) conversation() conversation {
	var c conversation
	for _, t := range r.Tools {
		if t.Function.Name == "ask_user" {
			t.Function.variant = asForm
		}
		if t.Function.Name == "AskUserQuestion" {
			t.Function.variant = inSnakeCase
		}
		c.tools = append(c.tools, t.Function)
		if t.Function.Name == "tool_search" { // Qwen lists its question tool only once it has been searched for.
			c.tools = append(c.tools, tool{Name: "ask_user_question"})
		}
	}
	for _, message := range r.Messages {
		switch message.Role {
		case "tool":
			c.answer(message.Content.String())
		case "user":
			for _, part := range message.Content {
				c.hear(part.Text)
			}
		}
	}
	return c
}

func (r *chatRequest) respond(w events, call *call, text iter.Seq[string], u Usage) {
	body := func(kind, field string, content object, finish any) object {
		return object{
			"id": "scripted", "object": kind, "created": 0, "model": r.Model,
			"choices": []object{{"index": 0, field: content, "finish_reason": finish}},
			"usage": object{
				"prompt_tokens": u.prompt(), "completion_tokens": u.Output, "total_tokens": u.prompt() + u.Output,
				"prompt_tokens_details": object{"cached_tokens": u.CacheRead}, "completion_tokens_details": object{"reasoning_tokens": u.Reasoning},
			},
		}
	}
	if !r.Stream && len(r.Tools) == 0 { // as Qwen's compaction is
		message := object{"role": "assistant", "content": strings.Join(slices.Collect(text), "")}
		w.whole(http.StatusOK, body("chat.completion", "message", message, "stop"))
		return
	}
	chunk := func(delta object, finish any) { w.data(encode(body("chat.completion.chunk", "delta", delta, finish))) }
	chunk(object{"role": "assistant"}, nil)
	if call != nil {
		for index := 0; call != nil; index, call = index+1, call.next {
			function := object{"name": call.Name, "arguments": call.arguments}
			chunk(object{"tool_calls": []object{{"index": index, "id": call.id, "type": "function", "function": function}}}, nil)
		}
		chunk(object{}, "tool_calls")
	} else {
		for piece := range text {
			chunk(object{"content": piece}, nil)
		}
		chunk(object{}, "stop")
	}
	w.data("[DONE]")
}
