package codex

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"

	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/jsonscan"
)

// proseLine is what the conversation takes from a line of a rollout. Tool output is skipped unread.
type proseLine struct {
	kind, time, item, role, name, callID, failure []byte
	content, message, input, output               []byte // as JSON
	// contentKinds says what each part of a message is, such as "user.text". Older versions lack it.
	contentKinds []string
	turns        int64
	isSummary    bool
}

func (l *proseLine) decode(d *jsonscan.Decoder) (whole bool) {
	if d.Peek() != '{' {
		return false
	}
	for key := range d.Fields() {
		switch string(key) {
		case "type":
			l.kind = d.Text()
		case "timestamp":
			l.time = d.Text()
		case "payload":
			l.decodePayload(d)
		case "metadata":
			for name := range d.Fields() {
				l.isSummary = l.isSummary || string(name) == "compaction_output" && d.Peek() == 't'
			}
		}
	}
	return !d.Broken()
}

func (l *proseLine) decodePayload(d *jsonscan.Decoder) {
	for key := range d.Fields() {
		switch string(key) {
		case "type":
			l.item = d.Text()
		case "role":
			l.role = d.Text()
		case "name":
			l.name = d.Text()
		case "call_id":
			l.callID = d.Text()
		case "content":
			l.content = d.Raw()
		case "message":
			l.message = d.Raw()
		case "arguments", "input", "action":
			l.input = d.Raw()
		case "output":
			l.output = d.Raw()
		case "error":
			l.failure = d.TextField("message")
		case "num_turns":
			l.turns = d.Int()
		case "internal_chat_message_metadata_passthrough":
			l.decodePayload(d)
		case "content_item_kinds":
			for range d.Items() {
				l.contentKinds = append(l.contentKinds, string(d.Text()))
			}
		}
	}
}

// event is the Response of a prompt or a reply that comes from an event. See withoutEchoes.
const event = "event"

func decodeProse(data []byte, r *conversation.Record) bool {
	var l proseLine
	if !l.decode(jsonscan.New(data)) {
		return false
	}
	r.Time = conversation.ParseTime(string(l.time))
	switch cmp.Or(string(l.item), string(l.kind)) {
	case "message":
		l.addMessage(r)
	case "user_message":
		r.Say(conversation.User, conversation.Literal(l.message))
		r.Response = event
	case "agent_message":
		r.Say(conversation.Assistant, conversation.Literal(l.message))
		r.Response = event
	case "function_call", "custom_tool_call", "local_shell_call":
		r.Call(string(l.callID), cmp.Or(string(l.name), "shell"), bytes.Clone(l.input))
	case "web_search_call":
		r.Call("", "web_search", bytes.Clone(l.input))
		r.End("", false)
	case "function_call_output", "custom_tool_call_output":
		r.End(string(l.callID), hasFailed(l.output))
	case "task_started", "turn_started":
		r.Begins = true
	case "task_complete", "turn_complete":
		r.Fail(string(l.failure))
	case "error":
		r.Fail(conversation.Literal(l.message))
	case "stream_error":
		r.Retry = true
	case "turn_aborted":
		r.Interrupt()
	case "compacted":
		r.Compact()
	case "thread_rolled_back":
		r.Undo = int(l.turns)
	}
	return true
}

// hasFailed goes by the start of a call's output, since Codex stores no status.
func hasFailed(output []byte) bool {
	start, _, _ := strings.Cut(string(output[:min(len(output), 200)]), `Output:`)
	for _, heading := range []string{"exited with code ", "Exit code: "} {
		if _, code, found := strings.Cut(start, heading); found {
			return !strings.HasPrefix(code, "0")
		}
	}
	return slices.ContainsFunc([]string{`"apply_patch verification failed`, `"patch rejected`, `"aborted`}, func(failure string) bool {
		return strings.HasPrefix(start, failure)
	})
}

func (l *proseLine) addMessage(r *conversation.Record) {
	role := conversation.Role(l.role)
	if l.isSummary || role != conversation.User && role != conversation.Assistant {
		return
	}
	var texts []string
	d := jsonscan.New(l.content)
	for i := range d.Items() {
		text := string(d.TextField("text"))
		if text != "" && (role == conversation.Assistant || l.isTyped(i, text)) {
			texts = append(texts, text)
		}
	}
	r.Say(role, strings.Join(texts, "\n\n"))
}

// isTyped tells a person's words from the context that Codex sends in their name.
func (l *proseLine) isTyped(part int, text string) bool {
	if part < len(l.contentKinds) && l.contentKinds[part] == "user.text" {
		return true
	}
	isContext := part < len(l.contentKinds) && l.contentKinds[part] != "unknown"
	isImageTag := strings.HasPrefix(text, "<image") || text == "</image>"
	return !isContext && !isImageTag && !conversation.Injected(text) && !strings.HasPrefix(text, "<skill>") && !strings.HasPrefix(text, "# AGENTS.md instructions")
}

// withoutEchoes keeps the first of the two lines that older versions write for a prompt or a reply: an
// item and an event, in either order.
func withoutEchoes(records iter.Seq[conversation.Record]) iter.Seq[conversation.Record] {
	return func(yield func(conversation.Record) bool) {
		var held []conversation.Record // a prompt or a reply, and the records without a message before it
		release := func() bool {
			for _, record := range held {
				record.Response = ""
				if !yield(record) {
					return false
				}
			}
			held = held[:0]
			return true
		}
		for record := range records {
			echoed := len(held) > 0 && isEcho(held[0], record)
			if echoed {
				held[0].Messages = nil
			}
			if len(record.Messages) > 0 && !release() {
				return
			}
			held = append(held, record)
			if (echoed || len(held[0].Messages) == 0) && !release() {
				return
			}
		}
		release()
	}
}

func isEcho(newer, older conversation.Record) bool {
	if len(older.Messages) == 0 || newer.Response == older.Response {
		return false
	}
	a, b := newer.Messages[0], older.Messages[0]
	return a.Role == b.Role && strings.TrimSpace(a.Text) == strings.TrimSpace(b.Text)
}
