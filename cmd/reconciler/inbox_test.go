package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

const marksFile = ".local/state/reconciler/inbox/marks.json"

// wantRows compares the list, each row written as its name, state and marks.
func wantRows(t *testing.T, home *fixture.Home, want ...string) {
	t.Helper()
	var got []string
	for _, a := range home.Who().Rows() {
		words := []string{a.Name, string(a.State), string(a.LastTurn)}
		for i, set := range []bool{a.Died, a.Unseen, a.Muted} {
			if set {
				words = append(words, []string{"died", "unseen", "muted"}[i])
			}
		}
		got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
}

func wantExit(t *testing.T, result fixture.Result, code int, stderr ...string) {
	t.Helper()
	if result.Code != code {
		t.Errorf("want exit code %d: %+v", code, result)
	}
	fixture.WantIn(t, result.Stderr, stderr...)
}

func TestOurNameWinsOverTheAgentsOwn(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	claude := home.StartClaude(home.Path("app"))
	claude.Set(fixture.Fields{"name": "Fix the login bug", "nameSource": "auto"})
	wantRows(t, home, "idle")
	for _, fromPrompt := range []string{"Fix the login bug (Branch)", "Fix the login bug (Branch 12)"} {
		claude.Set(fixture.Fields{"name": fromPrompt, "nameSource": "user"})
		wantRows(t, home, "idle")
	}
	claude.Set(fixture.Fields{"name": "own\x1b[31m", "nameSource": "user"})
	wantRows(t, home, "own\uFFFD[31m idle")
	claude.Set(fixture.Fields{"name": "own"})
	home.OK("name", "own", "ours")
	wantRows(t, home, "ours idle")
	fixture.WantIn(t, home.OK("who", "OURS"), "NAME", "ours")
	fixture.WantIn(t, home.OK("completion", "words", "jump", "ou"), "ours\t")
	home.OK("name", "ours")
	wantRows(t, home, "own idle")
}

func TestAnIDPrefixWinsOverANameUnlessTheCommandActs(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	first := home.Declare("a", agent.Working)
	second := home.Declare("b", agent.Working, "--name", first.Short())
	result := home.Run("who", "--json", first.Short())
	wantExit(t, result, 0, "for the agent of that name, give "+first.Short()+"-"+string(second[:4]))
	wantExit(t, home.Run("mute", first.Short()), 2, "could mean 2 agents")
	fixture.WantIn(t, result.Stdout, string(first))
	if strings.Contains(result.Stdout, string(second)) {
		t.Errorf("the name has selected too: %s", result.Stdout)
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	a, b := home.Declare("a", agent.Working, "--name", "twin"), home.Declare("b", agent.Working, "--name", "twin")
	wantExit(t, home.Run("who", "twin"), 2, a.Short(), b.Short())
	wantExit(t, home.Run("wait", "twin"), 2, a.Short(), b.Short())
	wantExit(t, home.Run("who", "twni"), 2, `did you mean "twin"`)
	wantExit(t, home.Run("name", a.Short(), strings.Repeat("é", 65)), 2, "at most 64")
	wantExit(t, home.Run("name", a.Short(), "two\nlines"), 2, "cannot be printed")
	wantExit(t, home.Run("declare", "--id", "c", "--name", " "), 2, "blank")
	wantExit(t, home.Run("wrap", "--tool", "x", "--name", "\x1b", "true"), 2, "cannot be printed")
	wantExit(t, home.Run("name", "0000000000", "x"), 1, "no agent matches")
	home.OK("name", a.Short(), strings.Repeat("é", 64))
}

func TestMarksFollowAnAgentWhoseIDChanges(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	claude := home.StartClaude(home.Path("app"))
	before := home.Only().ID
	home.OK("name", before.Short(), "mover")
	home.OK("mute", "mover")
	claude.Set(fixture.Fields{"jobId": "job1"})
	if home.Only().ID == before {
		t.Fatal("the id has not changed")
	}
	wantRows(t, home, "mover idle muted")
}

func TestTheListIsWorkedDownToZero(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Declare("r", agent.Idle, "--name", "rest", "--last-turn", "interrupted")
	home.Declare("w", agent.Working, "--name", "busy")
	home.Declare("d", agent.Done, "--name", "one")
	home.Declare("c", agent.Idle, "--name", "two", "--last-turn", "completed", "--tool", "other")
	home.Declare("f", agent.Idle, "--name", "broken", "--last-turn", "failed")
	home.Declare("n", agent.NeedsInput, "--name", "asks")
	wantRows(t, home, "asks needs_input", "broken idle failed unseen", "one done unseen", "two idle completed unseen", "busy working", "rest idle interrupted")
	fixture.WantIn(t, home.OK("status"), "1 needs input (asks), 1 failed, 2 finished, 1 working, 1 idle\n")
	fixture.WantIn(t, home.OK("status", "--style", "waybar"), `"failed"`, `"finished"`, `"done"`)
	if _, err := os.Stat(home.Path(marksFile)); err == nil {
		t.Error("looking wrote the marks")
	}

	wantExit(t, home.Run("seen"), 2, "--all")
	home.OK("seen", "broken")
	home.OK("seen", "--tool", "other")
	fixture.WantIn(t, home.OK("status"), "1 needs input (asks), 1 finished, 1 working, 3 idle\n")
	home.Declare("c", agent.Idle, "--tool", "other") // a refresh is no new result
	home.OK("seen", "one")
	fixture.WantIn(t, home.OK("status"), "1 needs input (asks), 1 working, 3 idle, 1 done\n")

	home.Declare("c", agent.Working, "--tool", "other")
	home.Declare("c", agent.Idle, "--tool", "other", "--last-turn", "completed")
	fixture.WantIn(t, home.OK("status"), "1 finished")
	home.OK("seen", "--all")
	fixture.WantIn(t, home.OK("status"), "1 needs input (asks), 1 working, 3 idle, 1 done\n")
}

func TestSeenTakesAPane(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	claude := home.StartClaude(home.Path("app"))
	claude.Set(fixture.Fields{"tmux": "work:@1.%3"})
	claude.Event("Stop", nil)
	home.OK("seen", "--pane", "%30")
	wantRows(t, home, "idle completed unseen")
	home.OK("seen", "--pane", "%3")
	wantRows(t, home, "idle completed")
}

func TestConcurrentWritersLoseNoName(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	var ids []agent.ID
	var want []string
	for i := range 8 {
		ids, want = append(ids, home.Declare(strconv.Itoa(i), agent.Working)), append(want, fmt.Sprintf("n%d working", i))
	}
	var writers sync.WaitGroup
	for i, id := range ids {
		writers.Go(func() { wantExit(t, home.Run("name", id.Short(), "n"+strconv.Itoa(i)), 0) })
	}
	writers.Wait()
	wantRows(t, home, want...)
}

func TestMuting(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Declare("a", agent.Working, "--name", "loud")
	home.OK("mute", "loud", "--for", "1ms")
	wantRows(t, home, "loud working")
	home.OK("mute", "loud")
	wantRows(t, home, "loud working muted")
	home.OK("mute", "--for", "2d")
	fixture.WantIn(t, home.OK("who"), "Alerts are muted for another 1d23h")
	home.OK("mute", "--off")
	wantRows(t, home, "loud working")
	if until := home.Who().MutedUntil; !until.IsZero() {
		t.Errorf("still muted until %s", until)
	}
	wantExit(t, home.Run("mute", "--for", "0s"), 2, "above 0")
}

func TestATypoIsNotAnAnswer(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Declare("a", agent.Working)
	wantExit(t, home.Run("who", "--tool", "claud"), 0, `did you mean "claude"`)
	wantExit(t, home.Run("wait", "--tool", "claud"), 3, `did you mean "claude"`)
	wantExit(t, home.Run("who", "--repo", "acme/ap"), 0, `did you mean "acme/app"`)
	wantExit(t, home.Run("who", "--worktree", home.Path("apq")), 0, "does not exist", home.Path("app"))
	for _, args := range [][]string{{"who", "--repo", "app"}, {"who", "--tool", "claude"}, {"who", "--worktree", home.Path("app")}} {
		if got := home.Run(args...).Stderr; got != "" {
			t.Errorf("%v: %s", args, got)
		}
	}
	home.Only("--repo", "APP")
}
