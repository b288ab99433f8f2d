package watch

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// field describes a text that the footer asks for. Each function may be nil.
type field struct {
	label, initial string
	// hints are the footer's keys, such as "enter send".
	hints     []string
	multiline bool
	// changed gets the text after each edit, and cancelled gets it at Esc.
	changed, cancelled func(text string)
	// tab is what that key does.
	tab func()
	// submit gets it at Enter. If that returns an error, the field stays open with its text.
	submit func(text string) (tea.Cmd, error)
}

// input is an open field.
type input struct {
	field
	before, after string // the cursor
	// agent is the one that the text is for, if any. It follows that agent to a new id.
	agent agent.Key
}

func (in *input) text() string { return in.before + in.after }

// ask opens a field, which takes every key until Enter or Esc.
func (m *model) ask(f field) *input {
	m.input = &input{field: f, before: f.initial}
	return m.input
}

// insert adds typed or pasted text, less its control characters. Only text for an agent has newlines.
func (m *model) insert(text string) {
	in := m.input
	if len(in.before)+len(in.after)+len(text) > control.MaxPrompt {
		m.fail(errors.New("that would make the text longer than 1 MiB, so it was left out"))
		return
	}
	in.before += strings.Map(func(r rune) rune {
		isSpace := r == '\n' || r == '\t'
		switch {
		case isSpace && !in.multiline:
			return ' '
		case unicode.IsControl(r) && !isSpace:
			return -1
		}
		return r
	}, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if in.changed != nil {
		in.changed(in.text())
	}
}

func (m *model) pressInInput(msg tea.KeyPressMsg) tea.Cmd {
	in, key := m.input, msg.String()
	switch {
	case msg.Text != "":
		m.insert(msg.Text)
	case key == "ctrl+j", key == "alt+enter", key == "shift+enter":
		m.insert("\n")
	case key == "enter":
		return m.submit(in)
	case key == "tab" && in.tab != nil:
		in.tab()
	case key == "esc":
		m.input = nil
		if in.cancelled != nil {
			in.cancelled(in.text())
		}
	case in.edit(key):
		m.insert("")
	default:
		m.front().move(m, m.distance(key))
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

func (m *model) submit(in *input) tea.Cmd {
	m.input = nil
	m.request.restartGuard(m.now)
	if in.submit == nil {
		return nil
	}
	cmd, err := in.submit(in.text())
	if err != nil {
		m.input = in
		m.fail(err)
	}
	return cmd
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
