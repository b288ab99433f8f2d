package history

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

const day = 24 * time.Hour

// diary is a daemon's passes, through the real tracker into a real journal, on a bubble's clock.
type diary struct {
	*testing.T
	Journal
	cfg      *config.Config
	began    time.Time
	tracker  reconcile.Tracker
	recorder *Recorder
	log      strings.Builder
}

func withDiary(t *testing.T, story func(*diary)) {
	synctest.Test(t, func(t *testing.T) {
		cfg := config.Default(config.Env{"HOME=" + t.TempDir()})
		cfg.Interval = config.Duration(time.Second)
		d := &diary{T: t, Journal: Open(cfg.Env.StateDir()), cfg: cfg, began: time.Now()}
		d.restart(time.Time{})
		story(d)
	})
}

func (d *diary) restart(lastPass time.Time) {
	d.tracker = reconcile.Tracker{}
	d.recorder = NewRecorder(lastPass, slog.New(slog.NewTextHandler(&d.log, nil)))
	d.recorder.Configure(d.cfg)
}

// update takes agents as REPO/ID[#PROCESS][<PARENT]=STATUS.
func (d *diary) update(agents string) reconcile.Update {
	snapshot := reconcile.Snapshot{Host: "box", ObservedAt: agent.Stamp(time.Now())}
	for word := range strings.FieldsSeq(agents) {
		name, status, _ := strings.Cut(word, "=")
		name, parent, _ := strings.Cut(name, "<")
		name, process, _ := strings.Cut(name, "#")
		repo, id, _ := strings.Cut(name, "/")
		a := agent.Agent{ID: agent.ID(id), Tool: "pi", Parent: agent.ID(parent), Worktree: agent.Worktree{Repo: repo}, Since: d.began.Add(-time.Hour)}
		if a.State = agent.State(status); status == "permission" || status == "dialog" {
			a.State, a.WaitingFor = agent.NeedsInput, agent.WaitingFor(status)
		}
		a.NativeIDs = strings.Fields(process)
		snapshot.Agents = append(snapshot.Agents, a)
	}
	return d.tracker.Update(snapshot, time.Now())
}

func (d *diary) passes(n int, agents string) {
	for range n {
		d.recorder.Follow(d.update(agents))
		time.Sleep(time.Duration(d.cfg.Interval))
	}
}

func (d *diary) report(since time.Time) Report {
	report, err := d.Report(Period{agent.Stamp(since), agent.Stamp(time.Now())}, time.Now())
	fixture.Must(d, err)
	return report
}

// expect compares the whole journal's spans and gaps, in seconds from the start.
func (d *diary) expect(want string) {
	d.Helper()
	show := func(p Period) string {
		return fmt.Sprintf("%g-%g", p.Start.Sub(d.began).Seconds(), p.End.Sub(d.began).Seconds())
	}
	var got []string
	report := d.report(d.began)
	for _, line := range report.Agents {
		for _, span := range line.Spans {
			got = append(got, fmt.Sprintf("%s %s %s", line.ID, span.State, show(span.Period)))
		}
	}
	for _, gap := range report.Gaps {
		got = append(got, "gap "+show(gap))
	}
	if report.Skipped > 0 {
		got = append(got, "skipped "+strconv.Itoa(report.Skipped))
	}
	if strings.Join(got, ", ") != want {
		d.Errorf("\n got %s\nwant %s", strings.Join(got, ", "), want)
	}
}

func (d *diary) files() (paths []string, size int64) {
	paths, _ = filepath.Glob(filepath.Join(d.Dir, "*.jsonl"))
	for _, path := range paths {
		info, err := os.Stat(path)
		fixture.Must(d, err)
		size += info.Size()
	}
	return paths, size
}

func (d *diary) rewrite(change func(string) string) {
	paths, _ := d.files()
	text, err := os.ReadFile(paths[len(paths)-1])
	fixture.Must(d, err)
	fixture.Must(d, os.WriteFile(paths[len(paths)-1], []byte(change(string(text))), 0o600))
}

