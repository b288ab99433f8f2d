package metrics

import (
	"io"
	"log/slog"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func troubledPass() reconcile.Update {
	return reconcile.Update{
		Snapshot: reconcile.Snapshot{
			ObservedAt: time.Unix(2000, 0), Took: 5 * time.Millisecond,
			Errors:  []reconcile.SourceError{{Source: "provider:a\"} 1\nforged{b=\"\\"}},
			Actions: []reconcile.Action{{Tool: "claude"}, {Tool: "pi", Error: "read-only"}},
		},
		Settled: []agent.Agent{
			{Tool: "claude", Status: agent.Status{State: agent.NeedsInput, WaitingFor: agent.Permission}},
			{Tool: "claude", Status: agent.Status{State: agent.NeedsInput, WaitingFor: agent.Dialog}},
			{Tool: "pi", Status: agent.Status{State: agent.Working}},
		},
	}
}

func open(path string, log io.Writer) *Textfile {
	var cfg config.Config
	cfg.Metrics.Textfile = path
	file := New(slog.New(slog.NewTextHandler(log, nil)))
	file.Configure(&cfg)
	return file
}

// written returns the file after some passes.
func written(t *testing.T, updates ...reconcile.Update) (text string) {
	synctest.Test(t, func(t *testing.T) {
		home := fixture.NewHome(t)
		file := open(home.Path("m.prom"), io.Discard)
		defer file.Close(false)
		for _, update := range updates {
			file.Follow(update)
		}
		text = home.Read("m.prom")
	})
	return text
}

func TestTheFileHasEverySeriesAndLabelsStayText(t *testing.T) {
	text := written(t, reconcile.Update{Snapshot: reconcile.Snapshot{ObservedAt: time.Unix(1000, 0)}}, troubledPass(), troubledPass())
	for _, want := range []string{
		`agents{tool="claude",state="needs_input"} 2`, `agents{tool="claude",state="working"} 0`, `agents{tool="pi",state="working"} 1`,
		`agents_waiting 1`, `sources_failing 1`, `repairs_total{tool="claude"} 2`, `repair_errors_total{tool="pi"} 2`,
		`source_errors_total{source="provider:a\"} 1` + agent.Printable("\n") + `forged{b=\"\\"} 2`,
		`pass_duration_seconds 0.005`, `last_success_timestamp_seconds 1000`,
	} {
		if !strings.Contains(text, "\nreconciler_"+want+"\n") {
			t.Errorf("no %s in:\n%s", want, text)
		}
	}
}

func TestQuietPassesWriteOnlyNowAndThenAndAStopLeavesNoAgents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home := fixture.NewHome(t)
		file := open(home.Path("m.prom"), io.Discard)
		writes := 0
		for range int(2 * refresh / time.Second) {
			file.Follow(reconcile.Update{Snapshot: reconcile.Snapshot{ObservedAt: time.Now()}, Settled: troubledPass().Settled})
			time.Sleep(time.Second)
			if os.Remove(home.Path("m.prom")) == nil {
				writes++
			}
		}
		file.Close(false)
		info, err := os.Stat(home.Path("m.prom"))
		fixture.Must(t, err)
		if writes != 2 {
			t.Errorf("%d writes, want 2", writes)
		}
		if info.Mode() != 0o644 {
			t.Errorf("mode %s, want 0644", info.Mode())
		}
		text := home.Read("m.prom")
		fixture.WantIn(t, text, "last_success")
		if strings.Contains(text, "agents") {
			t.Errorf("agents are left after the stop:\n%s", text)
		}
	})
}

func TestAPathThatIsNoPlaceForItIsToldAndLeftAlone(t *testing.T) {
	home := fixture.NewHome(t)
	home.Write("notes", "mine")
	fixture.Must(t, syscall.Mkfifo(home.Path("pipe"), 0o600))
	for name, want := range map[string]string{"absent/m.prom": "absent: no such file", "notes": "left unchanged", "pipe": "regular file"} {
		var log strings.Builder
		open(home.Path(name), &log).Close(false)
		fixture.WantIn(t, log.String(), want)
		if home.Read("notes") != "mine" {
			t.Errorf("%s: another file was overwritten", name)
		}
	}
}

func TestCountersSurviveAReloadAndAnUpgrade(t *testing.T) {
	home := fixture.NewHome(t)
	file := open(home.Path("m.prom"), io.Discard)
	file.Follow(troubledPass())
	var cfg config.Config
	cfg.Metrics.Textfile = home.Path("m.prom")
	file.Configure(&cfg)
	file.Follow(troubledPass())
	file.Close(true)
	fixture.WantIn(t, home.Read("m.prom"), "reconciler_agents_waiting 1")
	open(home.Path("m.prom"), io.Discard).Follow(troubledPass())
	fixture.WantIn(t, home.Read("m.prom"), `repairs_total{tool="claude"} 3`, `repair_errors_total{tool="pi"} 3`, `forged{b=\"\\"} 3`)
}
