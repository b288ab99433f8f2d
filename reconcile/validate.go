package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/process"
)

// candidate is an observation on its way through a pass, with what validation learned about it.
type candidate struct {
	Verdict
	live     process.Info // PID 0 unless a live process vouches for it
	worktree agent.Worktree
	// expected marks a drop that is no news, such as a spare process, and so is not counted.
	expected bool
	// excluded marks a live agent that must not come back by way of a lesser source.
	excluded bool
}

func (c *candidate) drop(format string, args ...any) {
	c.Ruling, c.Reason = Dropped, fmt.Sprintf(format, args...)
}

// place is what two observations must share to be "in the same folder".
func (c *candidate) place() string { return cmp.Or(c.worktree.Path, c.Dir) }

// byRank is the order in which sources are believed. Its later terms only make the order total, so
// that the order of config, files and observers never matters.
func byRank(a, b *candidate) int {
	if order := cmp.Or(cmp.Compare(b.Source.Priority, a.Source.Priority), b.UpdatedAt.Compare(a.UpdatedAt)); order != 0 {
		return order
	}
	return cmp.Or(
		cmp.Compare(a.Source.Name, b.Source.Name), cmp.Compare(a.Agent, b.Agent),
		cmp.Compare(a.Process.PID, b.Process.PID), cmp.Compare(a.State, b.State), cmp.Compare(a.Dir, b.Dir),
		a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.Branch, b.Branch), cmp.Compare(a.PR, b.PR),
	)
}

// validate returns a candidate for every observation, best first, with those that fail dropped.
func (p *Pass) validate(ctx context.Context, view *View, observations []*agent.Observation) []*candidate {
	candidates := make([]*candidate, len(observations))
	for i, o := range observations {
		candidates[i] = checkLiveness(view, o)
	}
	slices.SortFunc(candidates, byRank)
	p.checkFolders(ctx, view.Now, candidates)
	dropShadows(candidates)
	return candidates
}

func checkLiveness(view *View, o *agent.Observation) *candidate {
	c := &candidate{Verdict: Verdict{Observation: o}}
	var gone error
	if o.Process.PID != 0 {
		c.live, gone = view.Processes.Verify(o.Process)
	}
	if o.NativeID == "" {
		// A claim can be as vague as a pid and a time. The id must come out the same for all.
		identity := process.Identity(process.Info{PID: o.Process.PID, Start: cmp.Or(c.live.Start, o.Process.Start)})
		o.NativeID = identity.NativeID()
	}
	c.Agent = o.ID()
	o.State = cmp.Or(o.State, agent.Unknown)
	switch {
	case o.Fault != "":
		c.drop("%s", o.Fault)
	case o.NoAgent != "":
		c.drop("%s", o.NoAgent)
		c.expected, c.excluded = true, c.live.PID != 0
	case gone != nil:
		c.drop("%v", gone)
	case o.Process.PID == 0 && !view.Now.Before(o.Expires):
		c.drop("it has no process, and its TTL ran out at %s", agent.Stamp(o.Expires).Format(time.RFC3339))
	}
	return c
}

// dropShadows keeps a session that was judged from coming back as a lesser source's row: a parked
// Claude session by its hooks, or one that [allow] excludes by a process that stands elsewhere.
func dropShadows(candidates []*candidate) {
	type toolPID struct {
		tool string
		pid  int
	}
	byID, byPID := map[agent.ID]*candidate{}, map[toolPID]*candidate{}
	for _, c := range candidates {
		judged := byID[c.Agent]
		if judged == nil && c.ProcessOnly {
			judged = byPID[toolPID{c.Tool, c.live.PID}]
		}
		switch {
		case judged != nil && c.Ruling != Dropped:
			c.drop("%s already ruled it out: %s", judged.Source.Name, judged.Reason)
			c.expected = true
		case judged != nil && judged.expected:
			c.expected = true
		case c.Ruling == Dropped && c.Fault == "" && !c.ProcessOnly && !c.Hosted && c.Parent == "":
			if c.excluded {
				byID[c.Agent], byPID[toolPID{c.Tool, c.live.Parent}] = c, c
			}
			if c.excluded || c.Source == agent.ClaudeSession {
				byPID[toolPID{c.Tool, c.Process.PID}] = c
			}
		}
	}
}
