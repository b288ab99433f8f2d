package conversation

import (
	"encoding/json"
	"slices"
)

// Turn is the end of a conversation. A reader fills it from the newest line back.
type Turn struct {
	Requests []Call `json:"requests"`
	Reply    string `json:"reply"`
	Title    string `json:"title"`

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
