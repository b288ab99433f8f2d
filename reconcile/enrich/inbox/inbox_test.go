package inbox

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// noon is after every time in the sample, but before its muting ends.
var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openWith(t *testing.T, content string) *Inbox {
	in := Open(t.TempDir())
	must(t, os.MkdirAll(filepath.Dir(in.path()), 0o700))
	must(t, os.WriteFile(in.path(), []byte(content), 0o600))
	return in
}

func openSample(t *testing.T) *Inbox {
	sample, err := os.ReadFile("testdata/marks-v1.json")
	must(t, err)
	return openWith(t, string(sample))
}

func applied(in *Inbox, s reconcile.Snapshot) reconcile.Snapshot {
	in.Enrich(context.Background(), &s)
	return s
}

func TestTheSampleOfVersion1IsRead(t *testing.T) {
	s := applied(openSample(t), reconcile.Snapshot{
		ObservedAt: noon,
		Agents:     []agent.Agent{{ID: "aaaaaaaaaaaaaaaa", ResultAt: noon.Add(-3 * time.Hour)}},
		HowEnded:   []agent.Agent{{ID: "bbbbbbbbbbbbbbbb", Died: true, ResultAt: noon.AddDate(0, 0, -3)}},
	})
	if len(s.Ended) != 1 {
		t.Fatalf("a death that the daemon saw is not listed: %+v", s)
	}
	for what, holds := range map[string]bool{
		"the name": s.Agents[0].Name == "login-bug", "seen": !s.Agents[0].Unseen, "muted": s.Agents[0].Muted,
		"all muted": s.MutedUntil.Equal(noon.Add(time.Hour)), "muting has ended": !s.Ended[0].Muted,
	} {
		if !holds {
			t.Errorf("%s: %+v", what, s)
		}
	}
}

func TestResultsFromBeforeTheInstallAreSeen(t *testing.T) {
	in := Open(t.TempDir())
	in.installed = func() time.Time { return noon }
	unseen := func(at time.Time) bool {
		return applied(in, reconcile.Snapshot{ObservedAt: noon.Add(time.Hour), Agents: []agent.Agent{{ID: "a", ResultAt: at}}}).Agents[0].Unseen
	}
	if unseen(noon.Add(-time.Second)) {
		t.Error("an old result is unseen")
	}
	must(t, in.Maintain(reconcile.Snapshot{}, nil))
	in.installed = time.Now
	if !unseen(noon.Add(time.Second)) {
		t.Error("an upgrade has cleared a result")
	}
}

func TestADeathIsListedForAWeekAtMost(t *testing.T) {
	for after, want := range map[time.Duration]int{167 * time.Hour: 1, 169 * time.Hour: 0} {
		s := reconcile.Snapshot{ObservedAt: noon.Add(after), HowEnded: []agent.Agent{{ID: "c", Died: true, Since: noon, ResultAt: noon}}}
		if got := len(applied(openSample(t), s).Ended); got != want {
			t.Errorf("after %s: %d ended, want %d", after, got, want)
		}
	}
}

func TestMarksOfAgentsLongGoneAreCleared(t *testing.T) {
	in := openSample(t)
	count := func() int {
		m, err := in.load()
		must(t, err)
		return len(m.Agents)
	}
	must(t, in.Maintain(reconcile.Snapshot{Errors: []reconcile.SourceError{{Source: "hooks"}}}, nil))
	if count() != 2 {
		t.Error("marks were cleared while a source failed")
	}
	must(t, in.Maintain(reconcile.Snapshot{Agents: []agent.Agent{{ID: "aaaaaaaaaaaaaaaa"}}}, nil))
	if count() != 1 {
		t.Errorf("%d marks are left, want that of the listed agent", count())
	}
}

func TestAFileThatCannotBeReadIsReportedAndKept(t *testing.T) {
	for content, want := range map[string]string{`{"version": 2}`: "format version 2", `{"vers`: "damaged"} {
		in := openWith(t, content)
		if s := applied(in, reconcile.Snapshot{}); len(s.Errors) == 0 || !strings.Contains(s.Errors[0].Error, want) {
			t.Errorf("%s: errors %v, want %q", content, s.Errors, want)
		}
		if in.SetName(agent.Agent{ID: "a"}, "x") == nil {
			t.Errorf("%s: a name was written over it", content)
		}
	}
}

func TestTwoAgentsOnOneSessionDoNotShareAName(t *testing.T) {
	in := Open(t.TempDir())
	rows := []agent.Agent{{ID: "a", SessionIDs: []string{"s"}}, {ID: "b", SessionIDs: []string{"s"}}}
	must(t, in.SetName(rows[0], "first"))
	if got := applied(in, reconcile.Snapshot{Agents: rows}).Agents[1].Name; got != "" {
		t.Errorf("the second is named %q", got)
	}
}

func TestAClockThatWasAheadHidesNoLaterResult(t *testing.T) {
	ahead := noon.Add(8 * time.Hour)
	for name, c := range map[string]struct {
		seen   mark
		result time.Time
		want   bool
	}{
		"the result that was seen":        {mark{SeenAt: ahead, SeenResult: noon}, noon, true},
		"the next result":                 {mark{SeenAt: ahead, SeenResult: noon}, noon.Add(time.Second), false},
		"a seen result with a wrong time": {mark{SeenAt: ahead, SeenResult: ahead}, ahead, true},
		"the next, with the right time":   {mark{SeenAt: ahead, SeenResult: ahead}, noon, false},
	} {
		if got := c.seen.hasSeen(&agent.Agent{ResultAt: c.result}, noon.Add(time.Minute)); got != c.want {
			t.Errorf("%s: got seen %t, want %t", name, got, c.want)
		}
	}
}
