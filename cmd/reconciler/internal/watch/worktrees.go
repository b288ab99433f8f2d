package watch

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// worktreesTab lists what `worktrees` does.
type worktreesTab struct {
	sheet[checkouts.Assessment]
	result worktreesMsg
}

type worktreesMsg struct {
	tab *worktreesTab
	checkouts.Report
	at  time.Time
	err error
}

func (msg worktreesMsg) apply(*model) {
	msg.tab.result = msg
}

func newWorktreesTab() *worktreesTab {
	t := &worktreesTab{}
	t.identify = func(w *checkouts.Assessment) identity {
		return identity{w.Path, w.Branch + w.Description + table.CheckoutChanges(&w.Checkout)}
	}
	return t
}

func (m *model) worktreeScope() app.WorktreeScope {
	return app.WorktreeScope{Here: ".", Filter: m.Query.Filter}
}

// polls run git again when an agent comes or goes, when the user is back, and now and then while one works.
func (t *worktreesTab) polls(m *model) []poll {
	type worktreesKey struct {
		members uint64
		working bool
		visit   time.Time
	}
	p := pace{delay: 30 * time.Millisecond, shortest: repoRefresh, longest: repoRefresh, reads: 1}
	if m.anyWorking {
		p.reads = 0
	} else if m.Backend.Config.GitHub.Enabled { // the first read only asks for the pull requests that are due
		p.shortest, p.reads = checkoutRefresh, 2
	}
	return []poll{{worktreesKey{m.members, m.anyWorking, m.git.visit}, func(ctx context.Context) tea.Msg {
		msg := worktreesMsg{tab: t, at: time.Now()}
		q, err := m.Backend.WorktreeQuery(ctx, m.worktreeScope())
		if err != nil {
			msg.err = err
			return msg
		}
		msg.Report = m.Backend.WithPullRequests(ctx, m.Backend.CheckoutReader().List(ctx, q))
		return msg
	}, p}}
}

func (t *worktreesTab) draw(m *model, y, height int) (above []line) {
	empty := "No worktrees: this folder is in no git repository, and no agent is in one."
	if t.result.at.IsZero() {
		empty = "Reading…"
	} else if t.result.err != nil {
		empty = t.result.err.Error()
	}
	for _, failure := range t.result.Errors[:min(len(t.result.Errors), 2)] {
		above = append(above, line{{Text: " ! " + m.Screen.Path(failure.Source) + ": " + failure.Error, Style: table.Red}})
	}
	all := make([]checkouts.Assessment, len(t.result.Worktrees))
	for i, w := range t.result.Worktrees {
		all[i] = *w
	}
	how := layout[checkouts.Assessment]{
		columns: t.columns(m),
		limits: slices.Concat(
			[]table.ColumnLimit{cutTo("WORKTREE", 32), cutTo("BRANCH", 24), cutTo("AGENTS", 18)}, without("REPO", "BEHIND", "AGENTS"),
			[]table.ColumnLimit{cutTo("WORKTREE", 18), cutTo("BRANCH", 14)}, without("USED", "PR", "CHANGES", "NOTE", "BRANCH"),
			[]table.ColumnLimit{cutTo("VERDICT", 8), cutTo("WORKTREE", 8)}),
		details: func(w *checkouts.Assessment) (string, []line) { return m.Screen.Path(w.Path), t.details(m, w) },
	}
	return append(above, t.drawRows(m, all, how, empty, y+len(above), height-len(above))...)
}

