package hooks

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

const (
	// maxPayload is the most that is read from a hook's standard input.
	maxPayload = 64 << 20
	maxPath    = 4096
)

// payload is the part of a hook's input that is kept. Prompts, replies and commands have no field.
type payload struct {
	SessionID      string `json:"session_id"`
	CamelSessionID string `json:"sessionId"`
	Cwd            string `json:"cwd"`
	Transcript     string `json:"transcript_path"`
	Trajectory     string `json:"trajectory_path"`
	ToolName       string `json:"tool_name"`
	Notification   string `json:"notification_type"`
	Source         string `json:"source"`
	Reason         string `json:"reason"`
	AgentID        string `json:"agent_id"`
	ParentSession  string `json:"parent_session_id"`
	CallID         string `json:"tool_call_id"`
	UseID          string `json:"tool_use_id"`
	CursorVersion  string `json:"cursor_version"`
	GrokWorkspace  string `json:"workspaceRoot"`
	Details        struct {
		Type string `json:"type"`
	} `json:"details"`
	BackgroundTasks []task `json:"background_tasks"`
}

// task is work that goes on after a turn's end: a subagent, or a shell command.
type task struct {
	ID   string `json:"id"`
	Type string `json:"type"`
}

var (
	errTooLarge  = errors.New("the payload is over 64 MiB, or names a session or folder that cannot be one")
	errMalformed = errors.New("the payload is not a JSON object")
)

// decode reads one JSON object, and does not wait for the input to end. It takes no input at all
// as an empty object, and skips a field of an unexpected type.
func decode(input io.Reader, limit int64, into any) error {
	limited := &io.LimitedReader{R: input, N: limit}
	buffered := bufio.NewReader(limited)
	if first, _, err := buffered.ReadRune(); err == nil && first != '\uFEFF' {
		_ = buffered.UnreadRune()
	}
	err := json.NewDecoder(buffered).Decode(into)
	wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err == nil, errors.Is(err, io.EOF), mistyped && wrong.Field != "":
		return nil
	case limited.N == 0:
		return errTooLarge
	}
	return errMalformed // the decoder's own message can quote the payload
}

func readPayload(input io.Reader) (*payload, error) {
	p := &payload{}
	if err := decode(input, maxPayload, p); err != nil {
		return nil, err
	}
	p.SessionID, p.CallID = cmp.Or(p.SessionID, p.CamelSessionID), cmp.Or(p.CallID, p.UseID)
	p.Transcript = cmp.Or(p.Transcript, p.Trajectory)
	if p.ParentSession != "" { // a subagent with a session of its own
		p.AgentID, p.SessionID = cmp.Or(p.AgentID, p.SessionID, p.ParentSession), p.ParentSession
	}
	if max(len(p.SessionID), len(p.AgentID), len(p.ToolName), len(p.CallID)) > agent.MaxNativeID || max(len(p.Cwd), len(p.Transcript)) > maxPath {
		return nil, errTooLarge
	}
	if !filepath.IsAbs(p.Cwd) {
		p.Cwd = ""
	}
	return p, nil
}

// fromOtherHost reports whether Cursor or Grok sent the payload. Both run Claude's hooks too.
func (p *payload) fromOtherHost() bool { return p.CursorVersion != "" || p.GrokWorkspace != "" }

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
