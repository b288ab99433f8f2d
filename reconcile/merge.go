package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/worktree"
)

const noTerminal = "it is at rest, and no terminal shows it"

// merge turns the candidates that stand into agents, and gives each its verdict.
func merge(view *View, candidates []*candidate) []agent.Agent {
	groups := slices.DeleteFunc(groupSessions(candidates), func(g *group) bool {
		unshown := g.has(func(c *candidate) bool { return c.Unshown })
		if unshown {
			g.dismiss(noTerminal)
		}
		return unshown
	})
	// The scan goes first, so that a wrapper can join the process that it started.
	groups = joinProcesses(view.Processes, groups, candidates, agent.ProcessScan)
	groups = joinProcesses(view.Processes, groups, candidates, agent.Wrapper)

	rows := make([]*row, 0, len(groups))
	for _, g := range groups {
		if g.lead().NeedsTerminal && !g.has(ownsProcess) {
			g.dismiss(noTerminal)
			continue
		}
		if g.lead().Viewer {
			g.dismiss("it is a viewer, and no source reports the session that it shows")
			continue
		}
		rows = append(rows, &row{g, g.agent(view)})
	}
	agents := relate(view.Processes, rows)
	slices.SortFunc(agents, agent.ByUrgency)
	return agents
}

func (g *group) dismiss(reason string) {
	for _, c := range g.members {
		c.drop("%s", reason)
		c.expected = true
	}
}

// agent builds the group's row. The winner supplies the state, and the others only what it lacks.
func (g *group) agent(view *View) agent.Agent {
	id := g.lead().Agent
	ranked := slices.SortedFunc(slices.Values(g.members), byRank)
	ranked, why := putWinnerFirst(ranked)
	winner := ranked[0]

	a := agent.Agent{ID: id, Tool: winner.Tool, Status: winner.Status, Since: winner.Since, Source: winner.Source.Name}
	var branch string
	for _, c := range ranked {
		c.Agent, c.Ruling, c.Reason = id, Outranked, whyOutranked(c, winner)
		a.Seen = append(a.Seen, c.Observation)
		if a.Dir == "" {
			a.Dir, a.Worktree = c.Dir, c.worktree
		}
		if branch == "" && c.Branch != "" && c.worktree.Path == a.Worktree.Path && worktree.ValidBranch(c.Branch) {
			branch = c.Branch
		}
		a.StartedAt = cmp.Or(a.StartedAt, c.StartedAt)
		a.PR = cmp.Or(a.PR, c.PR)
		a.Subagents = cmp.Or(a.Subagents, c.Subagents)
		a.Terminal.Tmux = cmp.Or(a.Terminal.Tmux, c.Tmux)
		fillDetail(&a.Status, winner, c, view.Now)
		a.Since = correctSince(a.Since, winner, c)
	}
	winner.Ruling, winner.Reason = Listed, why
	if a.Worktree.Path != "" {
		a.Worktree.Branch = cmp.Or(branch, a.Worktree.Branch)
	}
	g.addProcess(&a, view, ranked)
	a.Since, a.StartedAt = agent.Stamp(a.Since), agent.Stamp(a.StartedAt)
	return a
}

func putWinnerFirst(ranked []*candidate) ([]*candidate, string) {
	winner := max(0, slices.IndexFunc(ranked, func(c *candidate) bool { return c.State != agent.Unknown }))
	why := "it is the best source that knows the state"
	if len(ranked) == 1 {
		why = "it is the only source"
	}
	if hook := ranked[winner]; hook.Source == agent.Hooks {
		if i := slices.IndexFunc(ranked, func(c *candidate) bool { return c.Decisive && c.UpdatedAt.After(hook.UpdatedAt) }); i >= 0 {
			winner, why = i, "the log records what no hook tells, and is newer than the last hook"
		}
	}
	best := ranked[winner]
	return slices.Insert(slices.Delete(ranked, winner, winner+1), 0, best), why
}

func whyOutranked(c, winner *candidate) string {
	switch {
	case c == winner:
		return ""
	case c.State == agent.Unknown && winner.State != agent.Unknown:
		return "it does not know the state, and " + winner.Source.Name + " does"
	case c.Source.Priority < winner.Source.Priority:
		return fmt.Sprintf("%s has the higher priority (%d)", winner.Source.Name, winner.Source.Priority)
	case c.UpdatedAt.Before(winner.UpdatedAt):
		return winner.Source.Name + " was updated later"
	}
	return winner.Source.Name + " ties with it, and comes first by name"
}

// correctSince allows for two like hooks with a change in between that only a log recorded.
func correctSince(since time.Time, winner, other *candidate) time.Time {
	switch {
	case winner.Source != agent.Hooks || !other.Decisive || !other.UpdatedAt.After(since):
		return since
	case other.State != winner.State:
		return winner.UpdatedAt
	case other.Since.After(since):
		return other.Since
	}
	return since
}

// inferAfter outlasts the gap between a prompt hook and the session's own word that it is busy.
const inferAfter = time.Second

// fillDetail takes from another source how the turn ended, or what the agent waits for.
func fillDetail(status *agent.Status, winner, other *candidate, now time.Time) {
	if status.State == agent.NeedsInput && other.State == agent.NeedsInput && !other.UpdatedAt.Before(winner.TurnAfter) {
		status.WaitingFor = cmp.Or(status.WaitingFor, other.WaitingFor)
	}
	if !status.State.AtRest() || status.LastTurn != "" || other.UpdatedAt.Before(winner.TurnAfter) {
		return
	}
	switch {
	case other.State.AtRest():
		status.LastTurn = other.LastTurn
	case winner.SilentInterrupt && other.Source == agent.Hooks && other.State != agent.Unknown &&
		now.Sub(other.UpdatedAt) >= inferAfter && now.Sub(winner.Since) >= inferAfter:
		status.LastTurn = agent.Interrupted
	}
}

// addProcess shows the process that a person would call the agent: a terminal's before a server's.
func (g *group) addProcess(a *agent.Agent, view *View, ranked []*candidate) {
	i := slices.IndexFunc(ranked, ownsProcess)
	if i < 0 {
		i = slices.IndexFunc(ranked, func(c *candidate) bool { return c.live.PID != 0 })
	}
	if i < 0 {
		return
	}
	c := ranked[i]
	a.PID = c.live.PID
	if !c.Hosted {
		a.Terminal.TTY, a.Terminal.Guessed = c.live.TTY, (g.guessed || c.Guessed) && c.live.TTY != ""
	}
	if a.StartedAt.IsZero() {
		a.StartedAt = view.Processes.StartedAt(c.live)
	}
	// An agent's own files say nothing of Ctrl-Z: only the process's state tells.
	if c.live.Stopped {
		a.Status, a.Since = agent.Status{State: agent.Suspended}, time.Time{}
		ranked[0].Reason += "; its process is stopped"
	}
}
