package daemon

import (
	"log/slog"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
)

func newTextLog(t *testing.T) (*slog.Logger, *strings.Builder) {
	var out strings.Builder
	log, err := NewLog(&out, "info", "text")
	fixture.Must(t, err)
	return log, &out
}

func TestAWarningIsRepeatedOnlyHourlyWithItsCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, out := newTextLog(t)
		for range 61 {
			log.Warn("failed", "source", "a")
			log.Warn("failed", "source", "b")
			log.Info("changed")
			time.Sleep(time.Minute)
		}
		for text, want := range map[string]int{"source=a": 2, "source=b": 2, "repeats=59": 2, "changed": 61} {
			if got := strings.Count(out.String(), text); got != want {
				t.Errorf("%s: %d times, want %d", text, got, want)
			}
		}
	})
}

func TestASourceThatFlapsIsToldOnceAndQuietPassesNotAtAll(t *testing.T) {
	log, out := newTextLog(t)
	changes, now := changeLog{log: log, failedAt: map[string]time.Time{}}, time.Now()
	for i := range 200 {
		update := reconcile.Update{Snapshot: reconcile.Snapshot{ObservedAt: now.Add(time.Duration(i) * time.Second)}}
		if i < 100 && i%2 == 0 {
			update.Errors = []reconcile.SourceError{{Source: "hooks", Error: "two\nlines"}}
		}
		changes.Follow(update)
	}
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	if len(lines) != 2 {
		t.Fatalf("logged:\n%s", out)
	}
	fixture.WantIn(t, lines[0], "source failed")
	fixture.WantIn(t, lines[1], "source recovered")
}

func TestOnlyOurOwnLogFileIsTrimmed(t *testing.T) {
	home := fixture.NewHome(t)
	long := strings.Repeat("old\n", maxLogFile/2) + "newest\n"
	log, err := os.OpenFile(home.Write("daemon.log", long), os.O_WRONLY|os.O_APPEND, 0)
	fixture.Must(t, err)
	defer log.Close()
	for _, name := range []string{"absent", home.Write("other.log", long)} {
		if fixture.Must(t, trimLog(log, home.Path(name))); home.Read("daemon.log") != long {
			t.Fatalf("trimmed, though it is not %s", name)
		}
	}
	fixture.Must(t, trimLog(log, log.Name()))
	_, err = log.WriteString("next\n")
	fixture.Must(t, err)
	if got := home.Read("daemon.log"); got != "next\n" {
		t.Errorf("the log has %d bytes", len(got))
	}
	if kept := home.Read("daemon.log.1"); kept != long[len(long)-maxLogFile:] {
		t.Errorf("the %d bytes that were kept are not the newest %d", len(kept), maxLogFile)
	}
}
