package model

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A conversation is what the script needs from a request, whichever API it came by.
type conversation struct {
	prompt   string // the latest text that a person, or a parent agent, wrote
	answered bool   // a tool call made since that prompt has its result
	result   string // that result
	tools    []tool
}

// hear notes a user's message. Agents send context of their own in the user's name, in tags.
func (c *conversation) hear(text string) {
	if _, prompt, dated := strings.Cut(text, "</current_datetime>"); dated { // as Copilot's are
		text = prompt
	}
	if _, prompt, tagged := strings.Cut(text, "<user_query>"); tagged && strings.HasPrefix(text, "<user_") { // as Grok's are
		text, _, _ = strings.Cut(prompt, "</user_query>")
	}
	if _, prompt, _ := strings.Cut(text, ">"); strings.HasPrefix(text, "<user_input") { // as Cline's are
		text, _, _ = strings.Cut(prompt, "</user_input>")
	}
	if text = strings.TrimSpace(text); text != "" && !strings.HasPrefix(text, "<") {
		c.prompt, c.answered, c.result = text, false, ""
	}
}

func (c *conversation) answer(result string) { c.answered, c.result = true, result }

// A reply is a refusal, a tool call, or text that may follow a delay.
type reply struct {
	refusal string
	call    *call
	opening string // comes before the delay
	delay   time.Duration
	text    string
}

// noted is the reply to a prompt with no keyword.
const noted = "Noted."

var order = regexp.MustCompile(`(?:(\w+) )?\b(SAY|SLOW|RUN|ASK|SUB|FAIL|PLAN|TOOL)\b *(.*)`)

func (c *conversation) reply() reply {
	found := order.FindStringSubmatch(c.prompt)
	// Requests for a title or a summary quote the prompt, but offer no tools.
	if found == nil || len(c.tools) == 0 {
		return reply{text: noted}
	}
	label, keyword, rest := found[1], found[2], strings.TrimSpace(found[3])
	done := reply{text: Done(label)}
	switch {
	case keyword == "TOOL" && c.answered:
		return reply{text: c.result + "\n\n" + done.text}
	case keyword == "SAY" || c.answered:
		return done
	case keyword == "PLAN":
		return reply{text: "<proposed_plan>\n" + done.text + "\n</proposed_plan>"}
	case keyword == "FAIL":
		return reply{refusal: Refused(label)}
	case keyword == "SLOW":
		seconds, err := strconv.Atoi(rest)
		if err != nil {
			return reply{refusal: fmt.Sprintf("SLOW wants a number of seconds, not %q", rest)}
		}
		done.opening, done.delay = Begun(label), time.Duration(seconds)*time.Second
		return done
	}
	call, err := pickAll(c.tools, keyword, rest)
	if err != nil {
		return reply{refusal: keyword + ": " + err.Error()}
	}
	return reply{call: call}
}

// Begun is the first line of the reply to "label SLOW n".
func Begun(label string) string { return strings.TrimSpace("Counting " + label) }

// Done is the text that ends the turn whose prompt began with label.
func Done(label string) string { return strings.TrimSpace("Finished " + label) }

// Refused is the message of the API error that "label FAIL" brings.
func Refused(label string) string { return strings.TrimSpace("Refused " + label) }

// blocks is a message's content. Three of the APIs send either a string or a list of parts.
type blocks []block

type block struct {
	Type    string
	Text    string
	Content blocks // of a tool result
}

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{Text: text}}
		return nil
	}
	return json.Unmarshal(data, (*[]block)(b))
}

func (b blocks) String() string {
	var all strings.Builder
	for _, part := range b {
		all.WriteString(part.Text)
	}
	return all.String()
}
