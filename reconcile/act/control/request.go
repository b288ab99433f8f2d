package control

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile/enrich/conversation"
)

// Kind is what sort of answer a request wants.
type Kind = conversation.Kind

// A permission or a plan is approved or denied. A question gets replies, or is denied.
const (
	KindPermission = conversation.KindPermission
	KindQuestion   = conversation.KindQuestion
	KindPlan       = conversation.KindPlan
)

// Request is something that an agent waits for.
type Request struct {
	// ID names this request and no other, ever. It is empty if only the agent's keyboard can answer.
	ID   string `json:"id,omitempty"`
	Kind Kind   `json:"kind"`
	Tool string `json:"tool,omitempty"`
	// Text is all of the request: the command, the edit, the plan or the questions, with every argument.
	Text string `json:"text,omitempty"`
	// Choices are those of the first question.
	Choices   []string   `json:"choices,omitempty"`
	Questions []Question `json:"questions,omitempty"`
}

// Question is one question of a request.
type Question struct {
	Text    string   `json:"text"`
	Choices []string `json:"choices,omitempty"`
	// Notes holds what the agent says of each choice.
	Notes []string `json:"notes,omitempty"`
	// Multiple says that several choices may be picked.
	Multiple bool `json:"multiple,omitempty"`
}

func describe(c conversation.Call) Request {
	request := Request{ID: c.ID, Kind: cmp.Or(c.Kind, KindPermission), Tool: visibleLine(c.Tool)}
	var texts []string
	for _, asked := range c.Questions() {
		question := Question{Text: Visible(cut(asked.Question)), Multiple: asked.Multiple || asked.MultiSelect}
		for _, option := range asked.Options {
			question.Choices = append(question.Choices, visibleLine(option.Label))
			question.Notes = append(question.Notes, visibleLine(option.Description))
		}
		request.Questions, texts = append(request.Questions, question), append(texts, question.Text)
	}
	if len(texts) == 0 {
		request.Text = Visible(cut(describeInput(c.Input)))
		return request
	}
	request.Text, request.Choices = strings.Join(texts, "\n"), request.Questions[0].Choices
	return request
}

// describeInput writes out a tool's arguments, leaving out none. The command or the plan comes first,
// as it is. An edit comes as removed and added lines.
func describeInput(input json.RawMessage) string {
	fields, isObject := orderedFields(input)
	if !isObject {
		return conversation.Literal(input)
	}
	var main string
	var others []string
	for _, f := range fields {
		text := conversation.Literal(f.value)
		switch {
		case main == "" && text != "" && slices.Contains([]string{"command", "cmd", "plan", "patch"}, f.name):
			main = text
		case f.name == "old_string" || f.name == "oldString":
			others = append(others, prefixLines("- ", text))
		case f.name == "new_string" || f.name == "newString":
			others = append(others, prefixLines("+ ", text))
		case strings.Contains(text, "\n"):
			others = append(others, f.name+":\n"+prefixLines("  ", text))
		default:
			others = append(others, f.name+": "+text)
		}
	}
	if main != "" && len(others) > 0 {
		main += "\n\n"
	}
	return main + strings.Join(others, "\n")
}

type field struct {
	name  string
	value json.RawMessage
}

// orderedFields returns an object's fields in the order written, without those that are null.
func orderedFields(object json.RawMessage) (fields []field, isObject bool) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, false
	}
	for decoder.More() {
		name, err := decoder.Token()
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			return nil, false
		}
		if string(value) != "null" {
			fields = append(fields, field{fmt.Sprint(name), value})
		}
	}
	return fields, true
}

func prefixLines(prefix, text string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}
