package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/hack/fixture"
)

// historyJSON is as much of `history --json` as these tests look at.
type historyJSON struct {
	Agents []struct {
		Tool    string
		Working float64 `json:"working_secs"`
		Waiting float64 `json:"waiting_secs"`
	}
	Gaps []struct{ Start, End time.Time }
}

func withSampleJournal(t *testing.T) *fixture.Home {
	home := daemonHome(t, "")
	journal, err := os.ReadFile("testdata/compat/journal.jsonl")
	fixture.Must(t, err)
	home.Write(filepath.Join(home.Env.StateDir(), "history/20260102T090000.000Z.jsonl"), string(journal))
	return home
}

const beforeSampleJournal = "--since=2026-01-02T08:00:00Z"

func TestHistoryStillReadsAndPrintsVersion1(t *testing.T) {
	output := withSampleJournal(t).OK("history", "--json", beforeSampleJournal)
	sample, err := os.ReadFile("testdata/compat/history.json")
	fixture.Must(t, err)
	want, got := fixture.Decode[historyJSON](t, string(sample)), fixture.Decode[historyJSON](t, output)
	switch diff := cmp.Diff(want.Agents, got.Agents); {
	case diff != "":
		t.Errorf("the report differs:\n%s\nin:\n%s", diff, output)
	case !strings.Contains(output, `"skipped_lines":0`):
		t.Errorf("want no skipped lines, got:\n%s", output)
	}
	fixture.KeepsFields(t, "testdata/compat/history.json", output)
}

func TestHistoryTakesFilters(t *testing.T) {
	home := withSampleJournal(t)
	for filter, want := range map[string]int{"--tool=codex": 1, "--repo=acme/app": 2, "--repo=acme/*": 3, "949c": 1, "--repo=other/*": 0} {
		if got := fixture.Decode[historyJSON](t, home.OK("history", "--json", beforeSampleJournal, filter)).Agents; len(got) != want {
			t.Errorf("%s: got %v", filter, got)
		}
	}
	switch output := home.OK("history", "--since", "1m"); {
	case !strings.Contains(output, "No agent is on record"):
		t.Errorf("want it to say that no agent is on record, got:\n%s", output)
	case !strings.Contains(output, "service install"):
		t.Errorf("want the advice to install the service, got:\n%s", output)
	}
}

func TestHistoryTellsWhatTheDaemonSawAndNoProse(t *testing.T) {
	home := daemonHome(t, "[metrics]\ntextfile = \"~/reconciler.prom\"")
	session := home.StartClaude("app")
	d := home.StartDaemon()
	session.Set(fixture.Fields{"name": "own words"})
	session.SetStatus("busy", "")
	d.Await("transition", "to=working")
	session.SetStatus("waiting", "permission prompt")
	fixture.Eventually(t, "the metrics have it", func() bool {
		text, _ := os.ReadFile(home.Path("reconciler.prom"))
		return strings.Contains(string(text), `reconciler_agents{tool="claude",state="needs_input"} 1`)
	})
	switch output := home.OK("history"); {
	case !strings.Contains(output, "█!"):
		t.Errorf("want a bar of work and then of waiting, got:\n%s", output)
	case !strings.Contains(output, "WAITING FOR YOU"):
		t.Errorf("want the heading WAITING FOR YOU, got:\n%s", output)
	case strings.Contains(output, "No daemon"):
		t.Errorf("want no warning of a missing daemon, got:\n%s", output)
	}

	awaitDoctor(home, "ok", "~/reconciler.prom")
	d.Stop(syscall.SIGTERM)
	home.Write("reconciler.prom", "another program's")
	awaitDoctor(home, "warning", "other than our metrics")
	first, second := fixture.Decode[historyJSON](t, home.OK("history", "--json")), fixture.Decode[historyJSON](t, home.OK("history", "--json"))
	switch {
	case len(first.Agents) != 1:
		t.Errorf("got %+v, and then %+v; want one agent at first", first, second)
	case first.Agents[0].Working < 0.5:
		t.Errorf("got %+v, and then %+v; want at least 0.5 s of work at first", first, second)
	case first.Agents[0].Waiting < 0.5:
		t.Errorf("got %+v, and then %+v; want at least 0.5 s of waiting at first", first, second)
	case !cmp.Equal(first.Agents, second.Agents):
		t.Errorf("got %+v, and then %+v; want the same agents both times", first, second)
	}
	journals, _ := filepath.Glob(filepath.Join(home.Env.StateDir(), "history/*"))
	info, err := os.Stat(journals[0])
	fixture.Must(t, err)
	switch kept := home.Read(journals[0]) + fixture.JSON(t, d.Log()); {
	case info.Mode() != 0o600:
		t.Errorf("the journal has the mode %s, want -rw-------", info.Mode())
	case strings.Contains(kept, "own words"):
		t.Errorf("want none of the user's words in the journal, got:\n%s", kept)
	case strings.Contains(kept, session.SessionID):
		t.Errorf("want no session id in the journal, got:\n%s", kept)
	}
}

func TestSinceTakesADateAsItsLocalMidnight(t *testing.T) {
	now := time.Date(2026, 1, 2, 9, 0, 0, 0, time.FixedZone("", 5*3600))
	switch got, err := app.ParseSince("2026-01-02", now); {
	case err != nil:
		t.Errorf("got %v, %v; want no error", got, err)
	case now.Sub(got) != 9*time.Hour:
		t.Errorf("got %v, %v; want nine hours before %v", got, err, now)
	}
	if _, err := app.ParseSince("2026-01-03", now); err == nil {
		t.Error("tomorrow is taken")
	}
}

func TestSinceTakesDays(t *testing.T) {
	now := time.Now()
	for text, want := range map[string]time.Duration{"90m": 90 * time.Minute, "7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "d": -1, "1.5d": -1, "1d-2h": -1, "99999999d": -1, "32767d2562047h": -1, "": -1} {
		switch got, err := app.ParseSince(text, now); {
		case (err != nil) != (want < 0):
			t.Errorf("%q: got the error %v, want an error: %v", text, err, want < 0)
		case err == nil && now.Sub(got) != want:
			t.Errorf("%q: got %s, %v; want %s", text, now.Sub(got), err, want)
		}
	}
}
