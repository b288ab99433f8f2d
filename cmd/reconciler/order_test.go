package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/observers"
	"reconciler/observers/declared"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// claim is what one source says about one run. The choices are few, so that ties are common.
type claim struct {
	source   string
	priority int
	id       string
	state    agent.State
	updated  time.Time
	pr       int
	branch   string
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func drawClaims(random *rand.Rand, now time.Time) map[string][]claim {
	claims := map[string][]claim{}
	for _, source := range []string{"declared", "provider:a", "provider:b", "provider:c", "provider:d"} {
		priority, states, copies := agent.Declared.Priority, declared.States(), 2
		if source != "declared" {
			priority, states, copies = oneOf(random, 150, 150, 200, 250), append(states, agent.Unknown, agent.Unknown), 3
		}
		for _, id := range []string{"r1", "r2", "r3"} {
			for range random.IntN(copies) {
				claims[source] = append(claims[source], claim{
					source, priority, id, oneOf(random, states...), now.Add(-oneOf(random, time.Second, time.Second, time.Minute)),
					oneOf(random, 0, 1, 2), oneOf(random, "", "x", "y"),
				})
			}
		}
	}
	return claims
}

// layOut writes the providers' claims in a new order of blocks, files and entries, in either layout.
func layOut(home *fixture.Home, random *rand.Rand, claims map[string][]claim, folder string) {
	var blocks []string
	for _, name := range shuffled(random, []string{"a", "b", "c", "d"}) {
		root, layout, priority := folder+"/"+name, oneOf(random, "single_file", "file_per_agent"), 0
		var runs []fixture.Fields
		for i, c := range shuffled(random, claims["provider:"+name]) {
			priority = c.priority
			runs = append(runs, fixture.Fields{"id": c.id, "dir": "~/app", "state": c.state, "at": c.updated, "pr": c.pr, "branch": c.branch})
			if layout == "file_per_agent" {
				home.Write(fmt.Sprintf("%s/%d.json", root, i), fixture.JSON(home.T, runs[i]))
			}
		}
		if layout == "single_file" {
			home.Write(root, fixture.JSON(home.T, runs))
		}
		blocks = append(blocks, fmt.Sprintf(`[[provider]]
name = %q
tool = "acme"
root = "~/%s"
layout = %q
priority = %d
fields = {id = "id", work_dir = "dir", run_state = "state", started_at = "at", updated_at = "at", pr = "pr", branch = "branch"}
run_state = {working = ["working"], idle = ["idle"], needs_input = ["needs_input"], done = ["done"]}
`, name, root, layout, priority))
	}
	home.Configure(strings.Join(blocks, ""))
}

// byTheRule orders claims as the docs say: a known state, then priority, then time, then name.
func byTheRule(a, b claim) int {
	known := map[bool]int{true: -1}
	return cmp.Or(known[a.state != agent.Unknown]-known[b.state != agent.Unknown],
		b.priority-a.priority, b.updated.Compare(a.updated), cmp.Compare(a.source, b.source))
}

func TestOrderNeverMattersAndTiesBreakByTheRule(t *testing.T) {
	fixture.Slow(t)
	home := fixture.NewHome(t)
	app, now := home.Repo("app", "acme/app"), agent.Stamp(time.Now())
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		claims := drawClaims(random, now)
		home.Env = append(home.Env, "XDG_STATE_HOME="+home.Path(fmt.Sprint("state-", seed)))
		for _, c := range claims["declared"] {
			d := declared.Declaration{Tool: "acme", ID: c.id, State: c.state, Details: agent.Details{Dir: app, PR: c.pr}, Branch: c.branch}
			_, err := observers.Declared(home.Config()).Declare(d, c.updated)
			fixture.Must(t, err)
		}
		var first string
		for round := range 4 {
			layOut(home, random, claims, fmt.Sprintf("runs-%d-%d", seed, round))
			pass := newPass(home.Config())
			pass.Observers, pass.Deadline = shuffled(random, pass.Observers), time.Minute
			agents := reconcile.Filter{Tools: []string{"acme"}}.Select(pass.Run(t.Context(), now).Agents)
			got := fixture.JSON(t, agents)
			if first = cmp.Or(first, got); got != first {
				t.Fatalf("seed %d, round %d:\n%s\nbut at first\n%s", seed, round, got, first)
			}
			checkWinners(t, seed, claims, agents)
		}
	}
}

func checkWinners(t *testing.T, seed uint64, claims map[string][]claim, agents []agent.Agent) {
	rivals := map[agent.ID][]claim{}
	for _, ofSource := range claims {
		for _, c := range ofSource {
			id := agent.NewID("acme", c.id)
			rivals[id] = append(rivals[id], c)
		}
	}
	if len(agents) != len(rivals) {
		t.Fatalf("seed %d: %d rows for %d runs", seed, len(agents), len(rivals))
	}
	for _, a := range agents {
		best := slices.MinFunc(rivals[a.ID], byTheRule)
		if !slices.ContainsFunc(rivals[a.ID], func(c claim) bool { return byTheRule(c, best) == 0 && c.source == a.Source && c.state == a.State }) {
			t.Errorf("seed %d: %s says %s, but %+v should have won", seed, a.Source, a.State, best)
		}
	}
}

func newPass(cfg *config.Config) *reconcile.Pass { return app.New(cfg, version).Pass }
