package watch

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/search"
)

// searchKey says when the sessions have to be read again.
type searchKey struct {
	typed     string
	refreshes int
	// Only the recent sessions follow the agents: a search for a text reads every transcript.
	members uint64
	visit   time.Time
}

// searchMsg is what a search has found so far.
type searchMsg struct {
	tab      *sessionsTab
	key      searchKey
	found    []app.Found
	stopped  []agent.Agent
	failures []string
	done     bool
}

func (msg searchMsg) apply(*model) {
	msg.tab.result = msg
}

func (t *sessionsTab) askToSearch(m *model) {
	m.ask(field{
		label: "Search: ", initial: t.typed, hints: []string{"enter search", "esc cancel", "file:PATH changed it"},
		submit: func(typed string) (tea.Cmd, error) {
			q, err := m.Backend.ParseSearch(typed)
			if err == nil {
				t.searchFor(typed, q)
				m.showTab(sessionsIndex)
			}
			return nil, err
		},
	})
}

func (t *sessionsTab) searchFor(typed string, q search.Query) {
	t.typed, t.sought, t.result = typed, q, searchMsg{}
	t.listControls, t.at, t.selected = listControls{}, 0, ""
}

// searchPolls shows a first result as it comes. A later one replaces it only when it is whole.
func (t *sessionsTab) searchPolls(m *model) []poll {
	key := searchKey{typed: t.typed, refreshes: m.polls.refreshes}
	if t.typed == "" {
		key.members, key.visit = m.members, m.git.visit
	}
	if !m.loaded || t.result.done && t.result.key == key {
		return nil
	}
	const showEvery = 50 * time.Millisecond
	q, snapshot, first := t.sought, m.localSnapshot(), len(t.result.found) == 0
	return []poll{{key, func(ctx context.Context) tea.Msg {
		msg := searchMsg{tab: t, key: key, stopped: m.Backend.Stopped(snapshot)}
		var shown time.Time
		for found, failure := range m.Backend.Search(ctx, m.Query.Filter.Places(), q) {
			if failure != nil {
				msg.failures = append(slices.Clip(msg.failures), failure.Error)
				continue
			}
			msg.found = append(msg.found, found)
			if len(msg.found) == app.MaxFound {
				break
			}
			if first && time.Since(shown) >= showEvery {
				shown = time.Now()
				m.send(polled{ctx, msg})
			}
		}
		msg.done = true
		return msg
	}, pace{reads: 1}}}
}
