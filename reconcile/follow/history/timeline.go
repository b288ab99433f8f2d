package history

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"reconciler/reconcile/agent"
)

// Period is a time interval.
type Period struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// overlap returns how much time two periods share.
func (p Period) overlap(other Period) time.Duration {
	return max(earlier(p.End, other.End).Sub(later(p.Start, other.Start)), 0)
}

func earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func later(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

// Span is a period that an agent spent in one state.
type Span struct {
	agent.Status
	Period
	worktree agent.Worktree
}

// Timeline is one agent's past. Its worktree is the last that it was in.
type Timeline struct {
	ID   agent.ID `json:"id"`
	Tool string   `json:"tool"`
	// Label is set by whoever shows the report.
	Label    string         `json:"label,omitempty"`
	Name     string         `json:"name,omitempty"`
	Parent   agent.ID       `json:"parent,omitempty"`
	Worktree agent.Worktree `json:"worktree,omitzero"`
	Times
	// Turns counts the turns that it worked on in the period.
	Turns int `json:"turns"`
	// Ending is how its last turn ended, or "died". It is empty while a turn is open, or if no source told.
	Ending string `json:"ending,omitempty"`
	// Gone is set once the agent has ended.
	Gone  bool   `json:"gone,omitempty"`
	Spans []Span `json:"spans"`
}

// Report is `history --json`, a public contract.
type Report struct {
	Version int        `json:"version"`
	Since   time.Time  `json:"since"`
	Until   time.Time  `json:"until"`
	Agents  []Timeline `json:"agents"`
	Repos   []Total    `json:"repos"`
	// Gaps are the periods of which nothing is known.
	Gaps    []Period `json:"gaps"`
	Skipped int      `json:"skipped_lines"`
}

// Report adds up a period. lastPass is the time of the daemon's last
// heartbeat: unless the journal ends with a Stop, its last states held until then.
func (j Journal) Report(period Period, lastPass time.Time) (Report, error) {
	r := replay{
		period: period, renamed: map[agent.ID]agent.ID{},
		timelines: map[agent.ID]*Timeline{}, open: map[agent.ID]agent.Transition{},
	}
	reader := j.Since(period.Start)
	if err := reader.Read(r.take); err != nil {
		return Report{}, err
	}
	r.stop(later(r.latest, agent.Stamp(lastPass)))

	report := Report{1, period.Start, period.End, []Timeline{}, nil, gaps(period, r.recorded), reader.Skipped}
	for _, id := range slices.Sorted(maps.Keys(r.timelines)) {
		line := r.timelines[id]
		for r.renamed[line.Parent] != "" {
			line.Parent = r.renamed[line.Parent]
		}
		slices.SortStableFunc(line.Spans, func(a, b Span) int { return a.Start.Compare(b.Start) })
		line.Turns = countTurns(line.Spans)
		report.Agents = append(report.Agents, *line)
	}
	slices.SortStableFunc(report.Agents, func(a, b Timeline) int {
		return cmp.Or(cmp.Compare(a.Worktree.RepoName(), b.Worktree.RepoName()), a.Spans[0].Start.Compare(b.Spans[0].Start))
	})
	report.Repos = totals(report.Agents)
	return report, nil
}

// Only returns the report of the agents that keep selects.
func (r Report) Only(keep func(Timeline) bool) Report {
	r.Agents = slices.DeleteFunc(slices.Clone(r.Agents), func(line Timeline) bool { return !keep(line) })
	r.Repos = totals(r.Agents)
	return r
}

// Total adds up the repositories.
func (r Report) Total() (sum Times) {
	for _, repo := range r.Repos {
		sum.Working += repo.Working
		sum.Waiting += repo.Waiting
	}
	return sum
}

// Last returns the agent as it last was in the period.
func (line *Timeline) Last() agent.Agent {
	return agent.Agent{
		ID: line.ID, Tool: line.Tool, Details: agent.Details{Name: line.Name}, Parent: line.Parent,
		Status: line.Spans[len(line.Spans)-1].Status, Worktree: line.Worktree,
	}
}

// replay turns entries into spans and gaps, cut to a period.
type replay struct {
	period    Period
	timelines map[agent.ID]*Timeline
	recorded  []Period // in the journal's order, which is not that of time if the clock was set back

	renamed map[agent.ID]agent.ID
	open    map[agent.ID]agent.Transition
	current Period    // the last recorded period; its End is zero while it lasts
	latest  time.Time // the last entry's time
	// marked is the last Start's own time, and resumed is where the period that it opens begins.
	marked, resumed time.Time
}

func (r *replay) take(entry Entry) {
	switch entry.Mark {
	case Stop:
		r.stop(entry.Time)
	case Start:
		r.stop(r.latest) // in case the Stop was lost
		stopped := r.current.End
		r.start(entry.Time)
		r.marked, r.resumed = entry.Time, entry.Time
		if entry.Time.Sub(stopped).Abs() < minGap {
			r.resumed = stopped
		}
	default:
		r.start(entry.Time)
		t := entry.Transition
		// A transition is written once it has settled, and so after marks with a later time.
		if !t.Time.After(r.marked) {
			t.Time = r.resumed
		}
		t.Time = later(t.Time, r.open[t.ID].Time)
		if t.PreviousID != "" {
			r.rename(t.PreviousID, t.ID, t.Time)
		}
		r.end(t.ID, t.Time)
		if t.To != agent.Gone {
			r.open[t.ID] = t
		} else if line := r.timelines[t.ID]; line != nil && !t.Time.After(r.period.End) {
			line.note(t)
		}
	}
	r.latest = entry.Time
}

// minGap hides the moment between two daemons, or their overlap, at a restart.
const minGap = time.Second

func (r *replay) recording() bool { return !r.current.Start.IsZero() && r.current.End.IsZero() }

func (r *replay) start(at time.Time) {
	if !r.recording() {
		r.current = Period{Start: at}
	}
}

func (r *replay) stop(at time.Time) {
	for id := range r.open {
		r.end(id, at)
	}
	if r.recording() {
		r.current.End = at
		r.recorded = append(r.recorded, r.current)
	}
}

// gaps returns the parts of a period that were not recorded.
func gaps(period Period, recorded []Period) []Period {
	slices.SortFunc(recorded, func(a, b Period) int { return a.Start.Compare(b.Start) })
	found, covered := []Period{}, period.Start
	for _, p := range append(recorded, Period{period.End, period.End}) {
		if end := earlier(p.Start, period.End); end.Sub(covered) >= minGap {
			found = append(found, Period{covered, end})
		}
		covered = later(covered, later(p.Start, p.End))
	}
	return found
}

// rename moves an agent's past to its new id. If that id is already running, both described the
// same agent, and the old one's time is dropped so that it does not count twice.
func (r *replay) rename(from, to agent.ID, at time.Time) {
	r.end(from, at)
	old := r.timelines[from]
	delete(r.timelines, from)
	r.renamed[from] = to
	delete(r.renamed, to)
	if _, running := r.open[to]; old == nil || running {
		return
	}
	if resumed := r.timelines[to]; resumed != nil {
		old.Spans = slices.Concat(resumed.Spans, old.Spans)
		old.Times = Times{old.Working + resumed.Working, old.Waiting + resumed.Waiting}
	}
	old.ID, r.timelines[to] = to, old
}

func (r *replay) end(id agent.ID, at time.Time) {
	t, open := r.open[id]
	delete(r.open, id)
	span := Span{t.Status(), Period{later(t.Time, r.period.Start), earlier(at, r.period.End)}, t.Worktree}
	if !open || !span.End.After(span.Start) {
		return
	}
	line := r.timelines[id]
	if line == nil {
		line = &Timeline{ID: id, Tool: t.Tool}
		r.timelines[id] = line
	}
	line.Parent, line.Worktree = t.Parent, t.Worktree
	line.note(t)
	line.add(span.Status, span.End.Sub(span.Start))
	if n := len(line.Spans); n > 0 && line.Spans[n-1].adjoins(span) {
		line.Spans[n-1].End = span.End
		return
	}
	line.Spans = append(line.Spans, span)
}

func (s Span) adjoins(next Span) bool {
	return s.Status == next.Status && s.End.Equal(next.Start) && s.worktree.RepoName() == next.worktree.RepoName()
}

// note takes the name and the ending from the agent's latest transition.
func (line *Timeline) note(t agent.Transition) {
	line.Name, line.Gone = cmp.Or(t.Name, line.Name), t.To == agent.Gone
	switch {
	case t.Died:
		line.Ending = "died"
	case t.LastTurn != "":
		line.Ending = string(t.LastTurn)
	case t.To == agent.Done:
		line.Ending = string(agent.Completed)
	case t.To == agent.Working, t.Status().NeedsPerson():
		line.Ending = ""
	}
}

// countTurns counts the runs of work and waiting that a state at rest separates.
func countTurns(spans []Span) (turns int) {
	open := false
	for _, span := range spans {
		active := span.State == agent.Working || span.NeedsPerson()
		if active && !open {
			turns++
		}
		open = active || open && !span.State.AtRest()
	}
	return turns
}
