package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/follow/history"
)

// barCells is how many cells a timeline's bar has.
const barCells = 160

// pageHistory is a report of `history`, in the words of its tables.
type pageHistory struct {
	Command string `json:"command"`
	// Scale is the time that the bars cover.
	Scale history.Period `json:"scale"`
	Total timeSpent      `json:"total"`
	Repos []repoTime     `json:"repos"`
	// Agents has those that waited longest first, each before its subagents.
	Agents []pageTimeline `json:"agents"`
	// Notes say what is missing, and why.
	Notes []string `json:"notes"`
}

type timeSpent struct {
	history.Times
	Worked string `json:"worked"`
	Waited string `json:"waited"`
}

type repoTime struct {
	timeSpent
	Name   string `json:"name"`
	Agents int    `json:"agents"`
}

type pageTimeline struct {
	timeSpent
	ID     agent.ID `json:"id"`
	Label  string   `json:"label"`
	Tool   string   `json:"tool"`
	Repo   string   `json:"repo"`
	Branch string   `json:"branch,omitempty"`
	// Parent is the label of the agent that started it.
	Parent string `json:"parent,omitempty"`
	Turns  int    `json:"turns"`
	Ending string `json:"ending,omitempty"`
	// Bar has a [view.Mark] for each cell.
	Bar string `json:"bar"`
	// Spans are sent only when one agent was asked for.
	Spans []pageSpan `json:"spans,omitempty"`
}

type pageSpan struct {
	view.Badge
	Start  time.Time `json:"start"`
	Length string    `json:"length"`
}

// history covers all agents, or the one with an id.
func (s *Server) history(r *http.Request) (any, error) {
	backend, now := s.backend.Load(), time.Now()
	named, err := chosenPeriod(r, "24h", now)
	if err != nil {
		return nil, err
	}
	period, err := named.At(now)
	if err != nil {
		return nil, err
	}
	report, err := backend.History(r.Context(), backend.Query.Filter.Places(), period)
	if err != nil {
		return nil, err
	}
	id := agent.ID(r.URL.Query().Get("id"))
	if id != "" {
		report.Report = report.Only(func(line history.Timeline) bool { return line.ID == id })
	}
	screen := backend.screen()
	shown := pageHistory{
		Command: backend.commandLine(append([]string{"history"}, named.Flags()...)...), Scale: view.BarPeriod(report.Report),
		Total: spent(report.Total()), Repos: []repoTime{}, Agents: timelines(screen, report.Report, id != ""), Notes: historyNotes(report),
	}
	for _, repo := range report.Repos {
		shown.Repos = append(shown.Repos, repoTime{spent(repo.Times), screen.Repo(repo.Repo), repo.Agents})
	}
	return shown, nil
}

func spent(times history.Times) timeSpent {
	return timeSpent{times, table.TimeSpent(times.Working), table.TimeSpent(times.Waiting)}
}

func historyNotes(report app.History) []string {
	notes := append([]string{}, report.Notes...)
	if report.Failure != "" {
		notes = append(notes, "The latest history is missing: "+report.Failure+".")
	}
	unrecorded := len(report.Gaps) == 1 && report.Gaps[0].Start.Equal(report.Since) && report.Gaps[0].End.Equal(report.Until)
	if len(notes) == 0 && unrecorded {
		notes = append(notes, "The daemon was not recording in this time.")
	}
	if report.Skipped > 0 {
		notes = append(notes, "Left out: "+table.Count(report.Skipped, "line")+" of the journal that could not be read.")
	}
	return notes
}

func timelines(screen table.Screen, report history.Report, withSpans bool) []pageTimeline {
	byID := map[agent.ID]history.Timeline{}
	for _, line := range report.Agents {
		byID[line.ID] = line
	}
	lines := []pageTimeline{}
	for i, bar := range view.Bars(report, barCells) {
		line := report.Agents[i]
		shown := pageTimeline{
			timeSpent: spent(line.Times), ID: line.ID, Label: agent.Printable(line.Label), Tool: line.Tool,
			Repo: screen.Repo(line.Worktree.RepoName()), Branch: agent.Printable(line.Worktree.Branch),
			Parent: agent.Printable(byID[line.Parent].Label), Turns: line.Turns, Ending: view.Ending(line), Bar: string(bar),
		}
		if withSpans {
			for _, span := range line.Spans {
				shown.Spans = append(shown.Spans, pageSpan{view.PastBadge(span.Status), span.Start, table.Span(span.End.Sub(span.Start))})
			}
		}
		lines = append(lines, shown)
	}
	sortByWaiting(lines, byID)
	return lines
}

// sortByWaiting keeps an agent and its subagents together, at the place of whichever waited longest.
func sortByWaiting(lines []pageTimeline, byID map[agent.ID]history.Timeline) {
	top, longest := map[agent.ID]agent.ID{}, map[agent.ID]history.Times{}
	for _, line := range lines {
		id := line.ID
		for range len(lines) { // bounded, because declared agents could make a cycle
			parent, listed := byID[byID[id].Parent]
			if !listed {
				break
			}
			id = parent.ID
		}
		top[line.ID] = id
		longest[id] = history.Times{Working: max(longest[id].Working, line.Working), Waiting: max(longest[id].Waiting, line.Waiting)}
	}
	slices.SortStableFunc(lines, func(a, b pageTimeline) int {
		x, y := longest[top[a.ID]], longest[top[b.ID]]
		return cmp.Or(cmp.Compare(y.Waiting, x.Waiting), cmp.Compare(y.Working, x.Working), cmp.Compare(top[a.ID], top[b.ID]), cmp.Compare(a.Parent, b.Parent))
	})
}
