package fleet

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// someEntry is complete, so that a follower keeps no agent that a fresh reader would lack.
func someEntry(random *rand.Rand, host string) Entry {
	entry := Entry{Version: 1, Host: host, Machine: fmt.Sprintf("%016x", host), LeaseMillis: 2000, Agents: []Row{}}
	for i := range 4 {
		if state := random.IntN(5); state < 4 {
			entry.Agents = append(entry.Agents, Row{
				ID: agent.NewID("pi", fmt.Sprint(i)), Tool: "pi", State: agent.States()[state/2], Since: time.Unix(1e9+int64(state), 0), PR: random.IntN(2),
			})
		}
	}
	return entry
}

// fromScratch reads the values as `who` does.
func fromScratch(values map[string]put, now time.Time) (delta, map[string][]agent.Agent) {
	all, rows := newCache(settings()), map[string][]agent.Agent{}
	for _, value := range values {
		all.take(value)
	}
	all.advance(now, retention)
	n := all.delta()
	for host, l := range n.listings {
		rows[host] = l.agents()
	}
	return n, rows
}

func byHost(all []agent.Agent) map[string][]agent.Agent {
	rows := map[string][]agent.Agent{}
	for _, a := range all {
		rows[a.Host] = append(rows[a.Host], a)
	}
	return rows
}

func same[T any](a, b []T) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }

// The hosts change, beat, and fall silent for longer than their leases. Trackers that are never dropped,
// and are given every row at each step, say what must settle.
func TestFollowingAFleetEqualsReadingItFromScratch(t *testing.T) {
	random, now := rand.New(rand.NewPCG(3, 4)), time.Unix(2e9, 0)
	all, view, values := newCache(settings()), newView("laptop"), map[string]put{}
	trackers := map[string]*reconcile.Tracker{}
	transitions := 0
	for step := range 1000 {
		now = now.Add(time.Duration(random.IntN(600)) * time.Millisecond)
		host := string(rune('a' + random.IntN(5)))
		value, known := values[host]
		if !known || random.IntN(2) == 0 {
			entry := someEntry(random, host)
			entry.Agents = append(entry.Agents, Row{ID: agent.NewID("pi", "stays"), Tool: "pi", State: agent.Idle})
			value = put{key: host, value: fixture.JSON(t, entry)}
		}
		value.at = now
		values[host] = value
		all.take(value)
		all.advance(now, retention)
		update := view.update(nil, all.delta(), now)
		agents, settled := byHost(update.Agents), byHost(update.Settled)

		n, rows := fromScratch(values, now)
		var want reconcile.Update
		for _, host := range slices.Sorted(maps.Keys(rows)) {
			if trackers[host] == nil {
				trackers[host] = &reconcile.Tracker{}
			}
			part := trackers[host].Update(reconcile.Snapshot{Agents: rows[host]}, now)
			if !same(agents[host], part.Agents) || !same(settled[host], part.Settled) {
				t.Fatalf("step %d, host %s:\ngot  %+v\n     %+v\nwant %+v\n     %+v", step, host, agents[host], settled[host], part.Agents, part.Settled)
			}
			want.Transitions, want.Pending = append(want.Transitions, part.Transitions...), earlier(want.Pending, part.Pending)
		}
		slices.SortFunc(want.Transitions, agent.ByTime)
		if !same(update.Transitions, want.Transitions) || update.Pending != want.Pending || !same(update.Hosts, n.hosts) {
			t.Fatalf("step %d:\ngot  %+v, %v, %+v\nwant %+v, %v, %+v", step, update.Transitions, update.Pending, update.Hosts, want.Transitions, want.Pending, n.hosts)
		}
		transitions += len(update.Transitions)
	}
	if transitions == 0 {
		t.Error("nothing settled")
	}
}

func TestAnUpdateSaysWhetherThisMachineWasRead(t *testing.T) {
	view := newView("laptop")
	if got := view.update(&reconcile.Update{Failures: 2}, delta{}, time.Now()); got.RemoteOnly || got.Failures != 2 {
		t.Errorf("after a pass, RemoteOnly is %v and Failures %d, want false and 2", got.RemoteOnly, got.Failures)
	}
	if !view.update(nil, delta{}, time.Now()).RemoteOnly {
		t.Error("an update without a pass is not marked RemoteOnly")
	}
}
