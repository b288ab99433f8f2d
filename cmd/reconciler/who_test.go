package main

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestWhoFollowsAClaudeSession(t *testing.T) {
	home := fixture.NewHome(t)
	home.Repo("app", "acme/app")
	claude := home.StartClaude(home.Worktree("app", "app-612", "eng-612"))

	claude.SetStatus("waiting", "permission prompt")
	got := home.Only()
	want := agent.Worktree{Path: claude.Dir, Repo: "acme/app", Branch: "eng-612"}
	switch {
	case !got.NeedsPerson():
		t.Errorf("want got.NeedsPerson(); at a permission prompt: %+v", got)
	case got.WaitingFor != agent.Permission:
		t.Errorf("want got.WaitingFor == agent.Permission; at a permission prompt: %+v", got)
	case got.Worktree != want:
		t.Errorf("want got.Worktree == want; at a permission prompt: %+v", got)
	case got.PID != claude.PID:
		t.Errorf("want got.PID == claude.PID; at a permission prompt: %+v", got)
	}

	claude.Event("Stop", nil)
	claude.SetStatus("idle", "")
	switch after := home.Only(); {
	case after.ID != got.ID:
		t.Errorf("want after.ID == got.ID; after the turn: %+v", after)
	case after.Status != (agent.Status{State: agent.Idle, LastTurn: agent.Completed}):
		t.Errorf("want after.Status == (agent.Status{State: agent.Idle, LastTurn: agent.Completed}); after the turn: %+v", after)
	}

	claude.Kill()
	switch snapshot := home.Who(); {
	case len(snapshot.Agents) != 0:
		t.Errorf("want len(snapshot.Agents) == 0; after kill -9: %+v", snapshot)
	case snapshot.Dropped != 1:
		t.Errorf("want snapshot.Dropped == 1; after kill -9: %+v", snapshot)
	}
}

func TestWhoWithNoAgentsSaysWhereItLooked(t *testing.T) {
	output := fixture.NewConfinedHome(t, "").OK()
	fixture.WantIn(t, output, "No agents", "~/.claude", "reconciler doctor")
}

func TestWhoDoesNotSayThatNoneRunsWhileASourceFails(t *testing.T) {
	home := fixture.NewConfinedHome(t, fixture.FragileSource)
	home.BreakSource()
	switch got := home.OK("who"); {
	case !strings.HasPrefix(got, "No agents are in sight."):
		t.Errorf("want HasPrefix(got, \"No agents are in sight.\"); got:\n%s", got)
	case !strings.Contains(got, "1 source failed"):
		t.Errorf("want Contains(got, \"1 source failed\"); got:\n%s", got)
	}
}

func TestFilters(t *testing.T) {
	home := fixture.NewConfinedHome(t, "")
	home.Write("app/web/x", "")
	app, site := home.StartClaude(home.Path("app")+"/web"), home.StartClaude(home.Repo("site", "other/site"))
	site.SetStatus("busy", "")
	appID := string(home.Only("--repo", "acme/app").ID)
	for args, want := range map[string][]int{
		"":                                   {site.PID, app.PID},
		appID[:6]:                            {app.PID},
		"--state working":                    {site.PID},
		"--state idle --state working":       {site.PID, app.PID},
		"--state idle --repo other/*":        nil,
		"--tool codex":                       nil,
		"--worktree app":                     {app.PID},
		"--worktree app/web":                 {app.PID},
		"--native-id " + site.SessionID:      {site.PID},
		"--pid " + strconv.Itoa(app.PID):     {app.PID},
		"--pid " + strconv.Itoa(os.Getpid()): {site.PID, app.PID},
	} {
		var got []int
		for _, a := range home.Who(strings.Fields(args)...).Agents {
			got = append(got, a.PID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("who %s: pids %v, want %v", args, got, want)
		}
	}
}

func TestWhoLongAsksGit(t *testing.T) {
	home := fixture.NewConfinedHome(t, "")
	home.StartClaude(home.Worktree("app", "topic", "topic"))
	home.Git("topic", "branch", "-q", "--set-upstream-to", "main")
	home.Git("topic", "commit", "-q", "--allow-empty", "-m", "Ahead")
	home.Write("topic/new", "")
	switch tree := home.Only("--long").Worktree; {
	case *tree.Uncommitted != 1:
		t.Errorf("want *tree.Uncommitted == 1; got %s", fixture.JSON(t, tree))
	case *tree.Ahead != 1:
		t.Errorf("want *tree.Ahead == 1; got %s", fixture.JSON(t, tree))
	case *tree.Behind != 0:
		t.Errorf("want *tree.Behind == 0; got %s", fixture.JSON(t, tree))
	}
	if output := home.OK("who", "--long"); !strings.Contains(output, "1 file ↑1") {
		t.Errorf("got:\n%s", output)
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	home := fixture.NewConfinedHome(t, "")
	dir := home.Repo("a\x1b]0;x\a\u009b2J\nb", "acme/app")
	home.Git(dir, "checkout", "-q", "-b", "x\u202e\u009by")
	home.StartClaude(dir)
	home.StartClaude(dir)
	for _, args := range []string{"who", "who --long", "who --json", "doctor", "doctor --json", "once --dry-run", "who \x1b"} {
		result := home.Run(strings.Fields(args)...)
		switch output := result.Stdout + result.Stderr; {
		case output == "":
			t.Errorf(`want output != ""; %s: %q`, args, output)
		case strings.ContainsAny(output, "\x1b\a\u009b\u202e"):
			t.Errorf(`want !ContainsAny(output, "\x1b\a\u009b\u202e"); %s: %q`, args, output)
		}
	}
	if got := home.Who().Agents[0].Dir; got != dir {
		t.Errorf("JSON must keep the real path, but has %q", got)
	}
}

func TestSubagentsGetRowsOnRequest(t *testing.T) {
	home := fixture.NewConfinedHome(t, "[claude]\nsubagents = true")
	claude := home.StartClaude("app")
	claude.SetStatus("busy", "")
	parent := home.Only().ID
	claude.Event("SubagentStart", fixture.Fields{"agent_id": "a1"})
	claude.Event("SubagentStart", fixture.Fields{"agent_id": "a2"})
	claude.Event("SubagentStop", fixture.Fields{"agent_id": "a2"})
	claude.Event("Stop", fixture.Fields{"background_tasks": []fixture.Fields{{"id": "a1", "type": "subagent"}}})
	switch child := home.Only("--native-id", "a1"); {
	case child.Parent != parent:
		t.Errorf("want child.Parent == parent; got %s", home.OK("who", "--json"))
	case home.Only(string(parent)).Subagents != 1:
		t.Errorf("want home.Only(string(parent)).Subagents == 1; got %s", home.OK("who", "--json"))
	}
	switch lines := strings.Split(home.OK("who"), "\n"); {
	case !strings.HasPrefix(lines[1], parent.Short()):
		t.Errorf("want HasPrefix(lines[1], parent.Short()); got %q", lines)
	case !strings.Contains(lines[2], "└ claude"):
		t.Errorf(`want Contains(lines[2], "└ claude"); got %q`, lines)
	}
}
