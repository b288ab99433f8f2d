package reconcile

import (
	"cmp"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// maxExitAge is how old the last word from an agent may be for its end to be reported. It is
// longer than [agent.EndedKept], since an agent can wait for days before it is killed.
const maxExitAge = 2 * agent.EndedKept

// The exit codes of a command that a signal ended, as a shell gives them.
const (
	exitBySignal    = 128
	exitByInterrupt = exitBySignal + 2
)

// tellsOfExit reports whether a candidate whose agent is known to have ended says how.
func (c *candidate) tellsOfExit(now time.Time) bool {
	return c.Fault == nil && (c.NoAgent == "" || c.ExitCode != nil) && !c.Turn.PartOfParents && now.Sub(c.UpdatedAt) < maxExitAge
}

// exits returns a row for each agent that has ended, and whose sources still tell how.
func (p *Pass) exits(candidates []*candidate, listed []agent.Agent) []agent.Agent {
	groups := groupExits(candidates)
	if len(groups) == 0 {
		return nil
	}
	// A session that goes on elsewhere, as after a resume, has not ended.
	continued := map[toolKey[string]]bool{}
	note := func(a agent.Agent) (known bool) {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.NativeIDs, a.SessionIDs)))) {
			known = known || continued[toolKey[string]{a.Tool, id}]
			continued[toolKey[string]{a.Tool, id}] = true
		}
		return known
	}
	for _, a := range listed {
		note(a)
	}
	allow := p.Allow.resolved()
	var rows []agent.Agent
	for _, g := range groups {
		a := g.exit()
		for _, c := range g.members {
			// These sources leave a record behind after a normal quit too.
			ours := c.Source == agent.Hooks || c.Source == agent.Declared || c.Source == agent.Wrapper
			c.expected = c.expected || ours && !a.Failed()
			c.explained = a.Failed()
		}
		if f := g.lead().folder; allow.admitsPath(cmp.Or(f.realPath, g.lead().Dir)) && allow.admitsRepo(f.Repo) {
			rows = append(rows, a)
		}
	}
	slices.SortFunc(rows, func(a, b agent.Agent) int { return cmp.Or(b.Since.Compare(a.Since), cmp.Compare(a.ID, b.ID)) })
	return slices.DeleteFunc(rows, note)
}

// groupExits gathers the candidates of each agent that has ended, by id and then by process.
func groupExits(candidates []*candidate) []*group {
	var groups []*group
	byID, byProcess := map[agent.ID]*group{}, map[toolKey[string]]*group{}
	for _, c := range candidates {
		if !c.exited && (c.Reason != noTerminal || c.UpdatedAt.IsZero()) {
			continue
		}
		g := byID[c.ID()]
		if !c.Role.KnowsSession() {
			g = cmp.Or(g, byProcess[toolKey[string]{c.Tool, c.NativeID}], sessionRunBy(c, groups))
		}
		if g == nil {
			g = &group{}
			groups = append(groups, g)
		}
		g.members, byID[c.ID()] = append(g.members, c), g
		if c.Process.PID != 0 && !c.Role.InServer() {
			byProcess[toolKey[string]{c.Tool, c.Process.NativeID()}] = g
		}
	}
	return groups
}

// sessionRunBy finds the session of a wrapped command, among those whose process is not known: one
// of its tool that was last active in its folder while it ran.
func sessionRunBy(wrapped *candidate, groups []*group) *group {
	for _, g := range groups {
		c := g.lead()
		during := !c.UpdatedAt.Before(wrapped.StartedAt) && (wrapped.End.At.IsZero() || !c.UpdatedAt.After(wrapped.End.At))
		if len(g.members) == 1 && c.Process.PID == 0 && c.Tool == wrapped.Tool && c.place() == wrapped.place() && during {
			return g
		}
	}
	return nil
}

