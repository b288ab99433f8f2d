package jump

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
	"reconciler/reconcile/system/terminal"
)

const (
	stateVersion = 1
	lockTimeout  = 2 * time.Second
)

// state is what one jump leaves for the next.
type state struct {
	Version int `json:"version"`
	// Visited lists the agents that have had their turn in this round, the latest last.
	Visited []visit `json:"visited,omitempty"`
	// Origin is where --back goes.
	Origin terminal.Origin `json:"origin,omitzero"`
	// ArrivedOn and ArrivedAt are the tty and the time of the latest jump that succeeded.
	ArrivedOn string    `json:"arrived_on,omitempty"`
	ArrivedAt time.Time `json:"arrived_at,omitzero"`
}

// visit holds until the agent's state changes. An agent that waits again has not had its turn.
type visit struct {
	ID    agent.ID  `json:"id"`
	Since time.Time `json:"since,omitzero"`
}

func (v visit) of(a agent.Agent) bool { return v.ID == a.ID && v.Since.Equal(a.Since) }

// next returns the first agent that has not had its turn. When all have, it starts a new round, and
// not with the agent that the user is at. Positions would not do, since an agent that is seen or
// answered leaves the queue.
func (s *state) next(queue []agent.Agent) agent.Agent {
	for _, a := range queue {
		if !slices.ContainsFunc(s.Visited, func(v visit) bool { return v.of(a) }) {
			return a
		}
	}
	latest := s.Visited[len(s.Visited)-1]
	s.Visited = slices.DeleteFunc(s.Visited, func(v visit) bool { return slices.ContainsFunc(queue, v.of) })
	if latest.of(queue[0]) && len(queue) > 1 {
		s.Visited = append(s.Visited, latest)
		return queue[1]
	}
	return queue[0]
}

// visit records an agent's turn, and forgets the visits that no longer hold.
func (s *state) visit(a agent.Agent, all []agent.Agent) {
	s.Visited = slices.DeleteFunc(s.Visited, func(v visit) bool { return v.ID == a.ID || !slices.ContainsFunc(all, v.of) })
	s.Visited = append(s.Visited, visit{a.ID, a.Since})
}

// moved records a jump. One that soon follows another, from where that one led, keeps the origin.
func (s *state) moved(from terminal.Origin, to string, now time.Time) {
	continues := from.TTY != "" && from.TTY == s.ArrivedOn && (now.Sub(s.ArrivedAt) < stay || from.TTY == to)
	if !continues {
		s.Origin = from
	}
	s.ArrivedOn, s.ArrivedAt = to, agent.Stamp(now)
}

// load takes a file that it cannot read for an empty one. That costs only a place in the queue.
func load(dir string) state {
	var s state
	data, _ := fileio.Read(statedir.Jumps.In(dir), fileio.Small)
	if json.Unmarshal(data, &s) != nil || s.Version != stateVersion {
		return state{Version: stateVersion}
	}
	return s
}

// update applies a change under a lock, so that two quick key presses go to two agents. It calls
// change even if nothing can be written.
func update(dir string, change func(*state)) error {
	lock, err := statedir.Lock(context.Background(), statedir.JumpLock.In(dir), lockTimeout)
	if err == nil {
		defer lock.Close()
	}
	s := load(dir)
	change(&s)
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return statedir.Write(statedir.Jumps.In(dir), append(data, '\n'))
}
