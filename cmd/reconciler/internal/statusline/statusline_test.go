package statusline

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func expect(t *testing.T, home *fixture.Home, plain, tmux string, waybar Module) {
	t.Helper()
	got := []any{home.OK("status"), home.OK("status", "--style", "tmux"), fixture.Decode[Module](t, home.OK("status", "--style", "waybar"))}
	if diff := cmp.Diff([]any{plain, tmux, waybar}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheThreeStyles(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, fixture.FragileSource)
	expect(t, home, "", "", Module{Class: []string{}})

	home.StartClaude("app").SetStatus("waiting", "dialog open")
	expect(t, home, "", "", Module{Class: []string{}})

	home.Declare("a", agent.Working, "--name", "docs")
	home.StartClaude(home.Worktree("app", "<b>#1 & \x1b'é", "master")).SetStatus("waiting", "permission prompt")
	name := "&lt;b&gt;#1 &amp; " + agent.Printable("\x1b") + "&#39;é"
	expect(t, home,
		agent.Printable("1 needs input (<b>#1 & \x1b'é), 1 working")+"\n",
		agent.Printable("#[bold,reverse]1 needs input (<b>##1 & \x1b'é)#[nobold,noreverse], 1 working")+"\n",
		Module{
			Text: "1 needs input (" + name + "), 1 working", Class: []string{"needs_input", "working"},
			Tooltip: name + " (claude): permission\ndocs (bot): working",
		})
	fixture.KeepsFields(t, "testdata/compat/waybar.json", home.OK("status", "--style", "waybar"))

	home.BreakSource()
	if got := home.OK("status", "--tool", "bot"); got != "1 working, ! provider:fragile failed\n" {
		t.Errorf("with a failed source: %q", got)
	}
	switch result := home.Run("status", "--style", "i3"); {
	case result.Code != 2:
		t.Errorf("got %+v, want exit 2", result)
	case !strings.Contains(result.Stderr, "plain, tmux, waybar"):
		t.Errorf("got %+v, want an error that lists the styles", result)
	}
}

func TestAFailedSourceIsMarkedEvenWithNoAgents(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, fixture.FragileSource)
	home.BreakSource()
	const mark = "! provider:fragile failed"
	expect(t, home, mark+"\n", mark+"\n", Module{Text: mark, Class: []string{"error"}})
}

func TestABrokenConfigShowsInTheBar(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	home.Configure("intervl = 1")
	switch result := home.Run("status", "--style", "tmux"); {
	case result.Code != 2:
		t.Errorf("got %+v, want exit 2", result)
	case result.Stdout != "! config failed\n":
		t.Errorf("got %+v, want the line `! config failed`", result)
	case !strings.Contains(result.Stderr, "intervl"):
		t.Errorf("got %+v, want an error that names the key intervl", result)
	}
}

func TestTheLineStaysShort(t *testing.T) {
	var snapshot reconcile.Snapshot
	for i := range 200 {
		snapshot.Agents = append(snapshot.Agents, agent.Agent{Label: strings.Repeat("長", 99) + "-1a2b", Status: agent.Status{State: agent.NeedsInput}})
		snapshot.Errors = append(snapshot.Errors, reconcile.SourceError{Source: strconv.Itoa(i)})
	}
	if got, want := Plain(snapshot), "200 need input ("+strings.Repeat("長", 9)+"…-1a2b), ! 200 sources failed"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	switch tooltip := Waybar(snapshot).Tooltip; {
	case strings.Count(tooltip, "\n") != tooltipRows:
		t.Errorf("got %q, want %d line breaks", tooltip, tooltipRows)
	case !strings.HasSuffix(tooltip, "and 180 more"):
		t.Errorf("got %q, want it to end in `and 180 more`", tooltip)
	}
}

func TestAnAgentOnAnotherHostIsNamedWithIt(t *testing.T) {
	snapshot := reconcile.Snapshot{Host: "here", Agents: []agent.Agent{
		{Host: "<box>", Tool: "pi", Label: "fix", Status: agent.Status{State: agent.NeedsInput}},
		{Host: "here", Tool: "pi", Label: "app", Status: agent.Status{State: agent.Working}},
	}}
	want := Module{
		Text: "1 needs input (fix on &lt;box&gt;), 1 working", Class: []string{"needs_input", "working"},
		Tooltip: "fix on &lt;box&gt; (pi): waiting\napp (pi): working",
	}
	if diff := cmp.Diff(want, Waybar(snapshot)); diff != "" {
		t.Error(diff)
	}
}

func TestARealTmuxShowsANameAsItIs(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	inner := home.Tmux(t, "inner")
	inner.Session(100, 5, "cat")
	inner.Run("set", "-g", "status-right", "#(reconciler status --style tmux)", ";", "set", "-g", "status-right-length", "80",
		";", "set", "-g", "status-interval", "1")
	terminal := home.Tmux(t, "outer").Session(100, 5, "tmux -u -S "+inner.Socket+" attach")
	for _, name := range []string{"#{pid} #S %H #(id)", "#[fg=red]a##b#", "###c##[bold]#,#}"} {
		home.Declare("a", agent.NeedsInput, "--name", name)
		terminal.Await("1 needs input (" + name + ")")
	}
}
