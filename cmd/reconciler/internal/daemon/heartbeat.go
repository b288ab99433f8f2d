package daemon

import (
	"errors"
	"log/slog"
	"os"
	"sync"
	"time"

	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/config"
	"reconciler/install/service"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/follow/history"
	"reconciler/reconcile/system/macos"
)

// heartbeatEvery is how often an idle daemon writes its heartbeat, which is all that it writes.
const heartbeatEvery = 10 * time.Second

// heartbeatWriter writes each update to the journal, and then the heartbeat if one is due. A
// heartbeat therefore proves that the journal is complete up to its time.
type heartbeatWriter struct {
	lock     *heartbeat.Lock
	recorder *history.Recorder
	history  bool // whether the config has it on
	log      *slog.Logger
	stop     func(error)

	mu   sync.Mutex
	beat heartbeat.Beat // LastPass is zero when a write is due
}

func newHeartbeatWriter(lock *heartbeat.Lock, version string, log *slog.Logger, stop func(error)) *heartbeatWriter {
	return &heartbeatWriter{
		lock: lock, log: log, stop: stop,
		recorder: history.NewRecorder(heartbeat.Last(lock.Env).Recorded(), log),
		beat:     heartbeat.Beat{Version: 1, Release: version, PID: os.Getpid(), StartedAt: agent.Stamp(time.Now())},
	}
}

// edit changes the heartbeat, and has the next update write it. Any goroutine may call it.
func (w *heartbeatWriter) edit(change func(*heartbeat.Beat)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.beat)
	w.beat.LastPass = time.Time{}
}

func (w *heartbeatWriter) Configure(cfg *config.Config) {
	w.recorder.Configure(cfg)
	w.history = cfg.History.Enabled
	folders := heartbeat.Folders(cfg)
	w.edit(func(h *heartbeat.Beat) { h.Interval, h.Folders = time.Duration(cfg.Interval), folders })
}

func (w *heartbeatWriter) Follow(update reconcile.Update) {
	w.recorder.Follow(update)
	failure, lost := errorText(w.recorder.Err()), w.lock.Lost()
	w.mu.Lock()
	// This compares wall clock times, so a heartbeat is due as soon as the machine wakes.
	due := lost || failure != w.beat.HistoryError || update.ObservedAt.Sub(w.beat.LastPass).Abs() >= heartbeatEvery
	if due {
		w.beat.LastPass, w.beat.History, w.beat.HistoryError = update.ObservedAt, w.history && failure == "", failure
		w.beat.Refused = refusal(update.Errors)
	}
	beat := w.beat
	w.mu.Unlock()
	if !due {
		return
	}
	err := w.write(beat)
	w.lock.SetFault(err)
	err = errors.Join(err, trimLog(os.Stderr, service.LogPath(w.lock.Env)))
	switch {
	case errors.Is(err, heartbeat.ErrRunning):
		w.stop(err)
	case err != nil: // a full disk is no reason to stop alerting
		w.log.Warn("the state folder cannot be written", "error", err)
	}
}

func refusal(failures []reconcile.SourceError) string {
	for _, failure := range failures {
		if macos.NamesSetting(failure.Error) {
			return failure.Error
		}
	}
	return ""
}

func (w *heartbeatWriter) write(beat heartbeat.Beat) error {
	if w.lock.Lost() {
		if err := w.lock.Acquire(); err != nil {
			return err
		}
	}
	return heartbeat.Write(w.lock.Env, beat)
}

func (w *heartbeatWriter) Close(handover bool) { w.recorder.Close(handover) }
