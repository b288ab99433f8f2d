package sessions

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// Source is how a file of sessions that cannot be read appears in a snapshot's errors.
const Source = "sessions"

// Enricher adds to a snapshot what the stored sessions tell.
type Enricher struct {
	Store  *Store
	Config *config.Config
}

// Enrich fills Lost and each row's ContinuesAt. An agent that was stopped in a turn has not died, so it
// must run before the inbox.
func (e Enricher) Enrich(_ context.Context, snapshot *reconcile.Snapshot) {
	continues := e.Config.Sessions.ContinueAfterLimit && e.Config.Control.Enabled
	listed := sync.OnceValue(func() map[agent.ID]*agent.Agent {
		rows := make(map[agent.ID]*agent.Agent, len(snapshot.Agents))
		for i := range snapshot.Agents {
			rows[snapshot.Agents[i].ID] = &snapshot.Agents[i]
		}
		return rows
	})
	stored, err := e.Store.Some(func(id agent.ID, end End) bool {
		return end == Lost || end == Open && (continues || listed()[id] == nil) || end == Stopped && len(snapshot.HowEnded) > 0
	})
	if err != nil {
		snapshot.Errors = append(snapshot.Errors, reconcile.SourceError{Source: Source, Error: err.Error(), Minor: true})
	}
	for _, s := range stored {
		if a := listed()[s.ID]; a != nil && s.End == Open {
			a.ContinuesAt = s.ContinuesAt()
		}
		if s.End == Stopped {
			s.clearDeath(snapshot.HowEnded)
		}
	}
	for _, s := range Ended(stored, *snapshot, e.Config, Lost) {
		snapshot.Lost = append(snapshot.Lost, s.Agent())
	}
}

func (s *Session) clearDeath(exited []agent.Agent) {
	for i := range exited {
		a := &exited[i]
		if a.ID != s.ID && !s.Is(a) {
			continue
		}
		if a.Died {
			a.Died, a.LastTurn = false, agent.Interrupted
		}
		a.ResultAt = time.Time{}
	}
}

// Ended returns the sessions that could be resumed and that ended in one of some ways, each once, in the
// order of their tmux windows. It leaves out those that [allow] excludes.
func Ended(stored []*Session, snapshot reconcile.Snapshot, cfg *config.Config, ends ...End) (found []*Session) {
	if len(stored) == 0 {
		return nil
	}
	table := process.NewTable()
	for _, s := range stored {
		if !s.Resumable() || !slices.Contains(ends, s.EndNow(table, snapshot.HowEnded, snapshot.ObservedAt)) {
			continue
		}
		// A session that was left by /clear has ended, though its process has not.
		exiting := s.End != Closed && !s.HasExited(table)
		runs := slices.ContainsFunc(snapshot.Agents, func(a agent.Agent) bool { return s.Is(&a) })
		repeated := slices.ContainsFunc(found, func(other *Session) bool { return other.Tool == s.Tool && other.NativeID == s.NativeID })
		if !exiting && !runs && !repeated && reconcile.Allow(cfg.Allow).Admits(s.Dir, s.Worktree.Repo) {
			found = append(found, s)
		}
	}
	slices.SortStableFunc(found, func(a, b *Session) int {
		x, y := a.Run.Terminal.Tmux, b.Run.Terminal.Tmux
		return cmp.Or(cmp.Compare(x.Socket, y.Socket), cmp.Compare(x.Session, y.Session), cmp.Compare(x.Index, y.Index))
	})
	return found
}

// Renames maps the id of each earlier row of a resumed session to its latest one.
func Renames(stored []*Session) map[agent.ID]agent.ID {
	renames := map[agent.ID]agent.ID{}
	for _, s := range stored {
		// A turn that outlives its terminal is listed under the id of its session.
		renames[agent.NewID(s.Tool, s.NativeID)] = s.ID
		for _, id := range s.EarlierIDs {
			renames[id] = s.ID
		}
	}
	return renames
}
