package model

import (
	"encoding/json"
	"iter"
	"net/http"
)

// geminiRequest is Google's generateContent, which Gemini CLI speaks.
type geminiRequest struct {
	stream   bool
	Tools    []struct{ FunctionDeclarations []tool }
	Contents []struct {
		Role  string
		Parts []struct {
			Text             string
			FunctionResponse *struct{ Response json.RawMessage }
		}
	}
}

func (r *geminiRequest) conversation() conversation {
	var c conversation
	for _, group := range r.Tools {
		c.tools = append(c.tools, group.FunctionDeclarations...)
	}
	for _, content := range r.Contents {
		for _, part := range content.Parts {
			switch {
			case part.FunctionResponse != nil:
				c.answer(string(part.FunctionResponse.Response))
			case content.Role == "user":
				c.hear(part.Text)
			}
		}
	}
	return c
}

func (r *geminiRequest) respond(w events, call *call, text iter.Seq[string], u Usage) {
	chunk := func(part object, finish any) object {
		return object{
			"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": finish}},
			"usageMetadata": object{
				"promptTokenCount": u.prompt(), "cachedContentTokenCount": u.CacheRead, "totalTokenCount": u.prompt() + u.Output,
				"candidatesTokenCount": u.Output - u.Reasoning, "thoughtsTokenCount": u.Reasoning,
			},
		}
	}
	switch {
	case !r.stream:
		// Gemini CLI streams every turn. The rest are checks of its own, which expect JSON.
		w.whole(http.StatusOK, chunk(object{"text": "{}"}, "STOP"))
	case call != nil:
		function := object{"name": call.Name, "args": json.RawMessage(call.arguments)}
		w.data(encode(chunk(object{"functionCall": function}, "STOP")))
	default:
		for piece := range text {
			w.data(encode(chunk(object{"text": piece}, nil)))
		}
		w.data(encode(chunk(object{"text": ""}, "STOP")))
	}
}