func TestTimeThatNobodySawIsAGap(t *testing.T) {
	for name, test := range map[string]struct {
		between func(*diary)
		want    string
	}{
		"a stop": {func(d *diary) {
			d.recorder.Close(false)
			time.Sleep(90 * time.Second)
			d.restart(time.Time{})
		}, "a working 0-10, a working 100-110, gap 10-100"},
		"a kill, known by the last heartbeat": {func(d *diary) {
			time.Sleep(90 * time.Second)
			d.restart(d.began.Add(8 * time.Second))
		}, "a working 0-8, a working 100-110, gap 8-100"},
		"sleep": {func(*diary) { time.Sleep(90 * time.Second) }, "a working 0-9, a working 100-110, gap 9-100"},
		"sleep while a state settles": {func(d *diary) {
			d.passes(2, "r/a=idle")
			d.passes(1, "r/a=working")
			time.Sleep(87 * time.Second)
		}, "a working 0-10, a idle 10-12, a working 100-110, gap 12-100"},
		"sleep within a pass": {func(d *diary) {
			update := d.update("r/a=working")
			time.Sleep(90 * time.Second)
			d.recorder.Follow(update)
		}, "a working 0-9, a working 100-110, gap 9-100"},
		"but not a reload, which happens within a pass": {func(d *diary) {
			update := d.update("r/a=working")
			time.Sleep(3 * time.Millisecond)
			d.recorder.Configure(d.cfg)
			d.recorder.Follow(update)
			time.Sleep(997 * time.Millisecond)
		}, "a working 0-21"},
	} {
		t.Run(name, func(t *testing.T) {
			withDiary(t, func(d *diary) {
				d.passes(10, "r/a=working")
				test.between(d)
				d.passes(10, "r/a=working")
				d.expect(test.want)
			})
		})
	}
}

func TestSleepIsToldByTheClocksParting(t *testing.T) {
	const s = time.Second
	for wall, want := range map[time.Duration]bool{2 * s: false, 4 * s: false, 20 * s: true, -time.Hour: true} {
		if isInterruption(2*s, wall, 2*s) != want {
			t.Errorf("2 s by the monotonic clock, %s by the wall's: want %v", wall, want)
		}
	}
}

func TestARestartWritesOnlyWhatChangedMeanwhile(t *testing.T) {
	withDiary(t, func(d *diary) {
		d.passes(5, "r/same=working r/ends=working r/moves=working")
		d.recorder.Close(false)
		time.Sleep(time.Minute)
		d.restart(time.Time{})
		since := time.Now()
		d.passes(5, "r/same=working r/moves=idle")
		transitions, err := d.Transitions(since)
		fixture.Must(t, err)
		var got string
		for _, t := range transitions {
			got += fmt.Sprintf("%s %s>%s;", t.ID, t.From, t.To)
		}
		if got != "moves working>idle;ends working>gone;" {
			d.Errorf("got %s", got)
		}
	})
}

func TestADamagedLineCostsOnlyItself(t *testing.T) {
	for name, damage := range map[string]string{
		"torn": `{"version":1,"time":"2000-01-01T00:0`, "zeros after a power cut": "\x00\x00\x00\x00", "not an entry": "[]\n",
		"newer": `{"version":2,"time":"2000-01-01T00:00:03Z","id":"a","to":"idle"}` + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			withDiary(t, func(d *diary) {
				d.passes(5, "r/a=working")
				d.rewrite(func(text string) string { return text + damage })
				d.passes(5, "r/a=permission")
				d.expect("a working 0-5, a needs_input 5-10, skipped 1")
			})
		})
	}
}

func TestAJournalThatAnEditorSavedStillReads(t *testing.T) {
	withDiary(t, func(d *diary) {
		d.passes(5, "r/a=working")
		d.passes(5, "r/a=idle")
		d.rewrite(func(text string) string {
			return "\ufeff" + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\r\n\r\n")
		})
		d.expect("a working 0-5, a idle 5-10")
		d.passes(5, "r/a=working")
		d.expect("a working 0-5, a idle 5-10, a working 10-15")
	})
}

func TestAJournalThatIsDeletedOrCannotBeWrittenCarriesOn(t *testing.T) {
	withDiary(t, func(d *diary) {
		d.passes(5, "r/a=working")
		fixture.Must(t, os.RemoveAll(d.Dir))
		d.passes(5, "r/a=working")
		d.expect("a working 5-10, gap 0-5")

		fixture.Must(t, os.RemoveAll(d.Dir))
		fixture.Must(t, os.WriteFile(d.Dir, nil, 0o600))
		d.passes(5, "r/a=working")
		fixture.Must(t, os.Remove(d.Dir))
		d.passes(10, "r/a=working")
		d.expect("a working 20-25, gap 0-20")
		if strings.Count(d.log.String(), "history is not being written") != 1 {
			d.Errorf("logged %s", &d.log)
		}
	})
}

func TestTheJournalIsBoundedByAge(t *testing.T) {
	withDiary(t, func(d *diary) {
		d.cfg.History.MaxDays, d.cfg.Interval = 3, config.Duration(time.Hour)
		d.restart(time.Time{})
		d.passes(10*24, "r/a=working")
		spans := d.report(d.began).Agents[0].Spans
		if len(spans) != 1 {
			d.Errorf("got %v, want one span", spans)
		}
		if kept := time.Since(spans[0].Start); (kept - 4*day).Abs() > day {
			d.Errorf("kept %s, want 3 to 5 days", kept)
		}
		if got := d.report(time.Now().Add(-36 * time.Hour)).Agents[0].Working; got != Seconds(36*time.Hour) {
			d.Errorf("the last 36 hours have %s of work", time.Duration(got))
		}
	})
}

