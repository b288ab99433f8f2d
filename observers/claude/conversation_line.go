package claude

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/jsonscan"
)

// proseLine is what the conversation takes from a line of a transcript. Tool output is most of a file,
// and is skipped unread.
type proseLine struct {
	kind, subtype, time, dir, branch []byte
	uuid, parent, logicalParent      []byte
	response, startedCall            []byte

	content, attachment []byte // as JSON

	noParent, sidechain     bool
	addedByClaude, apiError bool
	// byPerson means that a person or their script sent the line. Older versions do not say.
	byPerson bool
}

func (l *proseLine) decode(d *jsonscan.Decoder) (whole bool) {
	if d.Peek() != '{' {
		return false
	}
	for key := range d.Fields() {
		switch string(key) {
		case "type":
			l.kind = d.Text()
		case "subtype":
			l.subtype = d.Text()
		case "timestamp":
			l.time = d.Text()
		case "cwd":
			l.dir = d.Text()
		case "gitBranch":
			l.branch = d.Text()
		case "uuid":
			l.uuid = d.Text()
		case "parentUuid":
			l.noParent = d.Peek() == 'n'
			l.parent = d.Text()
		case "logicalParentUuid":
			l.logicalParent = d.Text()
		case "toolUseId":
			l.startedCall = d.Text()
		case "isSidechain":
			l.sidechain = d.Peek() == 't'
		case "isMeta", "isCompactSummary":
			l.addedByClaude = l.addedByClaude || d.Peek() == 't'
		case "promptSource":
			l.byPerson = slices.Contains([]string{"typed", "queued", "sdk"}, string(d.Text()))
		case "isApiErrorMessage":
			l.apiError = d.Peek() == 't'
		case "attachment":
			l.attachment = d.Raw()
		case "message":
			l.decodeMessage(d)
		}
	}
	return !d.Broken()
}

func (l *proseLine) decodeMessage(d *jsonscan.Decoder) {
	for key := range d.Fields() {
		switch string(key) {
		case "id":
			l.response = d.Text()
		case "content":
			l.content = d.Raw()
		}
	}
}

func (l *proseLine) fill(r *conversation.Record) {
	r.Link = conversation.Link{ID: string(l.uuid), Parent: cmp.Or(string(l.parent), string(l.logicalParent))}
	r.Time, r.Dir = conversation.ParseTime(string(l.time)), string(l.dir)
	if string(l.branch) != "HEAD" { // detached, or outside git
		r.Branch = string(l.branch)
	}
	switch string(l.kind) {
	case "assistant":
		r.Response = string(l.response)
		readContent(r, l.content, func(text string) { l.addReply(r, text) })
	case "user":
		l.addPrompt(r, l.content)
		r.Link.First = l.noParent && len(r.Messages) > 0
	case "attachment":
		l.addQueuedPrompt(r)
		r.Link.First = l.noParent
	case "call-started":
		r.Started = string(l.startedCall)
	case "system":
		r.Retry = string(l.subtype) == "api_error"
		if string(l.subtype) == "compact_boundary" {
			r.Compact()
		}
	}
}

func (l *proseLine) addReply(r *conversation.Record, text string) {
	switch {
	case l.apiError:
		r.Fail(text)
	case text != "No response requested.": // Claude writes that when it resumes a turn that was cut short.
		r.Say(conversation.Assistant, text)
	}
}

// addQueuedPrompt reads a prompt that was typed during a turn.
func (l *proseLine) addQueuedPrompt(r *conversation.Record) {
	var prompt []byte
	d := jsonscan.New(l.attachment)
	for key := range d.Fields() {
		switch string(key) {
		case "type":
			if string(d.Text()) != "queued_command" {
				return
			}
		case "isMeta":
			l.addedByClaude = d.Peek() == 't'
		case "prompt":
			prompt = d.Raw()
		}
	}
	l.addPrompt(r, prompt)
}

// addPrompt tells a person's words from what Claude writes in their name.
func (l *proseLine) addPrompt(r *conversation.Record, content []byte) {
	var typed []string
	readContent(r, content, func(text string) {
		switch {
		case l.addedByClaude:
		case strings.HasPrefix(text, "[Request interrupted by user"):
			r.Interrupt()
		case strings.HasPrefix(text, "<command-message>"): // a skill; a built-in command begins with its name
			name, _ := conversation.Tagged(text, "command-name")
			arguments, _ := conversation.Tagged(text, "command-args")
			typed = append(typed, strings.TrimSpace(name+" "+arguments))
		case strings.HasPrefix(text, "<bash-input>"):
			command, _ := conversation.Tagged(text, "bash-input")
			typed = append(typed, "!"+command)
		case !l.isContext(text):
			typed = append(typed, text)
		}
	})
	r.Say(conversation.User, strings.Join(typed, "\n\n"))
}

// isContext allows that a person writes a whole prompt in tags of their own, such as <user_story>.
func (l *proseLine) isContext(text string) bool {
	begins := func(tag string) bool { return strings.HasPrefix(strings.TrimSpace(text), tag) }
	claudesTag := slices.ContainsFunc([]string{"<system-reminder", "<ide_", "<command-", "<local-command-", "<bash-"}, begins)
	return begins("<task-notification>") || conversation.Injected(text) && (claudesTag || !l.byPerson)
}

// readContent adds the calls and results in a message's content, and gives each text to onText.
func readContent(r *conversation.Record, content []byte, onText func(string)) {
	d := jsonscan.New(content)
	if d.Peek() == '"' {
		onText(string(d.Text()))
		return
	}
	for range d.Items() {
		var kind, text, id, name, input []byte
		failed := false
		for key := range d.Fields() {
			switch string(key) {
			case "type":
				kind = d.Text()
			case "text":
				text = d.Text()
			case "id", "tool_use_id":
				id = d.Text()
			case "name":
				name = d.Text()
			case "input":
				input = bytes.Clone(d.Raw())
			case "is_error":
				failed = d.Peek() == 't'
			}
		}
		switch {
		case string(kind) == "text":
			onText(string(text))
		case string(kind) == "image":
			onText("[image]")
		case bytes.HasSuffix(kind, []byte("tool_use")):
			r.Call(string(id), string(name), input)
		case bytes.HasSuffix(kind, []byte("tool_result")):
			r.End(string(id), failed)
		}
	}
}
