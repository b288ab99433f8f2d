package watch

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/transcript"
)

// searchView lists the sessions that a search has found so far.
type searchView struct {
	// typed is what the user gave, and text the part of that which is sought in messages.
	typed, text string
	stop        context.CancelFunc
	found       []app.Found
	failures    []string
	done        bool
	at, top     int
}

func (m *model) askToSearch() {
	m.ask(field{label: "Search: ", hints: []string{"enter search", "esc cancel", "file:PATH changed it"}, submit: m.startSearch})
}

func (v *searchView) closed(*model) { v.stop() }

func (v *searchView) move(_ *model, by int) { v.at = max(0, min(v.at+by, len(v.found)-1)) }

func (v *searchView) bindings(m *model) []binding {
	return []binding{
		{keys: keys("enter c"), help: "read", hint: "read", whyNot: when(len(v.found) == 0, "No session is selected."), run: do(func() { m.openConversation(v.found[v.at].Agent) })},
		{keys: keys("f /"), help: "search again", hint: "search again", run: do(m.askToSearch)},
	}
}

func (m *model) startSearch(typed string) (tea.Cmd, error) {
	q, err := m.Backend.ParseSearch(typed)
	if err != nil {
		return nil, err
	}
	m.showTab(m.tab)
	ctx, stop := context.WithCancel(m.ctx)
	v := &searchView{typed: typed, text: q.Text, stop: stop}
	m.open(v)
	changing := func(change func()) tea.Msg {
		return finish(func() tea.Cmd {
			change()
			return nil
		})
	}
	return func() tea.Msg {
		count := 0
		for found, failure := range m.Backend.Search(ctx, m.Query.Filter.Places(), q) {
			if failure != nil {
				m.send(changing(func() { v.failures = append(v.failures, failure.Error) }))
				continue
			}
			m.send(changing(func() { v.found = append(v.found, found) }))
			count++
			if count == app.MaxFound {
				break
			}
		}
		return changing(func() { v.done = true })
	}, nil
}

func (v *searchView) title() string {
	count := table.Count(len(v.found), "session")
	switch {
	case !v.done:
		count += " so far"
	case len(v.found) == app.MaxFound:
		count = "the newest " + count
	}
	return joinWords(" · ", "Search", v.typed, count)
}

func (v *searchView) draw(m *model, _, height int) []line {
	width := m.width
	above := []line{rule(v.title(), width)}
	for _, failure := range v.failures[:min(len(v.failures), 2)] {
		above = append(above, line{{Text: " ! not searched: " + failure, Style: table.Red}})
	}
	if v.done && len(v.found) == 0 {
		return append(above, paragraph("No session matches.", table.Faint, width)...)
	}
	var lines []line
	first, last := 0, 0
	for i := range v.found {
		block := withMargin(transcript.Found(&v.found[i], v.text, width-2), table.Cell{Text: " "})
		if i == v.at {
			block[0][0], first, last = gutter(true), len(lines), len(lines)+len(block)-1
		}
		lines = append(lines, block...)
	}
	height = max(height-len(above), 1)
	v.top = scroll(scroll(v.top, last, len(lines), height), first, len(lines), height)
	return slices.Concat(above, lines[v.top:min(v.top+height, len(lines))])
}
