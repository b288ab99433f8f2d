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
		t.Errorf("at a permission prompt: got %+v, want it to need a person", got)
	case got.WaitingFor != agent.Permission:
		t.Errorf("at a permission prompt: got %+v, want it to wait for a permission", got)
	case got.Worktree != want:
		t.Errorf("at a permission prompt: got %+v, want the worktree %+v", got, want)
	case got.PID != claude.PID:
		t.Errorf("at a permission prompt: got %+v, want the pid %d", got, claude.PID)
	}

	claude.Event("Stop", nil)
	claude.SetStatus("idle", "")
	switch after := home.Only(); {
	case after.ID != got.ID:
		t.Errorf("after the turn: got %+v, want the same id, %s", after, got.ID)
	case after.Status != (agent.Status{State: agent.Idle, LastTurn: agent.Completed}):
		t.Errorf("after the turn: got %+v, want idle, with its last turn completed", after)
	}

	claude.Kill()
	switch snapshot := home.Who(); {
	case len(snapshot.Agents) != 0:
		t.Errorf("after kill -9: got %+v, want no agent", snapshot)
	case snapshot.Dropped != 1:
		t.Errorf("after kill -9: got %+v, want one dropped", snapshot)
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
		t.Errorf("want it to start by saying that no agents are in sight, got:\n%s", got)
	case !strings.Contains(got, "1 source failed"):
		t.Errorf("want it to say that one source failed, got:\n%s", got)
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
		t.Errorf("got %s, want one uncommitted file", fixture.JSON(t, tree))
	case *tree.Ahead != 1:
		t.Errorf("got %s, want one commit ahead", fixture.JSON(t, tree))
	case *tree.Behind != 0:
		t.Errorf("got %s, want no commit behind", fixture.JSON(t, tree))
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
			t.Errorf("%s: got %q, want some output", args, output)
		case strings.ContainsAny(output, "\x1b\a\u009b\u202e"):
			t.Errorf("%s: got %q, want no control or direction character", args, output)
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
		t.Errorf("got %s, want the child's parent to be %s", home.OK("who", "--json"), parent)
	case home.Only(string(parent)).Subagents != 1:
		t.Errorf("got %s, want the parent to count one subagent", home.OK("who", "--json"))
	}
	switch lines := strings.Split(home.OK("who"), "\n"); {
	case !strings.HasPrefix(lines[1], parent.Short()):
		t.Errorf("got %q, want the parent, %s, in the first row", lines, parent.Short())
	case !strings.Contains(lines[2], "└ app-"):
		t.Errorf("got %q, want the child nested in the second row", lines)
	}
}
