package model

import "iter"

// chatRequest is OpenAI's streaming chat completions, which OpenCode, Kilo, Pi, Qwen and Copilot speak.
type chatRequest struct {
	Model    string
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
	chunk := func(delta object, finish any) {
		w.data(encode(object{
			"id": "scripted", "object": "chat.completion.chunk", "model": r.Model,
			"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
			"usage": object{
				"prompt_tokens": u.prompt(), "completion_tokens": u.Output, "total_tokens": u.prompt() + u.Output,
				"prompt_tokens_details": object{"cached_tokens": u.CacheRead}, "completion_tokens_details": object{"reasoning_tokens": u.Reasoning},
			},
		}))
	}
	chunk(object{"role": "assistant"}, nil)
	if call != nil {
		function := object{"name": call.Name, "arguments": call.arguments}
		chunk(object{"tool_calls": []object{{"index": 0, "id": call.id, "type": "function", "function": function}}}, nil)
		chunk(object{}, "tool_calls")
	} else {
		for piece := range text {
			chunk(object{"content": piece}, nil)
		}
		chunk(object{}, "stop")
	}
	w.data("[DONE]")
}
