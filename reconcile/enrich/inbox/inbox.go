// Package inbox adds to each snapshot what the user has said about its agents: their names, which
// results have been seen, and whose alerts are muted. All of that is kept in one file, which only
// the methods that change something write.
package inbox

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

// Source is how a marks file that cannot be read appears in a snapshot's errors.
const Source = "inbox"

// Inbox reads and writes the marks. It is safe for concurrent use.
type Inbox struct {
	stateDir string
	// installed is when this program was installed. It stands in for the start of the inbox until
	// the file has been written.
	installed func() time.Time
	cache     fileio.Cache[*marks]

	mu sync.Mutex
	// listed is the rows of the latest snapshot, by which a write finds the marks that are obsolete.
	listed []agent.Agent
	// complete means that no source failed in that snapshot.
	complete bool
}

// Open returns the inbox in a state folder. Nothing is created until something is written.
func Open(stateDir string) *Inbox {
	return &Inbox{stateDir: stateDir, installed: sync.OnceValue(installTime)}
}

// installTime uses the binary's change time, which an archive or a package cannot preserve.
func installTime() time.Time {
	path, _ := os.Executable()
	if stamp := fileio.StampAt(path); stamp.Changed != 0 {
		return time.Unix(0, stamp.Changed)
	}
	return time.Now()
}

func (in *Inbox) path() string { return statedir.Marks.In(in.stateDir) }

// Enrich sets the Name, Unseen and Muted of each row, fills Ended, and sorts both lists.
func (in *Inbox) Enrich(_ context.Context, s *reconcile.Snapshot) {
	m, err := in.load()
	if err != nil {
		s.Errors = append(s.Errors, reconcile.SourceError{Source: Source, Error: err.Error(), Minor: true})
	}
	s.Folders = append(s.Folders, filepath.Dir(in.path()))
	if m.MutedUntil.After(s.ObservedAt) {
		s.MutedUntil = m.MutedUntil
	}
	changed := false
	for _, rows := range [][]agent.Agent{s.Agents, s.HowEnded} {
		found := m.match(rows)
		for i := range rows {
			in.annotate(&rows[i], cmp.Or(found[i], &unmarked), m, s.ObservedAt)
			changed = changed || rows[i].Unseen
		}
	}
	for _, a := range s.HowEnded {
		if a.Unseen && s.ObservedAt.Sub(a.Since) < agent.EndedKept {
			s.Ended = append(s.Ended, a)
		}
	}
	if changed {
		agent.SortByUrgency(s.Agents)
		agent.SortByUrgency(s.Ended)
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	in.listed, in.complete = s.Agents, !s.SourceFailed()
}

// maxDeaths bounds the deaths that one call of Maintain notes.
const maxDeaths = 50

// unmarked stands for an agent that has no marks.
var unmarked mark

func (in *Inbox) annotate(a *agent.Agent, own *mark, all *marks, now time.Time) {
	a.Name = agent.CleanName(cmp.Or(own.Name, a.Name))
	a.Muted = own.Muted && (own.MutedUntil.IsZero() || own.MutedUntil.After(now))
	if a.Died && own.DiedAt.After(a.ResultAt) {
		a.TurnBeganAt, a.ResultAt, a.Since = a.ResultAt, own.DiedAt, own.DiedAt
	}
	// A subagent's result is its parent's to read.
	if a.ResultAt.IsZero() || a.Parent != "" || own.hasSeen(a, now) {
		return
	}
	since := all.Since
	if since.IsZero() {
		since = in.installed()
	}
	a.Unseen = a.ResultAt.After(since) || since.After(now) // the clock was ahead at the start
}

// Names returns the names that SetName gave, also those of agents that have gone.
func (in *Inbox) Names() (map[agent.ID]string, error) {
	m, err := in.load()
	names := map[agent.ID]string{}
	for _, one := range m.Agents {
		names[one.IDs[0]] = agent.CleanName(one.Name)
	}
	return names, err
}

// SetName names an agent. An empty name removes ours, so that a source's name shows again.
func (in *Inbox) SetName(a agent.Agent, name string) error {
	if name != "" {
		if err := agent.CheckName(name); err != nil {
			return err
		}
	}
	return in.edit([]agent.Agent{a}, func(m *mark, _ agent.Agent) { m.Name = agent.CleanName(name) })
}

// MarkSeen marks the results of those agents that are Unseen. If none is, it writes nothing.
func (in *Inbox) MarkSeen(agents ...agent.Agent) error {
	unseen := slices.DeleteFunc(slices.Clone(agents), func(a agent.Agent) bool { return !a.Unseen })
	return in.edit(unseen, func(m *mark, a agent.Agent) {
		// A source's clock can be ahead of ours.
		m.SeenAt = slices.MaxFunc([]time.Time{time.Now(), a.ResultAt}, time.Time.Compare).UTC()
		m.SeenResult = a.ResultAt.UTC()
	})
}

// Mute stops the agents' alerts until a time, or for good if that is zero.
func (in *Inbox) Mute(until time.Time, agents ...agent.Agent) error {
	return in.edit(agents, func(m *mark, _ agent.Agent) { m.Muted, m.MutedUntil = true, agent.Stamp(until) })
}

// Unmute undoes Mute.
func (in *Inbox) Unmute(agents ...agent.Agent) error {
	return in.edit(agents, func(m *mark, _ agent.Agent) { m.Muted, m.MutedUntil = false, time.Time{} })
}

// MuteAll stops every alert until a time. The zero time ends that.
func (in *Inbox) MuteAll(until time.Time) error {
	return in.update(func(m *marks) { m.MutedUntil = agent.Stamp(until) })
}

// edit changes the marks of each agent.
func (in *Inbox) edit(agents []agent.Agent, change func(*mark, agent.Agent)) error {
	if len(agents) == 0 {
		return nil
	}
	return in.update(func(m *marks) {
		in.mu.Lock()
		defer in.mu.Unlock()
		// The other rows take part, since an id that one of them has belongs to no other.
		rows := slices.Concat(agents, slices.DeleteFunc(slices.Clone(in.listed), func(other agent.Agent) bool {
			return slices.ContainsFunc(agents, func(a agent.Agent) bool { return a.ID == other.ID })
		}))
		found := m.match(rows)
		for i, a := range agents {
			if found[i] == nil {
				found[i] = &mark{}
				m.Agents = append(m.Agents, found[i])
			}
			found[i].IDs, found[i].ListedAt = idsOf(a), agent.Stamp(time.Now())
			change(found[i], a)
		}
	})
}

// Maintain is for the daemon. It stores the start of the inbox, so that an upgrade does not move it.
// It also notes when agents died, follows the ids of a snapshot's agents, and clears the marks of
// agents long gone. It writes only if that changes something.
func (in *Inbox) Maintain(s reconcile.Snapshot, transitions []agent.Transition) error {
	in.mu.Lock()
	in.listed, in.complete = s.Agents, !s.SourceFailed()
	in.mu.Unlock()
	deaths := map[agent.ID]agent.Transition{}
	for _, t := range transitions {
		if t.Died {
			deaths[t.ID] = t
		}
	}
	died := slices.DeleteFunc(slices.Clone(s.HowEnded), func(a agent.Agent) bool { return !deaths[a.ID].Died })
	if len(died) == 0 {
		return in.update(func(*marks) {})
	}
	return in.edit(died[:min(len(died), maxDeaths)], func(m *mark, a agent.Agent) {
		m.DiedAt = deaths[a.ID].Time
		if a.Name == "" { // the file that gave the name has gone with the agent
			m.Name = deaths[a.ID].Name
		}
	})
}