// exit builds the row of an agent that has ended.
func (g *group) exit() agent.Agent {
	ranked, _ := putWinnerFirst(slices.Clone(g.members))
	winner := ranked[0]
	a := agent.Agent{ID: g.lead().ID(), Tool: winner.Tool, Status: winner.Status, Source: winner.Source.Name, Observer: winner.Observer}
	var end agent.End
	var active, lostResult time.Time
	for _, c := range ranked {
		a.Details, a.ExitCode = a.Or(c.Details), cmp.Or(a.ExitCode, c.ExitCode)
		a.Terminal.Tmux = cmp.Or(a.Terminal.Tmux, c.Terminal.Tmux)
		if process.IsLocal(c.Process) { // a container numbers its own terminals
			a.Terminal.TTY = cmp.Or(a.Terminal.TTY, c.Terminal.TTY)
		}
		a.NativeIDs, a.SessionIDs = appendNew(a.NativeIDs, c.NativeID), appendNew(a.SessionIDs, c.SessionID)
		if c.Parent != "" {
			a.Parent = cmp.Or(a.Parent, agent.NewID(c.Tool, c.Parent))
		}
		if a.State.AtRest() && c.State.AtRest() && !c.UpdatedAt.Before(winner.Turn.NotBefore) {
			a.LastTurn = cmp.Or(a.LastTurn, c.LastTurn)
		}
		end = agent.End{At: cmp.Or(end.At, c.End.At), Quit: end.Quit || c.End.Quit, Headless: end.Headless || c.End.Headless}
		if c.End.Lost && c.hasResult() {
			lostResult = c.Since
		}
		if c.UpdatedAt.After(active) {
			active = c.UpdatedAt
		}
	}
	addWorktree(&a, ranked)
	atRest := a.State.AtRest()
	a.LastTurn, a.Died = outcome(a.Status, end, a.ExitCode)
	a.State, a.WaitingFor, a.Subagents, a.Finished = agent.Gone, "", 0, true
	a.Since, a.StartedAt = agent.Stamp(cmp.Or(end.At, active)), agent.Stamp(a.StartedAt)
	// One who quits a session has seen how its last turn ended.
	if a.Died || a.LastTurn == agent.Failed && !end.Quit && (end.Headless || a.ExitCode != nil && isFailure(*a.ExitCode)) {
		a.ResultAt = cmp.Or(end.At, active)
	}
	if atRest && a.ExitCode == nil {
		a.TurnBeganAt = winner.Since // a failure that was seen while it ran is not new at its end
	}
	if atRest && a.ResultAt.IsZero() && !end.Quit && a.LastTurn != agent.Interrupted {
		a.ResultAt, a.TurnBeganAt = lostResult, time.Time{}
	}
	return a
}

func (c *candidate) hasResult() bool {
	return c.LastTurn == agent.Completed || c.LastTurn == agent.Failed
}

// isFailure reports whether a command ended itself with an error.
func isFailure(code int) bool { return code != 0 && code <= exitBySignal }

// outcome decides how an agent ended, from its last status and what else is known of its end.
func outcome(last agent.Status, end agent.End, exitCode *int) (turn agent.LastTurn, died bool) {
	inTurn := last.State == agent.Working || last.NeedsPerson()
	// Without hooks, a headless run's state is not known, but it has only one turn.
	if exitCode != nil && end.Headless && last.State == agent.Unknown {
		inTurn = true
	}
	switch {
	case exitCode != nil && isFailure(*exitCode):
		return agent.Failed, false
	case last.State == agent.Done:
		return cmp.Or(last.LastTurn, agent.Completed), false
	case !inTurn:
		return last.LastTurn, false
	case end.Quit:
		return agent.Interrupted, false
	case exitCode == nil:
		return "", true
	case *exitCode == 0 && end.Headless:
		return agent.Completed, false
	case *exitCode == 0, *exitCode == exitByInterrupt:
		return agent.Interrupted, false
	}
	return "", true
}
