package fleet

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// The limits on an entry. A publisher keeps within them, and a reader refuses what does not.
const (
	maxEntry  = 256 << 10
	maxAgents = 500
	maxEnded  = 100
	maxText   = 200 // bytes of a repository's or a branch's name
)

// missedBeats is how many heartbeats make a lease.
const missedBeats = 3

// Entry is all that a host publishes. It is a stored format, and shares no struct with the local
// list, so that a field added there cannot leave the machine by accident.
type Entry struct {
	Version int    `json:"version"`
	Host    string `json:"host"`
	// Machine is a hash that tells apart two machines with one name.
	Machine string `json:"machine"`
	// LeaseMillis is how long the entry holds, from when the server stored it. 0 signs off.
	LeaseMillis int64 `json:"lease_ms"`
	// Final says that no heartbeat follows: when the lease ends, the host has signed off.
	Final bool `json:"final,omitempty"`
	// Contested says that another machine has been writing under this name.
	Contested bool `json:"contested,omitempty"`
	// FailedSources and Omitted say that the list may be short: by how many sources, and agents.
	FailedSources int `json:"failed_sources,omitempty"`
	Omitted       int `json:"omitted,omitempty"`
	// Partial says that an agent may be missing for another reason, as when it has left [fleet] repos.
	Partial bool `json:"partial,omitempty"`
	// Ended lists the agents that ended most recently. Only an entry that is not complete has it. A host
	// on the first release sends neither this nor FirstID, so it cannot report an end while one of its
	// sources fails, or a change of id.
	Ended  []agent.ID `json:"ended,omitempty"`
	Agents []Row      `json:"agents"`
}

// Row is one agent as published. It has no field for a path, a pid, a native id or prose.
type Row struct {
	ID agent.ID `json:"id"`
	// FirstID is the id that the agent was first published under, if that has changed.
	FirstID agent.ID `json:"first_id,omitempty"`
	Tool    string   `json:"tool"`
	// Name is published only with [fleet] names.
	Name       string           `json:"name,omitempty"`
	State      agent.State      `json:"state"`
	WaitingFor agent.WaitingFor `json:"waiting_for,omitempty"`
	LastTurn   agent.LastTurn   `json:"last_turn,omitempty"`
	Since      time.Time        `json:"since,omitzero"`
	StartedAt  time.Time        `json:"started_at,omitzero"`
	Repo       string           `json:"repo"`
	Branch     string           `json:"branch,omitempty"`
	PR         int              `json:"pr,omitempty"`
	Parent     agent.ID         `json:"parent,omitempty"`
	Subagents  int              `json:"subagents,omitempty"`
	// Finished tells the end of a turn from a fresh prompt, and PartOfTurn marks a subagent that its
	// parent speaks for. `wait` and `status` use them.
	Finished   bool `json:"finished,omitempty"`
	PartOfTurn bool `json:"part_of_turn,omitempty"`
	Figures
}

func (e Entry) lease() time.Duration { return time.Duration(e.LeaseMillis) * time.Millisecond }

// complete reports whether every agent that the entry does not list has ended.
func (e Entry) complete() bool {
	return e.LeaseMillis > 0 && e.FailedSources == 0 && e.Omitted == 0 && !e.Partial && !e.Contested
}

// NewEntry returns what this machine publishes of an update: the agents in [fleet] repos.
func NewEntry(cfg *config.Config, update reconcile.Update) Entry { return newEntry(cfg, update, nil) }

func newEntry(cfg *config.Config, update reconcile.Update, firstIDs map[agent.ID]agent.ID) Entry {
	entry := Entry{
		Version: 1, Host: cfg.Fleet.Name(), Machine: machineOf(cfg.Env),
		LeaseMillis:   missedBeats * time.Duration(cfg.Fleet.Heartbeat).Milliseconds(),
		FailedSources: len(update.Errors), Agents: []Row{},
	}
	room := maxEntry - 4<<10 // less the entry's other fields
	for _, a := range update.Agents {
		if !reconcile.MatchRepo(cfg.Fleet.Repos, a.Worktree.Repo) {
			continue
		}
		if a.Stale {
			a = unknown(a, time.Time{})
		}
		row := newRow(a)
		row.FirstID = firstIDs[a.ID]
		if cfg.Fleet.Names {
			row.Name = a.Name
		}
		if cfg.Fleet.Usage {
			row.Figures = figuresOf(a)
		}
		encoded, _ := agent.JSON(row) // only a time could fail, and newRow has checked those
		if room -= len(encoded) + len(","); room < 0 || len(entry.Agents) == maxAgents {
			entry.Omitted++
			continue
		}
		entry.Agents = append(entry.Agents, row)
	}
	return entry
}

func unknown(a agent.Agent, since time.Time) agent.Agent {
	a.Status, a.Since, a.Subagents, a.Finished = agent.Status{State: agent.Unknown}, since, 0, false
	a.LimitedUntil = time.Time{}
	return a
}

// newRow leaves out a value that readers would refuse, which would cost the host all its rows.
func newRow(a agent.Agent) Row {
	row := Row{
		ID: a.ID, Tool: a.Tool, State: a.State, WaitingFor: a.WaitingFor, LastTurn: a.LastTurn,
		Repo: clip(a.Worktree.Repo), Branch: clip(a.Worktree.Branch), PR: max(a.PR, 0), Parent: a.Parent, Subagents: max(a.Subagents, 0),
		Finished: a.Finished, PartOfTurn: a.PartOfTurn,
	}
	if isTime(a.Since) {
		row.Since = agent.Stamp(a.Since)
	}
	if isTime(a.StartedAt) {
		row.StartedAt = agent.Stamp(a.StartedAt)
	}
	return row
}

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxText)], "") }

// sameList reports whether two entries of one publisher have the same content.
func (e Entry) sameList(other Entry) bool {
	return e.FailedSources == other.FailedSources && e.Omitted == other.Omitted && e.Partial == other.Partial &&
		slices.Equal(e.Ended, other.Ended) && reflect.DeepEqual(e.Agents, other.Agents)
}
