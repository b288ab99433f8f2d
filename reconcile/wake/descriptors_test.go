package wake

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// fakeQueue notes what is open, by its path within the home.
type fakeQueue struct {
	descriptors
	t       *testing.T
	events  map[string]func()
	changes int
}

func newFakeQueue(t *testing.T, home *fixture.Home, limit int) *fakeQueue {
	q := &fakeQueue{t: t, events: map[string]func(){}}
	q.limit, q.changed = limit, func() { q.changes++ }
	q.open = func(path string, event func()) (func(), error) {
		name := "~" + strings.TrimPrefix(path, home.Dir)
		if q.events[name] = event; len(q.events) > limit {
			t.Errorf("%d are open", len(q.events))
		}
		return func() { delete(q.events, name) }, nil
	}
	return q
}

func (q *fakeQueue) wantOpen(want ...string) {
	q.t.Helper()
	if got := slices.Sorted(maps.Keys(q.events)); !slices.Equal(got, want) {
		q.t.Errorf("open: %q, want %q", got, want)
	}
}

func (q *fakeQueue) wakes(action func()) bool {
	before := q.changes
	action()
	return q.changes > before
}

func TestKqueueOpensOnlyFoldersAndTheFilesOfLiveAgents(t *testing.T) {
	home := fixture.NewHome(t)
	home.Write("sessions/1.key", "secret")
	read := func(name string, ruling reconcile.Ruling, fault error) reconcile.Verdict {
		return reconcile.Verdict{Observation: &agent.Observation{Path: home.Write(name, ""), Fault: fault}, Ruling: ruling}
	}
	fixture.Must(t, syscall.Mkfifo(home.Path("sessions/fifo"), 0o600))
	q := newFakeQueue(t, home, 64)
	fixture.Must(t, q.watch(foldersAndFiles(reconcile.Snapshot{
		Folders: []string{home.Path("sessions"), home.Path("sessions/fifo"), home.Write("tool/settings.json", "")},
		Verdicts: []reconcile.Verdict{
			read("sessions/1.json", reconcile.Listed, nil), read("sessions/2.json", reconcile.Dropped, nil),
			read("sessions/3.json", reconcile.Dropped, syscall.EIO), read("elsewhere/4.json", reconcile.Listed, nil),
		},
	})))
	q.wantOpen("~/sessions", "~/sessions/1.json", "~/sessions/3.json", "~/tool/settings.json")
	if !q.wakes(q.events["~/sessions"]) || !q.wakes(q.events["~/sessions/1.json"]) {
		t.Error("an event was ignored")
	}
	fixture.Must(t, q.watch(nil))
	q.wantOpen()
}

func TestKqueueAwaitsAMissingPathAndFollowsAReplacedFile(t *testing.T) {
	home := fixture.NewHome(t)
	q := newFakeQueue(t, home, 64)
	watch := func() { fixture.Must(t, q.watch([]string{home.Path("tool/settings.json")})) }
	watch()
	q.wantOpen("~")
	if home.Write(".zsh_history", ""); q.wakes(q.events["~"]) {
		t.Error("another program's file brought a pass")
	}
	if home.Write("tool/settings.json", ""); !q.wakes(q.events["~"]) {
		t.Error("the awaited folder brought no pass")
	}
	if !q.wakes(watch) || q.wakes(watch) {
		t.Error("only a new watch should bring a pass")
	}
	fixture.Must(t, os.Rename(home.Write("new", ""), home.Path("tool/settings.json")))
	if !q.wakes(watch) {
		t.Error("the new file was not opened")
	}
	q.wantOpen("~/tool/settings.json")
}

func TestKqueueLeavesMostDescriptorsToThePass(t *testing.T) {
	home := fixture.NewHome(t)
	paths := []string{home.Dir}
	for i := range 300 {
		paths = append(paths, home.Write(strconv.Itoa(i), ""))
	}
	q := newFakeQueue(t, home, descriptorLimit(256))
	err := q.watch(paths)
	if fmt.Sprint(err) != "watching files: over the limit of 64 files and folders" || len(q.events) != 64 || q.events["~"] == nil {
		t.Errorf("%d are open, error %v", len(q.events), err)
	}
	fixture.Must(t, q.watch(paths[250:]))
}
