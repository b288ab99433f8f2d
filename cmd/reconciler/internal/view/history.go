package view

import (
	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/follow/history"
)

// History is `history --json`, with the words and the total that the page shows.
type History struct {
	app.History
	Agents []Timeline `json:"agents"`
	// Total adds up the repositories.
	Total history.Times `json:"total"`
}

// Timeline is one agent's past.
type Timeline struct {
	history.Timeline
	Place string `json:"place,omitempty"`
	Spans []Span `json:"spans"`
}

// Span is a period in one state.
type Span struct {
	history.Span
	Badge
}

// HistoryOf adds the words to a report.
func HistoryOf(report app.History) History {
	h := History{History: report, Agents: []Timeline{}, Total: report.Total()}
	for _, line := range report.Agents {
		shown := Timeline{Timeline: line, Place: Place(new(line.Last()))}
		for _, span := range line.Spans {
			shown.Spans = append(shown.Spans, Span{span, PastBadge(span.Status)})
		}
		h.Agents = append(h.Agents, shown)
	}
	return h
}

// Ending is the word for how an agent's last turn ended, or "".
func Ending(line history.Timeline) string {
	if line.Ending == string(agent.Completed) {
		return PastBadge(agent.Status{LastTurn: agent.Completed}).Word
	}
	return line.Ending
}
