package daemon

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// slowFollower blocks in Follow until release is closed, like a write to a hung disk.
type slowFollower struct {
	release chan struct{}
	got     []agent.ID
}

func (*slowFollower) Configure(*config.Config) {}
func (*slowFollower) Close(bool)               {}

func (f *slowFollower) Follow(update reconcile.Update) {
	<-f.release
	for _, t := range update.Transitions {
		f.got = append(f.got, t.ID)
	}
}

func TestABlockedFollowerHoldsUpNeitherTheLoopNorTheEndAndMissesNoTransition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow, want := &slowFollower{release: make(chan struct{})}, []agent.ID{"a", "b", "c"}
		all := followers{inBackground(slow)}
		for _, id := range want {
			all.Follow(reconcile.Update{Transitions: []agent.Transition{{ID: id}}})
			synctest.Wait()
		}
		all.Close(false)
		close(slow.release)
		synctest.Wait()
		if !slices.Equal(slow.got, want) {
			t.Errorf("got %v, want %v", slow.got, want)
		}
	})
}

func TestMergedUpdatesKeepEveryRenameAndLastRow(t *testing.T) {
	a, b, c, ended := agent.Key{ID: "a"}, agent.Key{ID: "b"}, agent.Key{ID: "c"}, map[agent.Key]agent.Agent{{ID: "d"}: {ID: "d"}}
	got := merged(
		reconcile.Update{First: true, Renamed: map[agent.Key]agent.Key{a: b}, LastRows: ended},
		reconcile.Update{Renamed: map[agent.Key]agent.Key{b: c}})
	want := reconcile.Update{First: true, Renamed: map[agent.Key]agent.Key{a: c, b: c}, LastRows: ended}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the merged update (-want +got):\n%s", diff)
	}
}

func TestLogLinesThatNobodyReadsAreDroppedAndCounted(t *testing.T) {
	reader, writer := io.Pipe()
	log := NewLogWriter(writer)
	const lines = 3 * maxQueuedLines
	for range lines {
		_, err := io.WriteString(log, "line\n")
		fixture.Must(t, err)
	}
	read := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(reader)
		read <- text
	}()
	dropped := int(log.Flush(time.Minute))
	fixture.Must(t, writer.Close())
	if written := strings.Count(string(<-read), "\n"); written+dropped != lines {
		t.Errorf("%d written and %d dropped, of %d", written, dropped, lines)
	}
}
