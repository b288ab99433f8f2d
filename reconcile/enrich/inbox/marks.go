package inbox

import (
	"cmp"
	"slices"
	"time"

	"reconciler/reconcile/agent"
)

const (
	// version is the format's. Adding a field does not change it.
	version = 1
	// marksKept is how long marks outlast their agent. A session that is resumed by then keeps its name.
	marksKept = 14 * 24 * time.Hour
	// renewAfter spaces out the writes that only note that an agent is still listed.
	renewAfter = 24 * time.Hour
)

// marks is the file. Its JSON form is a stored format.
type marks struct {
	Version int `json:"version"`
	// Since is the start of the inbox. Earlier results count as seen.
	Since      time.Time `json:"since"`
	MutedUntil time.Time `json:"muted_until,omitzero"`
	Agents     []*mark   `json:"agents"`
}

// mark is what the user has said about one agent.
type mark struct {
	// IDs are the ids that the agent can be listed under, its own first. They are hashes, because a
	// tool's own id can be a prompt.
	IDs    []agent.ID `json:"ids"`
	Name   string     `json:"name,omitempty"`
	SeenAt time.Time  `json:"seen_at,omitzero"`
	// SeenResult is the time of the result that was seen then.
	SeenResult time.Time `json:"seen_result,omitzero"`
	Muted      bool      `json:"muted,omitempty"`
	// MutedUntil ends Muted, if it is set.
	MutedUntil time.Time `json:"muted_until,omitzero"`
	// DiedAt is when the daemon saw the agent die. Its sources know only when it was last active.
	DiedAt time.Time `json:"died_at,omitzero"`
	// ListedAt is when a writer last saw the agent, to within renewAfter.
	ListedAt time.Time `json:"listed_at"`
}

// hasSeen reports whether the agent's result is one that was marked. The clock may have been set back since.
func (m *mark) hasSeen(a *agent.Agent, now time.Time) bool {
	seenAt := m.SeenAt
	if seenAt.After(now) {
		seenAt = cmp.Or(m.SeenResult, seenAt)
	}
	// Sources differ a little on the time of one result. One that is well before it came after the change.
	if a.ResultAt.Before(m.SeenResult.Add(-time.Minute)) {
		return false
	}
	return !a.ResultAt.After(seenAt) || !a.TurnBeganAt.IsZero() && a.TurnBeganAt.Before(seenAt)
}

func idsOf(a agent.Agent) []agent.ID {
	ids := []agent.ID{a.ID}
	for _, native := range slices.Concat(a.NativeIDs, a.SessionIDs) {
		if id := agent.NewID(a.Tool, native); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// match returns the mark of each row that has one, by the row's index. A mark goes to the row with
// its first id or, if that is not listed, to a row that shares any id with it.
func (m *marks) match(rows []agent.Agent) map[int]*mark {
	found := map[int]*mark{}
	if len(m.Agents) == 0 {
		return found
	}
	index := make(map[agent.ID]int, len(rows))
	for i := range rows {
		index[rows[i].ID] = i
	}
	left := map[agent.ID]*mark{}
	for _, one := range m.Agents {
		if i, listed := index[one.IDs[0]]; listed {
			found[i] = one
			continue
		}
		for _, id := range one.IDs {
			left[id] = one
		}
	}
	for i := 0; i < len(rows) && len(left) > 0; i++ {
		if found[i] != nil {
			continue
		}
		for _, id := range idsOf(rows[i]) {
			if one := left[id]; one != nil {
				found[i] = one
				for _, taken := range one.IDs {
					delete(left, taken)
				}
				break
			}
		}
	}
	return found
}

// collect updates the marks of the listed agents, and removes those that say nothing. If the list
// is complete, it also removes those of agents that have been gone for marksKept.
func (m *marks) collect(listed []agent.Agent, complete bool, now time.Time) {
	for i, one := range m.match(listed) {
		one.IDs = idsOf(listed[i])
		if now.Sub(one.ListedAt).Abs() > renewAfter {
			one.ListedAt = agent.Stamp(now)
		}
	}
	m.Agents = slices.DeleteFunc(m.Agents, func(one *mark) bool {
		return one.Name == "" && one.SeenAt.IsZero() && now.Sub(one.DiedAt) > agent.EndedKept && !one.Muted || complete && now.Sub(one.ListedAt) > marksKept
	})
}
