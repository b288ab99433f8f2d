package agent

import (
	"strings"
	"time"
)

// Activity is what a working agent is doing. It has neither the command nor the file, which are prose.
type Activity struct {
	// Tool is the tool call that is under way.
	Tool string `json:"tool,omitempty"`
	// Since is when that call, or the retrying, began.
	Since time.Time `json:"since,omitzero"`
	// Repeats is how many times in a row the turn has made its latest call, if more than once.
	Repeats int `json:"repeats,omitempty"`
	// Retrying means that its request to the model has failed, and that it is trying again.
	Retrying bool `json:"retrying,omitempty"`
	// ProgressAt is when its conversation last gained a message or a result.
	ProgressAt time.Time `json:"-"`
}

// IsZero keeps an activity with nothing to show out of JSON.
func (a Activity) IsZero() bool { return a.Tool == "" && a.Repeats == 0 && !a.Retrying }

// ToolCallName returns a call's name if it can be one. A model writes it, so it could be any text.
func ToolCallName(name string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:"
	if name == "" || len(name) > 128 || strings.Trim(name, letters) != "" {
		return "tool"
	}
	return name
}
