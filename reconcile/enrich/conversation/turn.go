package conversation

import "encoding/json"

// Turn is the end of a conversation.
type Turn struct {
	Requests []Call `json:"requests"`
	Reply    string `json:"reply"`
	// Error is the one that ended the turn.
	Error string `json:"turn_error"`
	Title string `json:"title"`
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
