package usage

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/records"
	"reconciler/resources/prices"
)

const (
	// An agent's files are looked at after shortestWait. While it rests, the wait doubles up to longestWait.
	shortestWait = 500 * time.Millisecond
	longestWait  = time.Minute
)

// A Meter adds to a snapshot what the agents' own files say of their usage, tasks and quotas. It
// keeps its place in each file, and is safe for concurrent use.
type Meter struct {
	cfg     *config.Config
	prices  *prices.Table
	formats Formats
	quotas  *records.Quotas

	// The files are read beside the caller, so that a long or hung read delays no pass.
	reading fileio.Guard[struct{}, struct{}]
	buffers buffers

	mu       sync.Mutex
	sessions map[sessionKey]*metered
}

type sessionKey struct{ tool, id string }

// metered is the session of a listed agent.
type metered struct {
	sessionKey
	session *Session // nil until its transcript is found; only the reading goroutine uses it

	// Meter.mu guards these.
	transcript, dir string
	seen            sighting
	next            time.Time
	wait            time.Duration
	summary         Summary
	err             error
}

// A sighting is the part of a row that changes when its session does something.
type sighting struct {
	status  agent.Status
	since   time.Time
	context int64
}

// NewMeter returns a meter that has read nothing yet.
func NewMeter(cfg *config.Config, formats Formats) *Meter {
	return &Meter{cfg: cfg, formats: formats, prices: Prices(cfg), quotas: records.OpenQuotas(cfg.Env.StateDir())}
}

// Fill sets Usage, Tasks and LimitedUntil on the snapshot's agents, and its Quotas. It waits for
// the files for at most timeout. What is read later than that is in the next call's result.
func (m *Meter) Fill(ctx context.Context, snapshot *reconcile.Snapshot, timeout time.Duration) {
	now := snapshot.ObservedAt
	if m.follow(snapshot.Agents, now) {
		call := m.reading.Start(struct{}{}, func() (struct{}, error) {
			m.read(context.WithoutCancel(ctx), now)
			return struct{}{}, nil
		})
		_, _ = call.Wait(ctx, timeout) // the figures stay unknown until it is done
	}
	quotas := m.quotas.All()
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range snapshot.Agents {
		a := &snapshot.Agents[i]
		if s := m.sessions[m.keyOf(a)]; s != nil {
			s.summary.fill(a, now)
			quotas = agent.WithQuotas(quotas, s.summary.Quotas...)
			if s.err != nil {
				snapshot.UsageErrors = append(snapshot.UsageErrors, reconcile.SourceError{Source: s.tool, Error: s.err.Error(), Minor: true})
			}
		}
	}
	snapshot.Quotas = slices.DeleteFunc(quotas, func(q Quota) bool { return !q.Current(now) })
}

// keyOf returns zero for an agent that has no files of its own that can be read.
func (m *Meter) keyOf(a *agent.Agent) sessionKey {
	if a.PartOfTurn || len(m.formats[a.Tool]) == 0 || a.SessionID() == "" {
		return sessionKey{}
	}
	return sessionKey{a.Tool, a.SessionID()}
}

// follow makes the meter's sessions those of the agents, and reports whether any is due to be read.
func (m *Meter) follow(agents []agent.Agent, now time.Time) (due bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	sessions := make(map[sessionKey]*metered, len(m.sessions))
	for i := range agents {
		a := &agents[i]
		key := m.keyOf(a)
		if key.id == "" || sessions[key] != nil {
			continue
		}
		s := m.sessions[key]
		if s == nil {
			s = &metered{sessionKey: key}
		}
		// The second case is a clock that was set back.
		if seen := (sighting{a.Status, a.Since, a.Usage.ContextTokens}); seen != s.seen || s.next.Sub(now) > longestWait {
			s.seen, s.next, s.wait = seen, now, 0
		}
		s.transcript, s.dir, sessions[key] = a.Transcript, a.Dir, s
		due = due || !now.Before(s.next)
	}
	m.sessions = sessions
	return due
}

// read updates the sessions that are due.
func (m *Meter) read(ctx context.Context, now time.Time) {
	var due []*metered
	missing, projects := map[string][]string{}, map[string][]string{}
	m.mu.Lock()
	for _, s := range m.sessions {
		if now.Before(s.next) {
			continue
		}
		due = append(due, s)
		if s.session == nil && s.transcript != "" {
			s.session, _ = NewSession(m.formats, s.tool, s.id, s.transcript) // a hook may name a log that has no usage
		}
		if s.session == nil {
			missing[s.tool], projects[s.tool] = append(missing[s.tool], s.id), append(projects[s.tool], s.dir)
		}
		s.wait = min(max(2*s.wait, shortestWait), longestWait)
		if s.session != nil && s.seen.status.State == agent.Working {
			s.wait = shortestWait
		}
		s.next = now.Add(s.wait)
	}
	m.mu.Unlock()

	found := map[string]map[string]string{}
	for tool, ids := range missing {
		found[tool] = Locate(m.cfg, m.formats, tool, ids, projects[tool])
	}
	for _, s := range due {
		var summary Summary
		var err error
		if path := found[s.tool][s.id]; path != "" {
			s.session, err = NewSession(m.formats, s.tool, s.id, path)
		}
		if s.session != nil {
			summary, err = s.session.update(ctx, &m.buffers, m.prices)
		}
		if errors.Is(err, errNoTranscript) { // It is not written yet, or has moved.
			s.session, err = nil, nil
		}
		m.mu.Lock()
		s.summary, s.err = summary, err
		m.mu.Unlock()
	}
	m.buffers.long = nil // one long line would otherwise keep its memory for good
}

// fill completes a row. The agent's own report comes first, except for the cost: that is counted as a
// report counts it, so that the two agree.
func (s *Summary) fill(a *agent.Agent, now time.Time) {
	read := agent.Usage{
		Model: s.Model, ContextTokens: s.ContextTokens,
		Input: s.Input, Output: s.Output, CacheRead: s.CacheRead, CacheWrite: s.CacheWrite,
		CostUSD: s.Cost, CostPartial: s.CostPartial(),
	}
	if s.ContextTokens > 0 {
		read.ContextPercent = agent.Percent(s.ContextTokens, s.ContextWindow)
	}
	// An agent that names its window may report late during a turn.
	if a.ContextWindow > 0 && s.ContextTokens > 0 && !a.State.AtRest() && !s.Compacted {
		a.Usage.ContextTokens, a.Usage.ContextPercent = s.ContextTokens, agent.Percent(s.ContextTokens, a.ContextWindow)
	}
	if s.Requests > 0 {
		a.Usage.CostUSD, a.Usage.CostPartial = 0, false
	}
	a.Usage = a.Usage.Or(read.Valid())
	if a.Tasks.Total == 0 {
		a.Tasks = s.Tasks
	}
	if a.LimitedUntil.IsZero() && a.State.AtRest() && s.LimitedUntil.After(now) {
		a.LimitedUntil = s.LimitedUntil
	}
}
