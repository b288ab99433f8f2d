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
	byNativeID := sync.OnceValue(func() map[toolKey[string]]agent.Key {
		index := map[toolKey[string]]agent.Key{}
		for _, a := range update.Agents {
			for _, id := range a.NativeIDs {
				index[toolKey[string]{a.Tool, id}] = a.Key()
			}
		}
		return index
	})
	missing := map[agent.Key]*tracked{}
	for key, entry := range t.agents {
		// A session that only shared a folder with a process ends when its own source says so.
		if !listed[key] && !entry.current.PairedByFolder {
			missing[key] = entry
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(missing), func(a, b agent.Key) int { return cmp.Compare(a.ID, b.ID) }) {
		old := missing[key]
		for _, id := range old.current.NativeIDs {
			if newKey, ok := byNativeID()[toolKey[string]{old.current.Tool, id}]; ok && t.rename(update, old, newKey, now) {
				delete(t.agents, key)
				update.Renamed[key] = newKey
				break
			}
		}
	}
}

// rename hands an entry on to the agent with newKey. It returns false if the two are different agents.
func (t *Tracker) rename(update *Update, old *tracked, newKey agent.Key, now time.Time) bool {
	switch next := t.agents[newKey]; {
	case next == nil:
		t.agents[newKey] = old
	case !old.current.ProcessOnly:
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
