package await

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// fleetStory plays random changes on three hosts. With whole set, each update has every row in one list.
func fleetStory(seed uint64, whole bool, played *int) func(func(reconcile.Update) bool) {
	return func(yield func(reconcile.Update) bool) {
		random, now, fleet := rand.New(rand.NewPCG(seed, 0)), time.Unix(2e9, 0), reconcile.ByHost{}
		var tracker reconcile.Tracker
		sent := map[string]string{}
		for *played = 0; *played < 30; *played++ {
			host := string(rune('a' + random.IntN(3)))
			fleet[host] = nil
			for i, id := range []agent.ID{"aa00000000000000", "bb00000000000000"}[:random.IntN(3)] {
				fleet[host] = append(fleet[host], agent.Agent{ID: id, Host: host, Status: agent.Status{State: agent.States()[1+random.IntN(3-i)]}})
			}
			now = now.Add(time.Duration(random.IntN(700)) * time.Millisecond)
			update := tracker.Update(reconcile.Snapshot{Agents: fleet.All()}, now)
			if !whole {
				update = byHost(update, sent)
			}
			if !yield(update) {
				return
			}
		}
	}
}

// byHost moves the rows into Remote, and leaves out the hosts whose rows were sent already.
func byHost(update reconcile.Update, sent map[string]string) reconcile.Update {
	update.Remote = map[string]reconcile.HostRows{}
	for _, host := range []string{"a", "b", "c"} {
		onHost := func(a agent.Agent) bool { return a.Host == host }
		rows := reconcile.HostRows{Agents: where(update.Agents, onHost), Settled: where(update.Settled, onHost)}
		if text := fmt.Sprint(rows); text != sent[host] {
			update.Remote[host], sent[host] = rows, text
		}
	}
	update.Agents, update.Settled = nil, nil
	return update
}

func TestAWaitEndsTheSameHostByHostAsOnTheWholeList(t *testing.T) {
	outcomes := map[Outcome]bool{}
	for _, request := range []Request{
		{Goal: Goal{agent.Idle, agent.Done, agent.Gone}, Count: 3},
		{Goal: Goal{agent.Idle}, Count: 2},
		{Goal: Goal{agent.Done}, Any: true, Next: true, Count: 1},
		{Goal: Goal{finished}, Count: 2, Filter: reconcile.Filter{States: []agent.State{agent.Working}}},
		{Goal: Goal{agent.Done}, Count: 1, Filter: reconcile.Filter{IDs: []string{"bb"}}, Within: reconcile.Filter{States: []agent.State{agent.Idle}}},
	} {
		for seed := range uint64(40) {
			var steps, wholeSteps int
			got, err := Until(fleetStory(seed, false, &steps), request)
			want, wholeErr := Until(fleetStory(seed, true, &wholeSteps), request)
			got.Last, want.Last = reconcile.Snapshot{Agents: got.Last.Agents}, reconcile.Snapshot{Agents: want.Last.Agents}
			if got, want := fmt.Sprint(steps, err, got), fmt.Sprint(wholeSteps, wholeErr, want); got != want {
				t.Fatalf("%+v, seed %d:\ngot  %s\nwant %s", request, seed, got, want)
			}
			outcomes[got.Outcome] = true
		}
	}
	if !outcomes[Reached] || !outcomes[Ended] {
		t.Errorf("the stories end only in %v", outcomes)
	}
}
