package web

import (
	"context"
	"testing"
	"testing/synctest"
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
	f.publish(t.Context(), reconcile.Update{}, []byte("list"))
	<-changed
	for after, want := range map[time.Duration]int64{time.Minute: 0, time.Minute + passGrace + 1: f.readAt.UnixMilli()} {
		if got := f.staleSince(f.readAt.Add(after)); got != want {
			t.Errorf("%v after a pass, it is stale since %d, want %d", after, got, want)
		}
	}

	f.dueBy = time.Now().Add(-time.Second)
	f.publish(t.Context(), reconcile.Update{}, []byte("list"))
	if len(changed) == 0 {
		t.Error("a late pass with the same list was not sent, so the page would stay stale")
	}
}

func feedEverySecond() *feed {
	return &feed{backend: &Backend{Backend: &app.Backend{Config: &config.Config{Interval: config.Duration(time.Second)}}}}
}

func TestAListIsNotStaleWhileTheLoopBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := feedEverySecond()
		f.noteRead(0)
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		loop := reconcile.Loop{Interval: time.Second, Pass: func(context.Context, time.Time) reconcile.Snapshot {
			return reconcile.Snapshot{Errors: []reconcile.SourceError{{Source: "hooks"}}}
		}}
		var waited time.Duration
		for update := range loop.Updates(ctx) {
			waited = time.Since(f.readAt)
			if f.staleSince(time.Now()) != 0 {
				t.Errorf("the list is stale after a planned wait of %v", waited)
			}
			f.publish(ctx, update, []byte("list"))
		}
		if waited <= time.Second+passGrace {
			t.Errorf("the loop waited only %v, want it to back off", waited)
		}
	})
}

func TestOtherHostsDoNotHideAHungPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := feedEverySecond()
		f.publish(t.Context(), reconcile.Update{}, []byte("list"))
		want := time.Now().UnixMilli()
		time.Sleep(time.Minute)
		f.publish(t.Context(), reconcile.Update{RemoteOnly: true}, []byte("another host's change"))
		if got := f.staleSince(time.Now()); got != want {
			t.Errorf("the list is stale since %d, want %d", got, want)
		}
	})
}
