package wake

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
)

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
		"tool/settings.json": true, "tool/history.jsonl": false,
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
