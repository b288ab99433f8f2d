package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/regular"
	"reconciler/resources/catalogue"
)

// maxPayload is the most that is read from a hook's standard input.
const maxPayload = 64 << 20

// payload is the part of a hook's input that is kept. Prompts, replies and commands have no field.
type payload struct {
	SessionID      string `json:"session_id"`
	CamelSessionID string `json:"sessionId"`
	Cwd            string `json:"cwd"`
	Transcript     string `json:"transcript_path"`
	ToolName       string `json:"tool_name"`
	Notification   string `json:"notification_type"`
	Source         string `json:"source"`
	Reason         string `json:"reason"`
	AgentID        string `json:"agent_id"`
	// Cursor runs Claude's hooks too, and says so here.
	CursorVersion string `json:"cursor_version"`
	Details       struct {
		Type string `json:"type"`
	} `json:"details"`
	BackgroundTasks []task `json:"background_tasks"`
}

// task is work that goes on after a turn's end: a subagent, or a shell command.
type task struct {
	ID   string `json:"id"`
	Type string `json:"type"`
}

var errPayload = errors.New("the payload is over 64 MiB, or names a session or folder that cannot be one")

// readPayload takes no input at all as an empty object, and skips a field of an unexpected type.
func readPayload(input io.Reader) (*payload, error) {
	data, err := io.ReadAll(io.LimitReader(input, maxPayload+1))
	if err != nil || len(data) > maxPayload {
		return nil, cmp.Or(err, errPayload)
	}
	p := &payload{}
	if data = regular.TrimBOM(data); strings.TrimSpace(string(data[:min(len(data), 64)])) != "" || len(data) > 64 {
		err = json.Unmarshal(data, p)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!ok || wrong.Field == "") {
		return nil, err
	}
	p.SessionID = cmp.Or(p.SessionID, p.CamelSessionID)
	const maxPath = 4096
	if max(len(p.SessionID), len(p.AgentID), len(p.ToolName)) > agent.MaxNativeID || max(len(p.Cwd), len(p.Transcript)) > maxPath {
		return nil, errPayload
	}
	return p, nil
}

// field returns the value that a catalogue event's `when` may ask for.
func (p *payload) field(name string) string {
	switch name {
	case "notification_type":
		return p.Notification
	case "tool_name": // some tools put a namespace in front
		return p.ToolName[strings.LastIndex(p.ToolName, ".")+1:]
	case "source":
		return p.Source
	case "reason":
		return p.Reason
	case "details_type":
		return p.Details.Type
	}
	return ""
}

// meaning returns the signal of the first event that fits, or "".
func (p *payload) meaning(name string, events []catalogue.Event) catalogue.Signal {
	for _, event := range events {
		fits := event.Name == name && (event.Matcher == "" || p.ToolName == "" || event.Matcher == p.ToolName)
		for field, value := range event.When {
			fits = fits && p.field(field) == value
		}
		if fits {
			return event.Means
		}
	}
	return ""
}

// plainEvents are the events that any tool may send, for wiring one up by hand.
func plainEvents() []catalogue.Event {
	notification := func(kind string, means catalogue.Signal) catalogue.Event {
		return catalogue.Event{Name: "notification", When: map[string]string{"notification_type": kind}, Means: means}
	}
	return []catalogue.Event{
		{Name: "session-start", Means: catalogue.SessionStart},
		{Name: "prompt-submit", Means: catalogue.TurnStart},
		{Name: "pre-tool-use", Means: catalogue.ToolStart},
		{Name: "post-tool-use", Means: catalogue.ToolEnd},
		notification("", catalogue.Waits),
		notification("permission_prompt", catalogue.AsksPermission),
		notification("elicitation_dialog", catalogue.AsksQuestion),
		{Name: "stop", Means: catalogue.TurnCompleted},
		{Name: "session-end", Means: catalogue.SessionEnd},
	}
}
