package watch

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/worktree"
)

const (
	// gitDelay avoids starting git for a row that the selection only moves across.
	gitDelay = 100 * time.Millisecond
	// gitRefresh applies only while the agent works: an idle view starts no process.
	gitRefresh = 30 * time.Second
)

// gitStatus is what git says about the selected agent's worktree. One git command runs at a time.
type gitStatus struct {
	path   string
	status agent.Status // the agent's, when we last asked
	asked  time.Time
	stale  bool
	busy   bool
	answer gitAnswer
}

type (
	gitDue    struct{}
	gitAnswer struct {
		path string
		worktree.Status
		err error
	}
)

func (m *model) followSelection() tea.Cmd {
	a, _ := m.list.selection()
	g := &m.git
	if !m.showsDetail() || a.Worktree.Path == "" {
		g.path = ""
		return nil
	}
	if a.Worktree.Path != g.path || a.Status != g.status || a.State == agent.Working && time.Since(g.asked) > gitRefresh {
		g.path, g.status, g.asked, g.stale = a.Worktree.Path, a.Status, time.Now(), true
	}
	if g.busy || !g.stale {
		return nil
	}
	g.busy, g.stale = true, false
	return tea.Tick(gitDelay, func(time.Time) tea.Msg { return gitDue{} })
}

func (m *model) handleGit(msg tea.Msg) tea.Cmd {
	g := &m.git
	if answer, ok := msg.(gitAnswer); ok {
		g.answer, g.busy = answer, false
		return nil
	}
	if g.stale || g.path == "" { // the selection has moved on
		g.busy = false
		return nil
	}
	path := g.path
	return func() tea.Msg {
		status, err := m.GitStatus(m.ctx, path)
		return gitAnswer{path, status, err}
	}
}

func (g gitStatus) changes(tree agent.Worktree) string {
	switch {
	case tree.Path == "":
		return ""
	case g.answer.path != tree.Path:
		return "…"
	case g.answer.err != nil:
		return "git cannot tell"
	}
	tree.Uncommitted, tree.Ahead, tree.Behind = &g.answer.Uncommitted, g.answer.Ahead, g.answer.Behind
	return table.Changes(tree)
}