func TestTheJournalIsBoundedBySizeWhileItRuns(t *testing.T) {
	withDiary(t, func(d *diary) {
		const maxSize = 20_000
		d.recorder.files.maxSize = maxSize
		for range 200 {
			d.passes(2, "r/a=working r/b=permission")
			d.passes(2, "r/a=idle r/b=permission")
			if _, size := d.files(); size > maxSize {
				d.Fatalf("%d bytes", size)
			}
		}
		report := d.report(d.began)
		if _, size := d.files(); size < maxSize/2 {
			d.Errorf("only %d bytes are left", size)
		}
		if len(report.Gaps) != 1 {
			d.Errorf("got gaps %v, want one", report.Gaps)
		}
		if len(report.Agents) != 2 {
			d.Errorf("got %d agents, want 2", len(report.Agents))
		}
	})
}

func TestQuietPassesWriteNothing(t *testing.T) {
	withDiary(t, func(d *diary) {
		d.passes(2, "r/a=idle")
		_, before := d.files()
		if before == 0 {
			d.Fatal("nothing was written at the start")
		}
		d.passes(100, "r/a=idle")
		if _, after := d.files(); after != before {
			d.Errorf("from %d to %d bytes", before, after)
		}
	})
}

func TestTotalsByRepository(t *testing.T) {
	withDiary(t, func(d *diary) {
		d.passes(10, "app/a=working app/x<a=working app/b=working web/c=dialog")
		d.passes(20, "app/a=permission app/x<a=permission app/b=idle web/c=permission")
		d.passes(5, "app/a=idle app/x<a=working web/b=working web/c=permission")
		want := `[{"repo":"web","agents":2,"working_secs":5,"waiting_secs":25},{"repo":"app","agents":3,"working_secs":25,"waiting_secs":20}]`
		if got := fixture.JSON(t, d.report(d.began).Repos); got != want {
			d.Errorf("\n got %s\nwant %s", got, want)
		}
	})
}

// shift moves the whole journal in time, as if the clock had been wrong by that much.
func (d *diary) shift(by time.Duration) {
	var lines string
	fixture.Must(d, d.Since(time.Time{}).Read(func(entry Entry) {
		entry.Time = entry.Time.Add(by)
		lines += fixture.JSON(d, entry.line()) + "\n"
	}))
	paths, _ := d.files()
	fixture.Must(d, os.Remove(paths[0]))
	fixture.Must(d, os.WriteFile(d.path(d.began.Add(by)), []byte(lines), 0o600))
}

func TestLinesFromAClockThatWasAheadChangeNothingElse(t *testing.T) {
	withDiary(t, func(d *diary) {
		d.passes(5, "r/a=permission")
		d.recorder.Close(false)
		d.shift(100 * time.Second)
		d.restart(time.Time{})
		d.passes(5, "r/a=working")
		killed := time.Now()
		time.Sleep(10 * time.Second)
		d.restart(killed)
		d.passes(5, "r/a=working")
		d.expect("a working 5-10, a working 20-25, gap 0-5, gap 10-20")
		transitions, err := d.Transitions(time.Now())
		fixture.Must(t, err)
		if len(transitions) > 0 {
			t.Errorf("these count as news: %v", transitions)
		}

		d.recorder.Close(false)
		time.Sleep(85 * time.Second)
		d.expect("a working 5-10, a working 20-25, a needs_input 100-105, gap 0-5, gap 10-20, gap 25-100, gap 105-110")
	})
}

func TestAnAgentThatChangesItsIDIsOneAgent(t *testing.T) {
	withDiary(t, func(d *diary) {
		d.passes(5, "r/process#1=unknown")
		d.passes(5, "r/thread#1=working r/x<thread=working")
		d.passes(5, "r/next#1=working")
		d.expect("next unknown 0-5, next working 5-15, x working 5-10")
		if got, want := fixture.JSON(t, d.report(d.began).Repos), `[{"repo":"r","agents":2,"working_secs":10,"waiting_secs":0}]`; got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	})
}

func TestAfterARestartAnAgentOfAFailingSourceHasNotEnded(t *testing.T) {
	known, began := Known{"a": {ID: "a", To: agent.Working}}, time.Now()
	update := reconcile.Update{Snapshot: reconcile.Snapshot{ObservedAt: began.Add(time.Hour), Errors: []reconcile.SourceError{{Source: "hooks"}}}}
	if got := known.CatchUp(update, began); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}
