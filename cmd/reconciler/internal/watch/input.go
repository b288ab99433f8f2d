package watch

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// purpose is what the footer's text field is for.
type purpose int

const (
	filterInput purpose = iota
	searchInput
	nameInput
	resumeInput
	newNameInput
	promptInput
	newPromptInput
	denyInput
	replyInput
)

// draftKey says whose a draft is. Drafts are kept in memory only.
type draftKey struct {
	agent agent.Key
	purpose
}

// input is the text field. It stays with the agent and the request that it was opened for.
type input struct {
	draftKey
	request       string
	label         string
	before, after string // the cursor
}

func (in *input) text() string { return in.before + in.after }

func (m *model) openInput(p purpose, a agent.Agent) {
	in := &input{draftKey: draftKey{a.Key(), p}, request: m.request.ID}
	title := ansi.Truncate(agent.Printable(a.Label), max(m.width/4, 12), "…")
	in.label = [...]string{
		filterInput: "/", searchInput: "Search: ", nameInput: "Name " + title + ": ", resumeInput: "Resume: ", promptInput: "To " + title + ": ", newPromptInput: "First prompt: ",
		denyInput: "Deny " + title + ", saying: ", replyInput: "Answer " + title + ": ",
	}[p]
	in.before = m.drafts[in.draftKey]
	delete(m.drafts, in.draftKey)
	switch p {
	case filterInput:
		in.before = m.list.query
	case nameInput:
		in.before = a.Name
	}
	m.input = in
}

func (m *model) keepDraft(in *input) {
	if in.purpose >= promptInput && in.text() != "" {
		m.drafts[in.draftKey] = in.text()
	}
}

func (m *model) renameDrafts(renamed map[agent.Key]agent.Key) {
	for key, text := range m.drafts {
		if to, ok := renamed[key.agent]; ok {
			delete(m.drafts, key)
			m.drafts[draftKey{to, key.purpose}] = text
		}
	}
	if m.input != nil {
		if to, ok := renamed[m.input.agent]; ok {
			m.input.agent = to
		}
	}
}

// insert adds typed or pasted text, less its control characters. Only text for an agent has newlines.
func (m *model) insert(text string) {
	in := m.input
	if len(in.before)+len(in.after)+len(text) > control.MaxPrompt {
		m.fail(errors.New("that would make the text longer than 1 MiB, so it was left out"))
		return
	}
	in.before += strings.Map(func(r rune) rune {
		switch isSpace := r == '\n' || r == '\t'; {
		case isSpace && in.purpose < promptInput:
			return ' '
		case unicode.IsControl(r) && !isSpace:
			return -1
		}
		return r
	}, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if in.purpose == filterInput {
		m.list.search(in.text())
	}
}

func (m *model) pressInInput(msg tea.KeyPressMsg) tea.Cmd {
	in := m.input
	switch key := msg.String(); {
	case msg.Text != "":
		m.insert(msg.Text)
	case key == "ctrl+j", key == "alt+enter", key == "shift+enter":
		m.insert("\n")
	case key == "enter":
		m.input = nil
		m.request.restartGuard(m.now)
		return m.submit(in)
	case key == "esc":
		m.input = nil
		if m.keepDraft(in); in.purpose == filterInput {
			m.list.search("")
		}
	case in.edit(key):
		m.insert("")
	case in.purpose == filterInput:
		m.list.move(m.distance(key))
	default:
		m.pane.scroll(m.distance(key))
	}
	return nil
}

// edit applies a key of a shell's line editor, and reports whether it was one.
func (in *input) edit(key string) bool {
	_, back := utf8.DecodeLastRuneInString(in.before)
	_, forward := utf8.DecodeRuneInString(in.after)
	back = len(in.before) - back
	switch key {
	case "left", "ctrl+b":
		in.before, in.after = in.before[:back], in.before[back:]+in.after
	case "right", "ctrl+f":
		in.before, in.after = in.before+in.after[:forward], in.after[forward:]
	case "home", "ctrl+a":
		in.before, in.after = "", in.text()
	case "end", "ctrl+e":
		in.before, in.after = in.text(), ""
	case "backspace", "ctrl+h":
		in.before = in.before[:back]
	case "delete":
		in.after = in.after[forward:]
	case "ctrl+w", "alt+backspace":
		in.before = strings.TrimRightFunc(strings.TrimRightFunc(in.before, unicode.IsSpace), func(r rune) bool { return !unicode.IsSpace(r) })
	case "ctrl+u":
		in.before = ""
	case "ctrl+k":
		in.after = ""
	default:
		return false
	}
	return true
}

// submit acts on the text. If it cannot be used, the field stays open with it.
func (m *model) submit(in *input) tea.Cmd {
	if in.purpose == filterInput {
		return nil
	}
	if in.purpose == searchInput {
		return m.startSearch(in.text())
	}
	if in.purpose == resumeInput || in.purpose == newNameInput || in.purpose == newPromptInput {
		return m.submitSession(in)
	}
	refuse := func(err error) tea.Cmd {
		m.input = in
		m.fail(err)
		return nil
	}
	agents := slices.Concat(m.latest.local, m.list.agents)
	i := slices.IndexFunc(agents, func(a agent.Agent) bool { return a.Key() == in.agent })
	if i < 0 {
		return refuse(errors.New("that agent has ended; nothing was sent"))
	}
	a, text := agents[i], in.text()
	switch blank := strings.TrimSpace(text) == ""; {
	case in.purpose == nameInput:
		text = strings.TrimSpace(text)
		if err := agent.CheckName(text); err != nil && !blank {
			return refuse(err)
		}
		return m.save(app.Action{Verb: app.Name, Text: text}, a)
	case in.purpose == denyInput:
		if blank {
			text = ""
		}
		return m.answer(a, control.Answer{Request: in.request, Deny: true, Message: text}, "Denied", in)
	case blank:
		return nil
	case in.purpose == promptInput:
		return m.act(a, view.ActionOf(app.Send).Done, in, false, app.Action{Verb: app.Send, Text: text})
	case m.request.agent != in.agent || m.request.ID != in.request:
		return refuse(control.ErrStale)
	}
	return m.addReply(a, control.Reply{Text: text}, in)
}

// render returns at most height lines, which have the cursor.
func (in *input) render(width, height int) []line {
	const caret = "\uE000" // stands for the cursor while the text is wrapped
	reach := 4 * width * height
	before, after := in.before[max(0, len(in.before)-reach):], in.after[:min(len(in.after), reach)]
	clean := strings.NewReplacer("\n", "↵", "\t", " ", caret, "?")
	text := agent.Printable(clean.Replace(in.label+before) + caret + clean.Replace(after))
	parts := strings.Split(ansi.Hardwrap(text, max(width-2, 2), true), "\n")
	at := slices.IndexFunc(parts, func(part string) bool { return strings.Contains(part, caret) })
	first := clampTop(at-height+1, len(parts), height)
	var lines []line
	for i, part := range parts[first:min(first+height, len(parts))] {
		l := line{{Text: " "}}
		if first > 0 && i == 0 || i == height-1 && first+height < len(parts) {
			l = line{faint("…")}
		}
		if rest, found := strings.CutPrefix(part, in.label); found && first+i == 0 {
			l, part = append(l, table.Cell{Text: in.label, Style: accent}), rest
		}
		left, right, found := strings.Cut(part, caret)
		if l = append(l, table.Cell{Text: left}); found {
			l = append(l, table.Cell{Text: "▏", Style: accent}, table.Cell{Text: right})
		}
		lines = append(lines, l)
	}
	return lines
}