func (t *worktreesTab) columns(m *model) []column[checkouts.Assessment] {
	type row = checkouts.Assessment
	changes := func(w *row) checkouts.Changes { return *cmp.Or(w.Changes, &checkouts.Changes{}) }
	return []column[row]{
		textColumn("WORKTREE", table.Plain, func(w *row) string { return m.Screen.Path(w.Path) }),
		textColumn("REPO", table.Faint, func(w *row) string { return baseName(w.RepoName()) }),
		textColumn("BRANCH", table.Plain, func(w *row) string { return w.Branch }),
		{title: "VERDICT", cell: verdictCell},
		textColumn("AGENTS", table.Plain, m.labelsIn),
		{title: "NOTE", cell: func(w *row) table.Cell {
			if found := checkouts.Involving(t.result.Collisions, w.Path); len(found) > 0 {
				return table.Cell{Text: string(found[0].Kind), Style: table.CollisionStyle(found[0].Kind)}
			}
			return table.Cell{Text: when(w.Keep == "", "prunable"), Style: table.Green}
		}},
		figureColumn("CHANGES",
			func(w *row) string {
				return table.BriefChanges(changes(w).Added, changes(w).Removed, len(changes(w).Files))
			},
			func(w *row) float64 { return float64(changes(w).Added + changes(w).Removed) }),
		{title: "PR", cell: func(w *row) table.Cell {
			pull := view.PullOf(w.PullStatus, 0)
			return table.Cell{Text: pull.Short, Style: table.ToneStyle(pull.Tone)}
		}},
		figureColumn("BEHIND", func(w *row) string { return when(changes(w).Behind > 0, strconv.Itoa(changes(w).Behind)) }, func(w *row) float64 { return float64(changes(w).Behind) }),
		figureColumn("USED", func(w *row) string { return table.Age(w.LastUsed, m.now) }, func(w *row) float64 { return m.now.Sub(w.LastUsed).Seconds() }),
		{title: "PRUNE KEEPS IT", rest: true, cell: func(w *row) table.Cell { return faint(w.Keep) }},
	}
}

func verdictCell(w *checkouts.Assessment) table.Cell {
	return table.Cell{Text: w.Description, Style: table.VerdictStyle(w.Verdict)}
}

func (m *model) agentsIn(w *checkouts.Assessment) (agents []agent.Agent) {
	for i := range m.latest.local {
		if slices.Contains(w.Agents, m.latest.local[i].ID) {
			agents = append(agents, m.latest.local[i])
		}
	}
	return agents
}

func (m *model) labelsIn(w *checkouts.Assessment) string {
	var labels []string
	for _, a := range m.agentsIn(w) {
		labels = append(labels, a.Label)
	}
	return strings.Join(labels, " ")
}

func (t *worktreesTab) details(m *model, w *checkouts.Assessment) []line {
	prune := table.Cell{Text: "keeps it: " + w.Keep}
	if w.Keep == "" {
		prune = table.Cell{Text: "would remove it, once it has checked every file", Style: table.Green}
	}
	lines := slices.Concat(
		fact("verdict", verdictCell(w), m.width), fact("prune", prune, m.width), fact("agents", table.Cell{Text: m.labelsIn(w)}, m.width),
		fact("branch", table.Cell{Text: joinWords(" ", m.Screen.Path(w.RepoName()), w.Branch)}, m.width), pullFacts(view.PullOf(w.PullStatus, 0), m.width),
		fact("changes", table.Cell{Text: joinWords(", ", table.CheckoutChanges(&w.Checkout), "as of "+clock(t.result.at, m.now))}, m.width),
	)
	for _, c := range checkouts.Involving(t.result.Collisions, w.Path) {
		lines = append(lines, fact(string(c.Kind), table.Cell{Text: strings.TrimPrefix(m.Screen.CollisionText(c), string(c.Kind)+": "), Style: table.CollisionStyle(c.Kind)}, m.width)...)
	}
	var files []line
	if w.Changes != nil {
		for _, file := range w.Files {
			files = append(files, line{{Text: " " + truncateLeft(table.FileChange(file), m.width-2)}})
		}
	}
	return stack(lines, files)
}

func (t *worktreesTab) folder() string {
	if w := t.selection(); w != nil && w.Verdict != checkouts.Missing {
		return w.Path
	}
	return ""
}

func (t *worktreesTab) bindings(m *model) []binding {
	w := t.selection()
	if w == nil {
		return t.sheetBindings(m)
	}
	agents := m.agentsIn(w)
	owner := agent.Agent{Label: baseName(w.Path), Status: agent.Status{State: agent.Gone}, Worktree: agent.Worktree{Path: w.Path}}
	if len(agents) > 0 {
		owner = agents[0]
	}
	remove := m.removeBinding(w)
	if len(t.marks) > 0 {
		remove.hint, remove.whyNot = "", "That is for one worktree at a time, and p prunes the marked. Esc clears the marks."
	}
	changed := w.Changes != nil && len(w.Files) > 0
	return append([]binding{
		{keys: keys("enter D"), section: lookSection, help: "review its changes", hint: when(changed, "review"), run: do(func() { m.openChanges(owner) })},
		t.pruneBinding(m),
		remove,
		{
			keys: keys("a"), section: lookSection, help: "show its agent", hint: when(len(agents) > 0, "agent"),
			whyNot: when(len(agents) == 0, "No agent is in it."), run: do(func() { m.showAgent(owner.ID) }),
		},
	}, t.sheetBindings(m)...)
}
