package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// candidate is an observation on its way through a pass, with what validation learned about it.
type candidate struct {
	Verdict
	live   process.Info // PID 0 unless its process is verified to be alive
	folder *folder
	// lastRead is set for an observation that is kept from an earlier pass: when that pass was.
	lastRead time.Time
	// ended means that its process has exited or its TTL has run out.
	ended bool
	// exited means that its agent is known to have ended, and that it tells how.
	exited bool
	// expected marks a drop that is normal, such as a spare process, and so is not counted.
	expected bool
	// explained marks a drop that is reported as a death or a failure.
	explained bool
	// excluded marks a live agent that must not be listed through a lower source either.
	excluded bool
}

func (c *candidate) drop(format string, args ...any) {
	c.Ruling, c.Reason = Dropped, fmt.Sprintf(format, args...)
}

// place is what two observations must share to be "in the same folder".
func (c *candidate) place() string { return cmp.Or(c.folder.Path, c.Dir) }

// byRank puts the observation with the highest priority first. Its later terms only make the order total, so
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

// validate sorts the candidates, best first, and drops those that fail a check.
func (p *Pass) validate(ctx context.Context, view *View, candidates []*candidate) []SourceError {
	for _, c := range candidates {
		c.checkLiveness(view)
	}
	slices.SortFunc(candidates, byRank)
	failures := p.checkFolders(ctx, view, candidates)
	dropDuplicatesOfExcluded(candidates)
	return failures
}

// newCandidate completes an observation with its defaults.
func newCandidate(table *process.Table, o *agent.Observation) *candidate {
	if o.NativeID == "" {
		// A claim may have only a pid and a time. Every source must still derive the same id.
		live, _ := table.Verify(o.Process)
		o.NativeID = process.Identity(process.Info{PID: o.Process.PID, Start: cmp.Or(live.Start, o.Process.Start)}).NativeID()
	}
	o.State = cmp.Or(o.State, agent.Unknown)
	return &candidate{Verdict: Verdict{Observation: o, Agent: o.ID()}}
}

func (c *candidate) checkLiveness(view *View) {
	var gone error
	if c.Process.PID != 0 {
		c.live, gone = view.Processes.Verify(c.Process)
	} else if !view.Now.Before(c.Expires) {
		gone = fmt.Errorf("it has no process, and its TTL ran out at %s", agent.Stamp(c.Expires).Format(time.RFC3339))
	}
	c.ended = gone != nil || !c.End.At.IsZero()
	processGone := c.Process.PID != 0 && gone != nil && !errors.Is(gone, process.ErrUnverifiable)
	c.exited = (processGone || !c.End.At.IsZero()) && c.tellsOfExit(view.Now)
	switch {
	case c.Fault != nil:
		c.drop("%v", c.Fault)
	case c.NoAgent != "":
		c.drop("%s", c.NoAgent)
		c.expected, c.excluded = true, c.live.PID != 0
	case !c.End.At.IsZero():
		c.drop("its session has ended")
		c.expected = true
	case gone != nil:
		c.drop("%v", gone)
	}
}

// dropDuplicatesOfExcluded keeps a session that was dropped from being listed through a lower
// source: a spare process through its hooks, or a session that [allow] excludes through its process.
func dropDuplicatesOfExcluded(candidates []*candidate) {
	byID, byPID := map[agent.ID]*candidate{}, map[toolKey[int]]*candidate{}
	for _, c := range candidates {
		dropped := byID[c.Agent]
		if dropped == nil && !c.Role.KnowsSession() {
			dropped = byPID[toolKey[int]{c.Tool, c.live.PID}]
		}
		switch {
		case dropped != nil && c.Ruling != Dropped:
			c.drop("%s already ruled it out: %s", dropped.Source.Name, dropped.Reason)
			c.expected = true
		case dropped != nil && dropped.expected:
			c.expected = true
		case c.Ruling == Dropped && c.Fault == nil && c.Role == agent.Standalone && c.Parent == "":
			if c.excluded {
				byID[c.Agent], byPID[toolKey[int]{c.Tool, c.live.Parent}] = c, c
			}
			if c.excluded || c.Source.PerProcess {
				byPID[toolKey[int]{c.Tool, c.Process.PID}] = c
			}
		}
	}
}
