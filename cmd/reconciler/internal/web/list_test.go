package web

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func TestAPageThatAppliesTheSplicesHasTheWholeList(t *testing.T) {
	random, fleet := rand.New(rand.NewPCG(9, 10)), map[string][]agent.Agent{}
	lists := newLister(reconcile.Filter{}, false)
	var sent *list
	var page []json.RawMessage
	for step := range 300 {
		host := string(rune('a' + random.IntN(6)))
		fleet[host] = nil
		for i := range random.IntN(5) {
			fleet[host] = append(fleet[host], agent.Agent{
				ID: agent.NewID("pi", fmt.Sprint(i)), Host: host, Status: agent.Status{State: agent.States()[random.IntN(2)]}, Details: agent.Details{PR: random.IntN(2)},
			})
		}
		var update reconcile.Update
		update.Agents = slices.Concat(slices.Collect(maps.Values(fleet))...)
		agent.SortByUrgency(update.Agents)
		next := lists.take(update)
		if lists.take(update) != next {
			t.Fatalf("step %d: an update with nothing new made another list", step)
		}
		if step%4 == 1 {
			continue // a slow page misses a list
		}
		for _, s := range fixture.Decode[struct{ Splices []splice }](t, "{"+string(next.encodeAfter(sent))+"}").Splices {
			page = slices.Replace(page, s.At, s.At+s.Remove, s.Insert...)
			for _, row := range s.Insert {
				if from := fixture.Decode[agent.Agent](t, string(row)).Host; step%4 != 2 && from != host {
					t.Fatalf("step %d: a change on %s sent a row of %s", step, host, from)
				}
			}
		}
		sent = next
		var want []json.RawMessage
		for _, row := range encodeRows(update.Agents) {
			want = append(want, row.json)
		}
		if got, want := fmt.Sprintf("%s", page), fmt.Sprintf("%s", want); got != want {
			t.Fatalf("step %d:\ngot  %s\nwant %s", step, got, want)
		}
	}
}
