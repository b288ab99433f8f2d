package reconcile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"reconciler/reconcile/agent"
)

func labelled(id, name, dir, branch string) agent.Agent {
	return agent.Agent{
		ID: agent.ID(id + "0000000000000000"[len(id):]), Tool: "pi", Status: agent.Status{State: agent.Idle},
		Details: agent.Details{Name: name, Dir: dir}, Worktree: agent.Worktree{Path: dir, Branch: branch},
	}
}

func TestLabels(t *testing.T) {
	change := func(a agent.Agent, edit func(*agent.Agent)) agent.Agent {
		edit(&a)
		return a
	}
	app := labelled("1111", "", "/src/app", "main")
	for name, c := range map[string]struct {
		agents []agent.Agent
		want   []string
	}{
		"name, branch, folder, tool": {
			[]agent.Agent{labelled("2", "mine", "/a", "x"), labelled("3", "", "/b", "fix/y"), app, labelled("4", "", "", "")},
			[]string{"mine", "fix/y", "app", "pi"},
		},
		"an unusual base branch": {[]agent.Agent{change(labelled("2", "", "/src/site", "develop"), func(a *agent.Agent) { a.OnBase = true })}, []string{"site"}},
		"two in a folder":        {[]agent.Agent{app, labelled("2222", "", "/src/app", "main")}, []string{"app-1111", "app-2222"}},
		"ids that start alike":   {[]agent.Agent{app, labelled("11112", "", "/src/app", "main")}, []string{"app-11110000", "app-11112000"}},
		"another's branch":       {[]agent.Agent{labelled("2222", "", "/a", "fix"), labelled("3", "review", "/a", "fix")}, []string{"fix-2222", "review"}},
		"another's id":           {[]agent.Agent{labelled("2222", "db", "/a", ""), labelled("db", "", "/b", "")}, []string{"db-2222", "b"}},
		"a subagent": {
			[]agent.Agent{app, change(labelled("2222", "", "/src/app", "main"), func(a *agent.Agent) { a.Parent = app.ID })},
			[]string{"app", "app-2222"},
		},
		"one has ended": {
			[]agent.Agent{app, change(labelled("2222", "", "/src/app", "main"), func(a *agent.Agent) { a.State = agent.Gone })},
			[]string{"app", "app-2222"},
		},
	} {
		Label(c.agents)
		var got []string
		for _, a := range c.agents {
			got = append(got, a.Label)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestEveryLabelSelectsItsAgentAndNoOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.SampledFrom([]string{"", "a", "A", "db", "main", "fix", "a0"})
		var agents []agent.Agent
		for i := range rapid.IntRange(1, 6).Draw(t, "agents") {
			id := rapid.SampledFrom([]string{"a000", "db00", "a001"}).Draw(t, "id") + fmt.Sprint(i)
			a := labelled(id, word.Draw(t, "name"), "/src/"+word.Draw(t, "folder"), word.Draw(t, "branch"))
			if i > 0 && rapid.Bool().Draw(t, "subagent") {
				a.Parent = agents[i-1].ID
			}
			if rapid.IntRange(0, 3).Draw(t, "ended") == 0 {
				a.State = agent.Gone
			}
			agents = append(agents, a)
		}
		Label(agents)
		for _, a := range agents {
			if got := (Filter{IDs: []string{a.Label}, Acts: true}).Select(agents); len(got) != 1 || got[0].ID != a.ID {
				t.Fatalf("%q selects %d agents, want only %s: %+v", a.Label, len(got), a.ID, got)
			}
		}
	})
}

func TestABranchThatStartsItsAgentsIDIsNoLabelBesideASubagent(t *testing.T) {
	agents := []agent.Agent{labelled("a0", "", "/a", "a0"), labelled("db", "", "/a", "a0")}
	agents[1].Parent = agents[0].ID
	Label(agents)
	if got := agents[0].Label; got != "a0-a000" {
		t.Errorf("got %q, want a0-a000", got)
	}
}

func TestAWordThatCouldMeanTwoAgentsActsOnNeither(t *testing.T) {
	windowed := labelled("3", "", "/c", "")
	windowed.Terminal = agent.Terminal{WindowName: "login", Label: "work:2"}
	agents := []agent.Agent{labelled("1", "db", "/a", "login"), labelled("db", "", "/b", "main"), windowed, labelled("4", "", "/d", "main")}
	Label(agents)
	for _, c := range []struct{ word, looks, acts string }{
		{"db", "b", "ambiguous"}, {"login", "db-1000", "ambiguous"}, {"main", "ambiguous", "ambiguous"}, {"WORK:2", "c", "c"}, {"b-db00", "b", "b"},
	} {
		for acts, want := range map[bool]string{false: c.looks, true: c.acts} {
			got := "ambiguous"
			if selected, err := (Filter{IDs: []string{c.word}, Acts: acts}).Narrow(Snapshot{Agents: agents}); err == nil {
				got = selected.Agents[0].Label
			}
			if got != want {
				t.Errorf("%q, acting %t: got %s, want %s", c.word, acts, got, want)
			}
		}
	}
}

func TestAnAmbiguousWordIsNotOfferedAsItsOwnRemedy(t *testing.T) {
	agents := []agent.Agent{labelled("1", "", "/a", "login"), labelled("2", "", "/b", "")}
	agents[1].Terminal.WindowName = "login"
	Label(agents)
	err := Filter{IDs: []string{"login"}, Acts: true}.CheckAmbiguity(agents)
	if err == nil || !strings.Contains(err.Error(), " login-10000000 ") {
		t.Errorf("got %v, want an error that offers login-10000000", err)
	}
}
