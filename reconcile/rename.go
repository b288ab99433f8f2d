package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"reconciler/reconcile/agent"
)

// followRenames finds the missing agents that continue under another id, as when a tool that was
// only a process begins its first session. They have not ended.
func (t *Tracker) followRenames(update *Update, listed map[agent.Key]bool, now time.Time) {
	byNativeID := lazyIndex(update.Agents, func(a agent.Agent) []string { return a.NativeIDs })
	bySessionID := lazyIndex(update.Agents, func(a agent.Agent) []string { return a.SessionIDs })
	missing := map[agent.Key]*tracked{}
	for key, entry := range t.agents {
		// A session that only shared a folder with a process ends when its own source says so.
		if !listed[key] && !entry.current.PairedByFolder {
			missing[key] = entry
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(missing), func(a, b agent.Key) int { return cmp.Compare(a.ID, b.ID) }) {
		old := missing[key]
		follow := func(ids []string, index func() map[toolKey[string]]agent.Key, sameSession bool) bool {
			for _, id := range ids {
				if newKey, ok := index()[toolKey[string]{old.current.Tool, id}]; ok && t.rename(update, old, newKey, sameSession, now) {
					update.Renamed[key] = newKey
					return true
				}
			}
			return false
		}
		// A server's session can lose its terminal and gain another. In a terminal its id is a session
		// id, and without one a native id. Two terminals with one session id are different agents.
		if follow(old.current.NativeIDs, byNativeID, false) ||
			follow(old.current.SessionIDs, byNativeID, true) || follow(old.current.NativeIDs, bySessionID, true) {
			delete(t.agents, key)
		}
	}
}

// lazyIndex maps each of the agents' ids to its agent, on first use.
func lazyIndex(agents []agent.Agent, ids func(agent.Agent) []string) func() map[toolKey[string]]agent.Key {
	return sync.OnceValue(func() map[toolKey[string]]agent.Key {
		index := map[toolKey[string]]agent.Key{}
		for _, a := range agents {
			for _, id := range ids(a) {
				index[toolKey[string]{a.Tool, id}] = a.Key()
			}
		}
		return index
	})
}

// rename hands an entry on to the agent with newKey. It returns false if the two are different agents.
func (t *Tracker) rename(update *Update, old *tracked, newKey agent.Key, sameSession bool, now time.Time) bool {
	next := t.agents[newKey]
	switch {
	case next == nil:
		t.agents[newKey] = old
	case !old.current.ProcessOnly && !sameSession:
		return false // its session has ended, and another one has its terminal
	case next.settled.State == "":
		next.settled = old.settled
	case old.settled.State != "":
		from := next.settled
		from.ID = old.settled.ID
		update.addTransition(from, next.settled, agent.Stamp(now))
	}
	return true
}
