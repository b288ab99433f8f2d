package wake

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fsnotify/fsnotify"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// follow runs a loop that never polls, and returns the latest result of look.
func follow(t *testing.T, snapshot reconcile.Snapshot, look func() string) (await func(string)) {
	var latest atomic.Value
	loop := &reconcile.Loop{Interval: time.Hour}
	var seen string
	loop.Pass = func(context.Context, time.Time) reconcile.Snapshot {
		seen = look()
		return snapshot
	}
	ended := make(chan struct{})
	t.Cleanup(func() { <-ended })
	go func() {
		defer close(ended)
		for range Updates(t.Context(), loop, nil) {
			latest.Store(seen)
		}
	}()
	return func(want string) {
		t.Helper()
		fixture.Eventually(t, "a pass sees "+strconv.Quote(want), func() bool { return latest.Load() == want })
	}
}

func TestAChangeBringsAPassEvenInAFolderThatComesAndGoes(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("a folder that does not exist yet is left to polling")
	}
	home := fixture.NewHome(t)
	await := follow(t, reconcile.Snapshot{Folders: []string{home.Path("tool/sessions")}}, func() string {
		text, _ := os.ReadFile(home.Path("tool/sessions/1.json"))
		return string(text)
	})
	for range 3 {
		await("")
		for _, text := range []string{"made", "rewritten"} {
			home.Write("tool/sessions/1.json", text)
			await(text)
		}
		fixture.Must(t, os.RemoveAll(home.Path("tool")))
	}
}

func TestAnExitBringsAPass(t *testing.T) {
	standIn := fixture.NewHome(t).Start("agent", ".")
	var killed atomic.Bool
	row := agent.Agent{PIDs: []int{standIn.PID}}
	await := follow(t, reconcile.Snapshot{Agents: []agent.Agent{row}}, func() string { return fmt.Sprint(killed.Load()) })
	await("false")
	killed.Store(true)
	standIn.Kill()
	await("true")
}

func TestWatchesAreShallowAndLeaveOutNoise(t *testing.T) {
	home := fixture.NewHome(t)
	home.Write("sessions/deep/file", "")
	files := NewFiles(func() {})
	defer files.Close()
	fixture.Must(t, files.Watch([]string{home.Path("sessions"), home.Write("tool/settings.json", "")}))
	if got := strings.Join(files.watcher.WatchList(), " "); strings.Contains(got, "deep") || !strings.Contains(got, "sessions") {
		t.Errorf("watches %s", got)
	}
	for name, want := range map[string]bool{
		"sessions/1.json": true, "sessions/1.json.tmp": false, "sessions/.lock": false,
		"tool/settings.json": runtime.GOOS != "darwin", "tool/history.jsonl": false,
	} {
		if files.relevant(fsnotify.Event{Name: home.Path(name), Op: fsnotify.Write}) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestARefusalIsToldOnceAndSoIsItsEnd(t *testing.T) {
	home := fixture.NewHome(t)
	var folders, reported []string
	for i := range maxFolders + 1 {
		folders = append(folders, home.Path(strconv.Itoa(i)))
		fixture.Must(t, os.Mkdir(folders[i], 0o700))
	}
	loop := &reconcile.Loop{Interval: time.Millisecond, Pass: func(context.Context, time.Time) reconcile.Snapshot {
		return reconcile.Snapshot{Folders: folders}
	}}
	passes := 0
	for range Updates(t.Context(), loop, func(err error) { reported = append(reported, fmt.Sprint(err)) }) {
		if passes++; passes == 5 {
			folders = folders[:1]
		} else if passes == 10 {
			break
		}
	}
	if got := strings.Join(reported, "; "); got != "watching files: over the limit of 256 folders; <nil>" {
		t.Errorf("told %s", got)
	}
}

func TestAStormOfEventsIsCoalesced(t *testing.T) {
	const storm = 20 * time.Second
	for took, spacing := range map[time.Duration]time.Duration{time.Millisecond: minSpacing, 20 * time.Millisecond: 100 * time.Millisecond, time.Second: maxSpacing} {
		synctest.Test(t, func(t *testing.T) {
			p := newPacer()
			p.took.Store(int64(took))
			go p.run(t.Context(), nil)
			passes := 0
			for range storm / time.Millisecond {
				p.ask()
				if time.Sleep(time.Millisecond); len(p.wake) > 0 {
					p.passBegins()
					passes++
				}
			}
			if paced := int(storm / spacing); passes < paced*9/10 || passes > paced+2*burst {
				t.Errorf("passes that take %s: %d of them, want about %d", took, passes, paced)
			}
			time.Sleep(time.Minute)
			p.passBegins()
			asked := time.Now()
			p.ask()
			if <-p.wake; time.Since(asked) != debounce {
				t.Errorf("after the storm, an event waited %s", time.Since(asked))
			}
		})
	}
}
