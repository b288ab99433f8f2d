package events

import (
	"context"

	"reconciler/reconcile/agent"
)

// followFleet emits the loop's own transitions. It cannot use history.Known, which is keyed by id
// alone: two hosts can have the same id.
func (s *Stream) followFleet(ctx context.Context) {
	found, unreachable := map[agent.Key]agent.Status{}, false
	for update := range s.Updates(ctx) {
		for _, failure := range update.Errors {
			if failure.Source == agent.Fleet.Name && !unreachable {
				s.Warn("cannot see the fleet; still trying: " + failure.Error)
			}
		}
		unreachable = update.Failed(agent.Fleet.Name)
		if update.First {
			for _, a := range update.Agents {
				found[a.Key()] = a.Status
			}
		}
		for _, t := range update.Transitions {
			// Settling in the initial state is not a change.
			key := agent.Key{Host: t.Host, ID: t.ID}
			was, wasFound := found[key]
			delete(found, key)
			if wasFound {
				t.From = was.State
			}
			if was != t.Status() || t.PreviousID != "" {
				s.Emit(t)
			}
		}
	}
}
