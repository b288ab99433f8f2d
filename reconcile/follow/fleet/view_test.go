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
func fromScratch(values map[string]put, now time.Time) (delta, reconcile.ByHost) {
	all, rows := newCache(settings()), reconcile.ByHost{}
	for _, value := range values {
		all.take(value)
	}
	all.advance(now, retention)
	n := all.delta()
	for host, l := range n.listings {
		rows[host] = l.appendTo(nil)
	}
	return n, rows
}

func same[T any](a, b []T) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }

// The hosts change, beat, and fall silent for longer than their leases. Trackers that are never dropped,
// and are given every row at each step, say what must settle.
func TestFollowingAFleetEqualsReadingItFromScratch(t *testing.T) {
	random, now := rand.New(rand.NewPCG(3, 4)), time.Unix(2e9, 0)
	all, view, values := newCache(settings()), newView("laptop"), map[string]put{}
	agents, settled, trackers := reconcile.ByHost{}, reconcile.ByHost{}, map[string]*reconcile.Tracker{}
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
		for host, rows := range update.Remote {
			agents[host], settled[host] = rows.Agents, rows.Settled
		}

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

func TestAnUpdateHasOnlyTheHostsThatChanged(t *testing.T) {
	random, now := rand.New(rand.NewPCG(5, 6)), time.Unix(2e9, 0)
	all, view, values := newCache(settings()), newView("laptop"), map[string]put{}
	changed := func() string {
		all.advance(now, retention)
		return fmt.Sprint(slices.Sorted(maps.Keys(view.update(nil, all.delta(), now).Remote)))
	}
	for _, host := range []string{"a", "b", "c"} {
		values[host] = put{key: host, value: fixture.JSON(t, someEntry(random, host)), at: now}
		all.take(values[host])
	}
	got := changed()
	all.take(values["a"]) // a heartbeat
	all.take(put{key: "b", value: fixture.JSON(t, someEntry(random, "b")), at: now})
	for range 3 { // the change, its settling, and then nothing
		got += changed()
		now = now.Add(reconcile.Settle)
	}
	if want := "[a b c][b][b][]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
