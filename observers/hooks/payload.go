package hooks

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/lenient"
	"reconciler/resources/catalogue"
)

const (
	// maxPayload is the most that is read from a hook's standard input.
	maxPayload = 64 << 20
	maxPath    = 4096
)

// payload is the part of a hook's input that the rules use. Prompts, replies and commands have no field.
type payload struct {
	SessionID, AgentID string
	Cwd, Transcript    string
	ToolName, CallID   string
	Source, Reason     string
	BackgroundTasks    []task
}

// object is a hook's input, decoded only as far as it is asked for.
type object map[string]json.RawMessage

// text returns the string at a dotted path, or "".
func (o object) text(path string) (text string) {
	if path == "" {
		return ""
	}
	name, rest, _ := strings.Cut(path, ".")
	value := o[name]
	for step := range strings.FieldsFuncSeq(rest, func(r rune) bool { return r == '.' }) {
		var members object
		var items []json.RawMessage
		if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(value, &items) == nil && i < len(items) {
			value = items[i]
		} else {
			_ = json.Unmarshal(value, &members) // anything but an object has no members
			value = members[step]
		}
	}
	_ = json.Unmarshal(value, &text) // a value of another type counts as missing
	return text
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
	_, err := lenient.Skipped(json.NewDecoder(buffered).Decode(into))
	switch {
	case err == nil, errors.Is(err, io.EOF):
		return nil
	case limited.N == 0:
		return errTooLarge
	}
	return errMalformed // the decoder's own message can quote the payload
}

// payload takes each fact from the tool's own place for it, or else from under its usual name.
func (o object) payload(places catalogue.Payload) (*payload, error) {
	p := &payload{
		SessionID:  cmp.Or(o.text(places.SessionID), o.text("session_id"), o.text("sessionId")),
		AgentID:    cmp.Or(o.text(places.AgentID), o.text("agent_id")),
		Cwd:        cmp.Or(o.text(places.Cwd), o.text("cwd")),
		Transcript: cmp.Or(o.text(places.Transcript), o.text("transcript_path")),
		ToolName:   cmp.Or(o.text(places.ToolName), o.text("tool_name")),
		CallID:     cmp.Or(o.text(places.CallID), o.text("tool_call_id"), o.text("tool_use_id")),
		Source:     o.text("source"),
		Reason:     o.text("reason"),
	}
	_ = json.Unmarshal(o["background_tasks"], &p.BackgroundTasks) // most tools send none
	if parent := o.text(places.ParentSessionID); parent != "" && !sameSuffix(parent, p.SessionID, places.SuffixAfter) {
		p.AgentID, p.SessionID = cmp.Or(p.AgentID, p.SessionID, parent), parent
	}
	if max(len(p.SessionID), len(p.AgentID), len(p.ToolName), len(p.CallID)) > agent.MaxNativeID || max(len(p.Cwd), len(p.Transcript)) > maxPath {
		return nil, errTooLarge
	}
	if !filepath.IsAbs(p.Cwd) {
		p.Cwd = ""
	}
	return p, nil
}

// sameSuffix reports whether two ids have the same text after the last occurrence of a separator.
func sameSuffix(a, b, separator string) bool {
	i := strings.LastIndex(a, separator)
	return separator != "" && i >= 0 && strings.HasSuffix(b, a[i:])
}

// sentByOther reports whether the input has the mark of another tool, which is running this one's hooks.
func (o object) sentByOther(tool string) bool {
	for field := range o {
		if sender := catalogue.NameWithMark(field); sender != "" && sender != tool && o.text(field) != "" {
			return true
		}
	}
	return false
}

// meaning returns the signal of the first event that fits, or "".
func (o object) meaning(name, toolName string, events []catalogue.Event) catalogue.Signal {
	for _, event := range events {
		fits := event.Name == name && (event.Matcher == "" || toolName == "" || event.Matcher == toolName)
		for path, want := range event.When {
			if path == "tool_name" { // some tools put a namespace in front
				fits = fits && toolName[strings.LastIndex(toolName, ".")+1:] == want
			} else {
				fits = fits && o.text(path) == want
			}
		}
		if fits {
			return event.Means
		}
	}
	return ""
}

// genericEvents are the events that any tool may send, for connecting one by hand.
func genericEvents() []catalogue.Event {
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
