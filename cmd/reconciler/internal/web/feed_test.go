package web

import (
	"testing"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/config"
	"reconciler/reconcile"
)

func TestAListIsStaleFromWhenItsNextPassIsLate(t *testing.T) {
	changed := make(chan struct{}, 1)
	f := feed{
		backend:  &Backend{Backend: &app.Backend{Config: &config.Config{Interval: config.Duration(time.Minute)}}},
		watchers: map[chan struct{}]bool{changed: true},
	}
	f.publish(t.Context(), reconcile.Snapshot{}, []byte("list"))
	<-changed
	for after, want := range map[time.Duration]int64{time.Minute: 0, time.Minute + passGrace + 1: f.readAt.UnixMilli()} {
		if got := f.staleSince(f.readAt.Add(after)); got != want {
			t.Errorf("%v after a pass, it is stale since %d, want %d", after, got, want)
		}
	}

	f.dueBy = time.Now().Add(-time.Second)
	f.publish(t.Context(), reconcile.Snapshot{}, []byte("list"))
	if len(changed) == 0 {
		t.Error("a late pass with the same list was not sent, so the page would stay stale")
	}
}
