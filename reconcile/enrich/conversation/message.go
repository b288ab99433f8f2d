package conversation

import (
	"encoding/json"
	"strings"
	"time"
)

// Role is who a message comes from.
type Role string

// The roles. A tool's message is a call or a compaction, and never a call's output.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Mark sets a message apart from a plain prompt, reply or call.
type Mark string

// The marks.
const (
	Failure      Mark = "error"
	Interruption Mark = "interrupted"
	Compaction   Mark = "compaction"
	Subagent     Mark = "subagent"
)

// Message is a prompt, a reply, a tool call or a mark. Its JSON form is a public contract.
type Message struct {
	Role Role      `json:"role"`
	Time time.Time `json:"time,omitzero"`
	// Text is as the agent stored it. For a call it is the command, the file or the like.
	Text string `json:"text"`
	Tool string `json:"tool,omitempty"`
	Mark Mark   `json:"mark,omitempty"`
	// Failed means that a call was refused, or ended in an error.
	Failed bool `json:"failed,omitempty"`

	// Key tells it from the session's other messages, and stays the same while the session grows.
	Key    string          `json:"-"`
	CallID string          `json:"-"`
	Input  json.RawMessage `json:"-"`
	// Open means that a call has no result yet, and Started that it waits for no permission.
	Open, Started bool `json:"-"`
	// Partial means that the text is still being written.
	Partial bool `json:"-"`
	// Response is shared by the messages of one response of the model.
	Response string `json:"-"`
	// Earlier means that another turn is known to have begun after it.
	Earlier bool `json:"-"`
}

// IsCall reports whether the message is a tool call.
func (m *Message) IsCall() bool { return m.Role == Tool && m.Mark != Compaction }

// IsReply reports whether the message is something that the model said.
func (m *Message) IsReply() bool { return m.Role == Assistant && m.Mark == "" }

// Record is what one line or row of a transcript adds to the conversation.
type Record struct {
	// Key is where it is stored.
	Key  string
	Time time.Time
	// Messages are in the order in which they were written.
	Messages []Message
	// Results are the calls that it ends, and Started one that it begins to run.
	Results []Result
	Started string
	// Response names the model's response, where that takes several records.
	Response string
	// Begins marks the start of a turn, for a tool whose turns may have no prompt.
	Begins bool
	// Retry means that a request to the model has failed, and will be made again.
	Retry bool
	// Undo is how many of the turns before it the user has taken back.
	Undo int
	// Link is its place in a transcript that is a tree. See [Source.Branch].
	Link Link
	// Dir and Branch are where the agent was working.
	Dir, Branch string
}

// Result is the end of a tool call.
type Result struct {
	CallID string
	Failed bool
}

// Say adds a prompt or a reply, unless it is blank.
func (r *Record) Say(role Role, text string) {
	if strings.TrimSpace(text) != "" {
		r.Messages = append(r.Messages, Message{Role: role, Text: text})
	}
}

// Call adds a tool call. Some tools store the input as a string of JSON.
func (r *Record) Call(id, tool string, input json.RawMessage) {
	if len(input) > 0 && input[0] == '"' {
		inner := json.RawMessage(Literal(input))
		if json.Valid(inner) {
			input = inner
		}
	}
	r.Messages = append(r.Messages, Message{Role: Tool, Tool: tool, CallID: id, Input: input})
}

// End adds the result of a call.
func (r *Record) End(callID string, failed bool) {
	r.Results = append(r.Results, Result{callID, failed})
}

// Fail adds an error that the agent showed in place of a reply.
func (r *Record) Fail(text string) {
	if text != "" {
		r.Messages = append(r.Messages, Message{Role: Assistant, Mark: Failure, Text: text})
	}
}

// Interrupt marks that the user stopped the turn.
func (r *Record) Interrupt() {
	r.Messages = append(r.Messages, Message{Role: Assistant, Mark: Interruption, Text: "Interrupted"})
}

// Compact marks that the model has only a summary of what came before.
func (r *Record) Compact() {
	r.Messages = append(r.Messages, Message{Role: Tool, Mark: Compaction, Text: "The conversation was compacted"})
}

// Injected reports whether text in the user's name is context that the agent added. That is in a tag
// such as <system-reminder> or <environment_context>. HTML that a person pastes has no - or _ in its tags.
func Injected(text string) bool {
	text = strings.TrimSpace(text)
	end := strings.IndexAny(text, "> \n")
	if end < 0 || text[0] != '<' || !strings.HasSuffix(text, ">") {
		return false
	}
	return strings.ContainsAny(text[1:end], "-_") && strings.Contains(text, "</"+text[1:end]+">")
}

// Tagged returns the text between <tag> and </tag>. The tag may have attributes.
func Tagged(text, tag string) (inner string, found bool) {
	_, rest, found := strings.Cut(text, "<"+tag)
	_, rest, _ = strings.Cut(rest, ">")
	if end := strings.LastIndex(rest, "</"+tag+">"); end >= 0 {
		rest = rest[:end]
	}
	return strings.TrimSpace(rest), found
}

// ParseTime reads an RFC 3339 time, and gives zero for anything else.
func ParseTime(text string) time.Time {
	at, _ := time.Parse(time.RFC3339Nano, text)
	return at
}

// UnixMilli is time.UnixMilli, but zero stands for an unknown time.
func UnixMilli(n int64) time.Time {
	if n <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(n)
}
