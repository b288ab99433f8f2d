package conversation

import (
	"encoding/json"
	"slices"
)

// Turn is the end of a conversation. A reader fills it from the newest line back.
type Turn struct {
	Requests []Call `json:"requests"`
	Reply    string `json:"reply"`
	// Error is the one that ended the turn.
	Error string `json:"turn_error"`
	Title string `json:"title"`

	closed map[string]bool
}

// CloseCall notes a call that has started or has its result.
func (t *Turn) CloseCall(callID string) {
	if t.closed == nil {
		t.closed = map[string]bool{}
	}
	t.closed[callID] = true
}

// AddCall notes a tool call, which is a request unless a later line closed it.
func (t *Turn) AddCall(callID, tool string, input json.RawMessage) {
	if t.closed[callID] {
		return
	}
	// Some logs hold the arguments as a string of JSON.
	if inner := json.RawMessage(Literal(input)); json.Valid(inner) {
		input = inner
	}
	request := Call{Kind: KindQuestion, Tool: tool, Input: input}
	if len(request.Questions()) == 0 {
		request.Kind = KindPermission
	}
	t.Requests = slices.Insert(t.Requests, 0, request)
}

// Kind is what sort of answer a request wants.
type Kind string

// The kinds of request.
const (
	KindPermission Kind = "permission"
	KindQuestion   Kind = "question"
	KindPlan       Kind = "plan"
)

// Call is a request as an agent words it.
type Call struct {
	ID    string          `json:"id"`
	Kind  Kind            `json:"kind"`
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input"`
	// Dir is the folder that it would run in, if its input does not say.
	Dir string `json:"dir"`
	// Note is what else a person should know before answering.
	Note string `json:"note"`
	// CannotApprove and CannotDeny say why that answer would do more, or less, than it says.
	CannotApprove string `json:"cannot_approve"`
	CannotDeny    string `json:"cannot_deny"`
}

// Question has the fields that the agents' question tools share.
type Question struct {
	ID          string `json:"id"`
	Question    string `json:"question"`
	Multiple    bool   `json:"multiple"`
	MultiSelect bool   `json:"multiSelect"`
	Options     []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
}

// Questions returns what a question asks, and nothing for another kind of request.
func (c Call) Questions() []Question {
	var input struct {
		Questions []Question `json:"questions"`
	}
	if c.Kind != KindQuestion || json.Unmarshal(c.Input, &input) != nil {
		return nil
	}
	return input.Questions
}
