package reconcile

import (
	"cmp"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/worktree"
)

const noTerminal = "it is at rest, and no terminal shows it"

// merge turns the candidates that were not dropped into agents, and gives each its verdict.
func merge(view *View, candidates []*candidate) []agent.Agent {
	groups := slices.DeleteFunc(groupSessions(candidates), func(g *group) bool {
		switch {
		case g.hasRole(agent.Hidden):
			g.dropAll(noTerminal)
		case !g.has(func(c *candidate) bool { return c.Role != agent.Unconfirmed }):
			g.dropAll("no process or session file of that tool confirms it, so another program ran the tool's hook")
		}
		return g.lead().Ruling == Dropped
	})
	// The scan goes first, so that a wrapper can join the process that it started.
	groups = joinProcesses(view.Processes, groups, candidates, agent.ProcessScan)
	groups = joinProcesses(view.Processes, groups, candidates, agent.Wrapper)

	rows := make([]*row, 0, len(groups))
	for _, g := range groups {
		role := g.lead().Role
		switch {
		case role == agent.HostedIfShown && !g.has(ownsProcess):
			g.dropAll(noTerminal)
		case role == agent.Viewer:
			g.dropAll("it is a viewer, and no source reports the session that it shows")
		default:
			rows = append(rows, &row{g, g.agent(view)})
		}
	}
	agents := relate(view.Processes, rows)
	agent.SortByUrgency(agents)
	return agents
}

func (g *group) dropAll(reason string) {
	for _, c := range g.members {
		c.drop("%s", reason)
		c.expected = true
	}
}

// agent builds the group's row. The winner supplies the state, and the others only what it lacks.
func (g *group) agent(view *View) agent.Agent {
	ranked, why := putWinnerFirst(slices.SortedFunc(slices.Values(g.members), byRank))
	winner := ranked[0]
	a := agent.Agent{
		ID: g.lead().Agent, Tool: winner.Tool, Status: winner.Status, Since: winner.Since,
		Source: winner.Source.Name, Observer: winner.Observer, Stale: !winner.lastRead.IsZero(),
		PartOfTurn: winner.Turn.PartOfParents, ProcessOnly: !g.lead().Role.KnowsSession(), PairedByFolder: g.paired,
	}
	for _, c := range ranked {
		c.Agent, c.Ruling, c.Reason = a.ID, Outranked, whyOutranked(c, winner)
		a.Details = a.Or(c.Details)
		a.Terminal.Tmux = cmp.Or(a.Terminal.Tmux, c.Terminal.Tmux)
		a.NativeIDs = appendNew(a.NativeIDs, c.NativeID)
		a.SessionIDs = appendNew(a.SessionIDs, c.SessionID)
		a.PIDs = appendNew(a.PIDs, c.Process.PID)
		fillStatus(&a.Status, winner, c, view.Now)
		a.Since = correctSince(a.Since, winner, c)
	}
	winner.Ruling, winner.Reason = Listed, why
	addWorktree(&a, ranked)
	g.addProcess(&a, view, ranked)
	addTurn(&a, ranked)
	a.LimitedUntil = agent.Stamp(a.LimitedUntil)
	if !a.LimitedUntil.After(view.Now) {
		a.LimitedUntil = time.Time{}
	}
	a.Since, a.StartedAt = agent.Stamp(a.Since), agent.Stamp(a.StartedAt)
	return a
}

// appendNew appends a value unless it is zero or already there.
func appendNew[T comparable](values []T, value T) []T {
	if value == *new(T) || slices.Contains(values, value) {
		return values
	}
	return append(values, value)
}

// addWorktree uses the checkout of the row's folder. A source in that checkout may name the branch.
func addWorktree(a *agent.Agent, ranked []*candidate) {
	found := ranked[slices.IndexFunc(ranked, func(c *candidate) bool { return c.Dir == a.Dir })].folder
	a.WorktreeUnknown = found.unknown
	if found.Path == "" {
		return
	}
	a.Worktree = agent.Worktree{Path: found.Path, Repo: found.Repo, RepoDir: found.RepoDir, Branch: found.Branch}
	for _, c := range slices.Backward(ranked) {
		if c.Branch != "" && c.folder.Path == found.Path && worktree.ValidBranch(c.Branch) {
			a.Worktree.Branch = c.Branch
		}
	}
	a.OnBase = found.OnBase && a.Worktree.Branch == found.Branch
}

func addTurn(a *agent.Agent, ranked []*candidate) {
	hadTurn := a.LastTurn != ""
	for _, c := range ranked {
		hadTurn = hadTurn || c.Turn.Finished
		if a.LastTurn != "" && c.LastTurn == a.LastTurn {
			a.TurnEndedAt = cmp.Or(a.TurnEndedAt, c.Since, c.UpdatedAt)
		}
	}
	a.Finished = a.State == agent.Done || a.State == agent.Idle && hadTurn
	if a.WaitingFor == agent.Dialog {
		a.Finished = slices.ContainsFunc(ranked, func(c *candidate) bool { return c.endedTurn() && !c.Since.Before(ranked[0].Turn.NotBefore) })
	}
	if winner := ranked[0]; a.Finished && a.LastTurn != agent.Interrupted {
		a.ResultAt = cmp.Or(a.TurnEndedAt, a.Since, winner.UpdatedAt)
		if a.TurnEndedAt.IsZero() {
			a.TurnBeganAt = winner.Turn.NotBefore
		}
	}
}

// addProcess picks the row's process: a terminal's if there is one, else a server's.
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
	if ownsProcess(c) {
		a.Terminal.TTY, a.Terminal.Guessed = c.live.TTY, (g.guessed || c.Terminal.Guessed) && c.live.TTY != ""
	}
	if a.StartedAt.IsZero() {
		a.StartedAt = view.Processes.StartedAt(c.live)
	}
	// Ctrl-Z shows only in the state of the process.
	if c.live.Stopped {
		a.Status, a.Since = agent.Status{State: agent.Suspended}, time.Time{}
		ranked[0].Reason += "; its process is stopped"
	}
}
