package main

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

func TestAfterABranchSwitchHistoryTakesTheNewLabelAndTheOldBranch(t *testing.T) {
	home := withSampleJournal(t)
	tree := home.Worktree(home.Repo("site", "acme/site"), "site-login", "second")
	home.OK("declare", "--id", "a", "--tool", "bot", "--worktree", tree)
	id := string(home.Only("second").ID)
	home.Write(home.Env.StateDir()+"/history/20260103T090000.000Z.jsonl",
		`{"version":1,"time":"2026-01-03T09:00:00Z","id":"`+id+`","tool":"bot","to":"working","worktree":{"branch":"first"}}
{"version":1,"time":"2026-01-03T09:01:00Z","id":"`+id+`","tool":"bot","from":"working","to":"idle","worktree":{"branch":"first"}}
`)
	for _, word := range []string{"second", "first"} {
		got := fixture.Decode[historyJSON](t, home.OK("history", "--json", beforeSampleJournal, word)).Agents
		if len(got) != 1 || got[0].Tool != "bot" {
			t.Errorf("history %s: got %v, want only the bot", word, got)
		}
	}
	fixture.WantIn(t, home.OK("doctor", "second"), "  second  ")
	fixture.WantIn(t, home.OK("completion", "words", "--", "who", "--branch", ""), "second")
}

func TestEventsEndAtUntil(t *testing.T) {
	home := withSampleJournal(t)
	all := strings.SplitAfter(home.OK("events", beforeSampleJournal, "--until=0s"), "\n")
	last := fixture.Decode[struct{ Time string }](t, all[len(all)-2]).Time
	got := home.OK("events", beforeSampleJournal, "--until", last)
	if got == "" || strings.Contains(got, last) || !strings.HasPrefix(strings.Join(all, ""), got) {
		t.Errorf("want the transitions before %s, got:\n%s", last, got)
	}
	if result := home.Run("events", "--until=1h"); result.Code != 2 {
		t.Errorf("a past --until with no --since: got exit %d, want 2", result.Code)
	}
}
