package watch

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/transcript"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
)

// messagesPerRead is how many messages are read at first, and each time that the top comes near.
const messagesPerRead = 50

// conversationView shows one conversation on the whole screen. It stays at the end until the user scrolls up.
type conversationView struct {
	agent    agent.Agent
	messages []shownMessage
	// more means that there are earlier messages, and wantsMore that they are to be read.
	more, wantsMore bool
	loaded, hidden  bool
	failure         string

	// anchor is the key of the message at the top, or "" at the end. offset counts lines into it.
	anchor string
	offset int
	width  int // that the lines are for
	height int
}

type shownMessage struct {
	conversation.Message
	lines []line // nil until it is drawn
}

// logMsg is the end of a conversation, or what comes before a message.
type logMsg struct {
	view *conversationView
	app.Log
	before, failure string
}

func (m *model) openConversation(a agent.Agent) { m.open(&conversationView{agent: a}) }

func (msg logMsg) apply(*model) {
	msg.view.add(msg)
}

func (v *conversationView) polls(m *model) []poll {
	type logKey struct {
		view   *conversationView
		before string
		moment
	}
	if i := slices.IndexFunc(m.latest.local, func(a agent.Agent) bool { return a.ID == v.agent.ID }); i >= 0 {
		v.agent = m.latest.local[i]
	} else if !view.IsRemote(&v.agent) {
		v.agent.Status, v.agent.Activity = agent.Status{State: agent.Gone}, agent.Activity{}
	}
	a := v.agent
	read := func(before string, p pace) poll {
		return poll{logKey{v, before, momentOf(a)}, func(ctx context.Context) tea.Msg {
			log, err := m.Backend.Log(ctx, a, conversation.Range{Before: before, Messages: messagesPerRead})
			if err != nil {
				return logMsg{v, log, before, err.Error()}
			}
			return logMsg{view: v, Log: log, before: before}
		}, p}
	}
	p := pace{shortest: time.Second / 2, longest: 10 * time.Second}
	if a.State == agent.Working {
		p.longest = time.Second
	}
	wanted := []poll{read("", p)}
	if v.wantsMore && v.more && len(v.messages) > 0 {
		wanted = append(wanted, read(v.messages[0].Key, pace{reads: 1}))
	}
	return wanted
}

// add takes a part that has been read. It keeps the lines of the messages that have not changed.
func (v *conversationView) add(msg logMsg) {
	v.loaded, v.hidden, v.failure = true, msg.Hidden, msg.failure
	read := make([]shownMessage, len(msg.Messages))
	for i := range read {
		read[i].Message = msg.Messages[i]
	}
	if msg.before != "" {
		if len(v.messages) > 0 && v.messages[0].Key == msg.before {
			v.messages[0].lines = nil // It no longer comes first.
			v.messages, v.more, v.wantsMore = append(read, v.messages...), msg.More, false
		}
		return
	}
	from := slices.IndexFunc(v.messages, func(old shownMessage) bool { return len(read) > 0 && old.Key == read[0].Key })
	if from < 0 {
		v.messages, v.more = read, msg.More
		return
	}
	for i := range min(len(read), len(v.messages)-from) {
		if old := v.messages[from+i]; reflect.DeepEqual(old.Message, read[i].Message) {
			read[i].lines = old.lines
		}
	}
	v.messages = append(v.messages[:from], read...)
}

// layOut returns every line, and the first one to show.
func (v *conversationView) layOut() (lines []line, top int) {
	top = -1
	layout := transcript.Layout{Tool: v.agent.Tool, Width: max(min(v.width-2, 120), 1)}
	var previous *conversation.Message
	for i := range v.messages {
		message := &v.messages[i]
		if message.lines == nil {
			message.lines = withMargin(layout.Message(&message.Message, previous), table.Cell{Text: " "})
		}
		if message.Key == v.anchor {
			top = len(lines) + v.offset
		}
		lines, previous = append(lines, message.lines...), &message.Message
	}
	if top < 0 {
		top = len(lines)
	}
	return lines, clampTop(top, len(lines), v.height)
}

func withMargin(lines []transcript.Line, margin table.Cell) []line {
	converted := make([]line, len(lines))
	for i, l := range lines {
		converted[i] = append(line{margin}, l...)
	}
	return converted
}

func (v *conversationView) move(_ *model, by int) {
	lines, top := v.layOut()
	top = max(top+by, 0)
	v.anchor = ""
	if top >= len(lines)-v.height {
		return
	}
	for _, message := range v.messages {
		if top < len(message.lines) {
			v.anchor, v.offset = message.Key, top
			return
		}
		top -= len(message.lines)
	}
}

func (v *conversationView) draw(m *model, _, height int) []line {
	for i := 0; v.width != m.width && i < len(v.messages); i++ {
		v.messages[i].lines = nil
	}
	row := view.RowOf(&v.agent)
	above := []line{rule(joinWords(" · ", "Conversation", row.Label, row.Text, table.Doing(&row, m.now)), m.width)}
	switch {
	case v.failure != "":
		above = append(above, paragraph(v.failure, table.Red, m.width)...)
	case v.hidden:
		above = append(above, paragraph(textIsHidden, table.Faint, m.width)...)
	case v.loaded && len(v.messages) == 0:
		above = append(above, paragraph("Nothing has been said yet.", table.Faint, m.width)...)
	}
	v.width, v.height = m.width, max(height-len(above), 1)
	lines, top := v.layOut()
	v.wantsMore = top < v.height
	shown := lines[top:min(top+v.height, len(lines))]
	if below := len(lines) - top - len(shown); below > 0 && len(shown) >= 3 {
		shown[len(shown)-1] = line{{Text: " ↓ " + table.Count(below+1, "more line"), Style: accent}}
	}
	return append(above, shown...)
}

func (v *conversationView) bindings(m *model) []binding {
	row := view.RowOf(&v.agent)
	ended := v.agent.State == agent.Gone
	return []binding{
		{keys: keys("s"), help: "send a prompt", hint: when(!ended, "send"), whyNot: cmp.Or(when(ended, "It has ended."), m.whyNot(app.Send, &row)), run: do(func() { m.askForPrompt(v.agent) })},
		{keys: keys("O"), help: "resume", hint: when(ended, "resume"), whyNot: m.whyNot(app.Resume, &row), run: func(keyPress) tea.Cmd {
			return m.resume([]agent.Agent{v.agent}, false)
		}},
		{keys: keys("c"), run: do(func() { m.close(v) })},
		{keys: keys("space"), section: moveSection, help: "half a screen down", run: do(func() { v.move(m, m.distance("pgdown")) })},
		{keys: keys("G"), hint: when(v.anchor != "", "end"), run: do(func() { v.anchor = "" })},
	}
}
