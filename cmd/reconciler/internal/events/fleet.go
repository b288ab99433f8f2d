package events

import (
	"context"

	"reconciler/reconcile/agent"
)

// followFleet emits the loop's own transitions. What the journal knows goes by id alone, and two
// hosts can have one id.
func (s *Stream) followFleet(ctx context.Context) {
	found, blind := map[agent.Key]agent.Status{}, false
	for update := range s.Updates(ctx) {
		for _, failure := range update.Errors {
			if failure.Source == agent.Fleet.Name && !blind {
				s.Warn("cannot see the fleet; still trying: " + failure.Error)
			}
		}
		blind = update.Failed(agent.Fleet.Name)
		if update.First {
			for _, a := range update.Agents {
				found[a.Key()] = a.Status
			}
		}
		for _, t := range update.Transitions {
			// An agent's settling in the state that it was found in is no news.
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
