package hooks

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
)

func sample(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	fixture.Must(t, err)
	return string(data)
}

func send(s *fixture.StandIn, tool string, sequence int, sessions string) {
	s.Hook(tool, "report", fmt.Sprintf(`{"version": 1, "pid": %d, "sequence": %d, "sessions": [%s]}`, s.PID, sequence, sessions))
}

// Running agents keep their old plugins, so this sample must be understood for good.
func TestAReportOfVersion1(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	for _, s := range []*fixture.StandIn{h.Start("opencode", "."), h.Start("opencode", ".", "serve")} {
		s.Hook("opencode", "report", strings.Replace(sample(t, "report-v1.json"), "4242", fmt.Sprint(s.PID), 1))
	}
	rows := shows(t, h, "needs_input permission", "needs_input permission", "idle completed")
	if rows[0].Subagents != 1 || rows[1].Dir != "/src/app" || rows[2].ID != agent.NewID("opencode", "s2") {
		t.Errorf("got %+v", rows)
	}
}

func TestTheStoredSamplesAreReadAndWrittenBackAlike(t *testing.T) {
	entries, err := records.Open("testdata", agent.Hooks).List()
	fixture.Must(t, err)
	if len(entries) != 2 {
		t.Fatalf("got %+v", entries)
	}
	for _, entry := range entries {
		fixture.Must(t, entry.Fault)
		stored := fixture.Decode[any](t, sample(t, strings.TrimPrefix(entry.Path, "testdata/")))
		if diff := cmp.Diff(stored, fixture.Decode[any](t, fixture.JSON(t, entry.Record))); diff != "" {
			t.Errorf("%s: %s", entry.Path, diff)
		}
	}
}

func TestALateOrRepeatedReportIsIgnored(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	s := h.Start("opencode", ".", "serve")
	send(s, "opencode", 2, `{"id": "a", "state": "working"}`)
	send(s, "opencode", 2, `{"id": "a", "state": "idle"}`)
	shows(t, h, "working")
	send(s, "opencode", 4, "")
	send(s, "opencode", 3, `{"id": "a", "state": "working"}`)
	shows(t, h)
}

func TestAReportCannotSpeakForAnotherProcess(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	other := h.Start("pi", ".")
	h.Start("script", ".").Hook("pi", "report", fmt.Sprintf(`{"version": 1, "pid": %d, "sequence": 1, "sessions": [{"id": "a", "state": "working"}]}`, other.PID))
	shows(t, h, "unknown")
}

func TestAWorkerThatLoadsAPluginIsNoAgentUntilItHasASession(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	s := h.Start("worker", ".")
	send(s, "hermes", 1, "")
	shows(t, h)
	send(s, "hermes", 2, `{"id": "a", "state": "working"}`)
	shows(t, h, "working")
}

func TestAReportOfAnotherVersionGivesUnknown(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	s := h.Start("pi", ".")
	send(s, "pi", 1, `{"id": "a", "state": "working"}`)
	s.Hook("pi", "report", fmt.Sprintf(`{"version": 2, "pid": %d, "sequence": 2, "sessions": {}}`, s.PID))
	shows(t, h, "unknown")
	if said := h.Run("doctor").Stdout; !strings.Contains(said, "reports in version 2") {
		t.Errorf("doctor says:\n%s", said)
	}
}

func TestAServersSessionKeepsItsTimesAndLingersAtRest(t *testing.T) {
	r, start := &records.Record{Hosted: true}, time.Now()
	for i, state := range []string{"working", "idle", "idle"} {
		var rep report
		fixture.Must(t, json.Unmarshal(fmt.Appendf(nil, `{"version": 1, "sequence": %d, "sessions": [{"id": "a", "state": %q}]}`, i+1, state), &rep))
		applyReport(r, &rep, start.Add(time.Duration(i)*time.Second))
	}
	ended := start.Add(time.Second)
	if got := serverSessions(&records.Entry{Record: *r}, ended.Add(unattendedKept))[0]; !got.StartedAt.Equal(start) || !got.Since.Equal(ended) || got.Role != agent.Hosted {
		t.Errorf("got %+v", got)
	}
	if serverSessions(&records.Entry{Record: *r}, ended.Add(unattendedKept+time.Second))[0].Role != agent.HostedIfShown {
		t.Error("it lingers for ever")
	}
}

func TestEveryDetailOfAReportReachesItsRow(t *testing.T) {
	t.Parallel()
	h := fixture.NewHome(t)
	for _, s := range []*fixture.StandIn{h.Start("opencode", "."), h.Start("opencode", ".", "serve")} {
		send(s, "opencode", 1, `{"id": "a", "state": "working", "pr": 7}`)
	}
	for _, row := range shows(t, h, "working", "working") {
		if row.PR != 7 {
			t.Errorf("got pull request %d, want 7", row.PR)
		}
	}
}
