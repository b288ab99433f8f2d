package reconcile

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"reconciler/reconcile/agent"
)

// someRows has ids and names from few values, so that words are often both, on different hosts.
func someRows(random *rand.Rand, host string) (rows []agent.Agent) {
	for _, id := range []agent.ID{"aa00000000000000", "ab00000000000000", "bb00000000000000", "cc00000000000000"} {
		if random.IntN(3) == 0 {
			rows = append(rows, agent.Agent{
				ID: id, Host: host, Status: agent.Status{State: agent.States()[random.IntN(3)]}, Since: time.Unix(random.Int64N(3), 0),
				Details: agent.Details{Name: []string{"", "aa", "bb", "login"}[random.IntN(4)]},
			})
		}
	}
	return rows
}

func TestSelectingAndSortingByHostEqualsDoingItAllAtOnce(t *testing.T) {
	for _, filter := range []Filter{
		{}, {States: []agent.State{agent.Idle}}, {IDs: []string{"aa"}}, {IDs: []string{"bb", "login"}, States: []agent.State{agent.Working}},
	} {
		random, fleet := rand.New(rand.NewPCG(1, 2)), ByHost{}
		selection, list := NewSelection(filter), NewSortedList(agent.CompareUrgency)
		for step := range 500 {
			changed := ByHost{}
			for range 1 + random.IntN(3) {
				host := []string{Here, "a", "b", "c"}[random.IntN(4)]
				changed[host] = someRows(random, host)
			}
			maps.Copy(fleet, changed)
			list.Replace(selection.Take(changed))

			all := slices.Concat(fleet[Here], fleet["a"], fleet["b"], fleet["c"])
			slices.SortFunc(all, agent.ByUrgency)
			got := []agent.Agent{}
			for i, row := range list.Rows() {
				if got = append(got, *row); list.Index(row) != i {
					t.Fatalf("%+v, step %d: row %d is found at %d", filter, step, i, list.Index(row))
				}
			}
			if want := filter.Select(all); !reflect.DeepEqual(got, want) {
				t.Fatalf("%+v, step %d:\ngot  %+v\nwant %+v", filter, step, got, want)
			}
			if got := selection.Unfiltered().All(); len(all)+len(got) > 0 && !reflect.DeepEqual(got, all) {
				t.Fatalf("step %d, unfiltered:\ngot  %+v\nwant %+v", step, got, all)
			}
		}
	}
}
