package conversation

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Content is a message's content, which is either a string or a list of parts.
type Content []Part

// Part is a piece of a message: text, a tool call or its result.
type Part struct {
	Type      string          `json:"type"`
	Text      string          `json:"text"`
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Input     json.RawMessage `json:"input"`
	Arguments json.RawMessage `json:"arguments"`
	ToolUseID string          `json:"tool_use_id"`
	IsError   bool            `json:"is_error"`
}

// UnmarshalJSON takes content of any other shape as empty.
func (c *Content) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*c = Content{{Type: "text", Text: Literal(data)}}
	} else {
		_ = json.Unmarshal(data, (*[]Part)(c))
	}
	return nil
}

// Text joins the parts that are text.
func (c Content) Text() string {
	var texts []string
	for _, p := range c {
		if p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// Literal returns a string's text, and any other value's JSON.
func Literal(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) == nil {
		return text
	}
	return string(value)
}
