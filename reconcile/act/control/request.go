package control

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"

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
	// ID names this request, with this content, and no other. It is empty if only the agent's keyboard can answer.
	ID   string `json:"id,omitempty"`
	Kind Kind   `json:"kind"`
	Tool string `json:"tool,omitempty"`
	// Text is all of the request: the command, the edit, the plan or the questions, with every argument.
	Text string `json:"text,omitempty"`
	// Choices are those of the first question.
	Choices   []string   `json:"choices,omitempty"`
	Questions []Question `json:"questions,omitempty"`
	// Note is what else a person should know before answering.
	Note string `json:"note,omitempty"`
	// CannotApprove and CannotDeny say why that answer would be refused. Replies count as an approval.
	CannotApprove string `json:"cannot_approve,omitempty"`
	CannotDeny    string `json:"cannot_deny,omitempty"`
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

// Notes returns the sentences to show under the request.
func (r Request) Notes() []string {
	var notes []string
	if r.Note != "" {
		notes = append(notes, r.Note)
	}
	if r.CannotApprove != "" {
		notes = append(notes, "It cannot be approved from here: "+r.CannotApprove+".")
	}
	if r.CannotDeny != "" {
		notes = append(notes, "It cannot be denied from here: "+r.CannotDeny+".")
	}
	return notes
}

// describe returns a request as it is shown. What is not shown whole cannot be approved.
func describe(c conversation.Call, showText bool) Request {
	request := Request{
		ID: c.ID, Kind: cmp.Or(c.Kind, KindPermission), Tool: visibleLine(c.Tool), Note: visibleLine(c.Note),
		CannotApprove: visibleLine(c.CannotApprove), CannotDeny: visibleLine(c.CannotDeny),
	}
	if !showText {
		request.CannotApprove = "[privacy] show_text = false hides its text"
	} else if whole := request.setText(c); !whole {
		request.CannotApprove = "it is too long to show whole"
	}
	if request.ID == "" {
		request.CannotApprove, request.CannotDeny = "", ""
	}
	return request
}

// setText fills in what a call asks, and reports whether nothing had to be cut.
func (r *Request) setText(c conversation.Call) (whole bool) {
	var texts []string
	longest := 0
	for _, asked := range c.Questions() {
		question := Question{Text: Visible(cut(asked.Question)), Multiple: asked.Multiple || asked.MultiSelect}
		longest = max(longest, len(asked.Question))
		for _, option := range asked.Options {
			question.Choices = append(question.Choices, visibleLine(option.Label))
			question.Notes = append(question.Notes, visibleLine(option.Description))
			longest = max(longest, len(option.Label), len(option.Description))
		}
		r.Questions, texts = append(r.Questions, question), append(texts, question.Text)
	}
	if len(texts) > 0 {
		r.Text, r.Choices = strings.Join(texts, "\n"), r.Questions[0].Choices
		return longest <= maxText
	}
	text := describeInput(c.Input, c.Dir)
	r.Text = Visible(cut(text))
	return len(text) <= maxText
}

// commandHeading is the line above a command of several lines.
const commandHeading = "command:\n"

// describeInput writes out a tool's arguments, leaving out none. The command, plan or patch comes first.
// An edit comes as removed and added lines. Other values of several lines are indented, as is such a
// command, so that none of their lines can pass for an argument.
func describeInput(input json.RawMessage, dir string) string {
	fields, isObject := orderedFields(input)
	if !isObject {
		return conversation.Literal(input)
	}
	var main string
	var others []string
	for _, f := range fields {
		text := conversation.Literal(f.value)
		isCommand := f.name == "command" || f.name == "cmd"
		switch {
		case string(f.value) == "null": // to a tool, this may mean "delete it"
			others = append(others, argument(quoteOddName(f.name), "null"))
		case main == "" && isCommand && strings.Contains(text, "\n"):
			main = commandHeading + prefixLines("  ", text)
		case main == "" && text != "" && (isCommand || f.name == "plan" || f.name == "patch"):
			main = text
		case f.name == "old_string" || f.name == "oldString":
			others = append(others, prefixLines("- ", text))
		case f.name == "new_string" || f.name == "newString":
			others = append(others, prefixLines("+ ", text))
		default:
			others = append(others, argument(quoteOddName(f.name), text))
		}
	}
	if dir != "" {
		others = append(others, argument("(in folder)", dir))
	}
	if main != "" && len(others) > 0 {
		main += "\n\n"
	}
	return main + strings.Join(others, "\n")
}

func argument(name, text string) string {
	if strings.Contains(text, "\n") {
		return name + ":\n" + prefixLines("  ", text)
	}
	return name + ": " + text
}

// quoteOddName quotes a name that could pass for something else, since the model chooses names too.
func quoteOddName(name string) string {
	isOdd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	if name == "" || strings.ContainsFunc(name, isOdd) {
		return strconv.Quote(name)
	}
	return name
}

type field struct {
	name  string
	value json.RawMessage
}

// orderedFields returns an object's fields in the order written.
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
		fields = append(fields, field{fmt.Sprint(name), value})
	}
	return fields, true
}

func prefixLines(prefix, text string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}
