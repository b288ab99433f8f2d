package history

import (
	"log/slog"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

const (
	// clockDrift is how far the wall clock may differ from the monotonic one between two passes.
	clockDrift = 5 * time.Second
	// maxDelay is how late a pass may be before the daemon counts as having been stopped or paused.
	maxDelay = time.Minute
	// retryAfter spaces out attempts to write to a journal that fails.
	retryAfter = 10 * time.Second
)

// Recorder appends the daemon's transitions to the journal. There must be only one at a time.
type Recorder struct {
	files    appender
	enabled  bool
	interval time.Duration
	log      *slog.Logger

	known         Known             // nil until the journal's end has been read
	listed        map[agent.ID]bool // agents with a line since the last Start
	began         time.Time         // of the last Start
	recordedUntil time.Time         // the last moment for which the journal is complete
	failedAt      time.Time
	err           error

	prunePending bool // the limits may have changed
}

// NewRecorder returns a recorder that is off until it is configured. lastPass is the time of the
// previous daemon's last heartbeat, in case that daemon was killed before it could write a Stop.
func NewRecorder(lastPass time.Time, log *slog.Logger) *Recorder {
	return &Recorder{recordedUntil: lastPass, log: log}
}

// Configure applies [history]. Turning it off writes a Stop.
func (r *Recorder) Configure(cfg *config.Config) {
	if !cfg.History.Enabled {
		r.Close(false)
		r.err = nil
	}
	r.enabled, r.interval = cfg.History.Enabled, time.Duration(cfg.Interval)
	r.files.journal = Open(cfg.Env.StateDir())
	r.files.maxAge, r.files.maxSize = time.Duration(cfg.History.MaxDays)*24*time.Hour, int64(cfg.History.MaxMiB)<<20
	r.prunePending = true
}

// Follow writes what an update has changed. Most change nothing, and cost no write.
func (r *Recorder) Follow(update reconcile.Update) {
	now := time.Now()
	if !r.enabled || !r.failedAt.IsZero() && now.Sub(r.failedAt) < retryAfter {
		return
	}
	if now.Sub(update.ObservedAt).Abs() > maxDelay {
		return // the machine slept within this pass, and the next one catches up
	}
	r.err = r.record(update, now)
	if r.err != nil {
		r.log.Warn("history is not being written", "error", r.err)
		r.known, r.failedAt = nil, now // the time until it works again becomes a gap
	}
}

// Err returns why the journal is not being written, or nil.
func (r *Recorder) Err() error { return r.err }

// Close writes a Stop.
func (r *Recorder) Close(bool) {
	if r.known == nil {
		return
	}
	if now := time.Now(); !r.interrupted(now) {
		r.recordedUntil = now
	}
	if err := r.files.append(mark(Stop, r.recordedUntil)); err != nil {
		r.log.Warn("history is not being written", "error", err)
	}
	r.known = nil
}

func (r *Recorder) record(update reconcile.Update, now time.Time) error {
	entries, err := r.resume(update.ObservedAt, now)
	if err != nil {
		return err
	}
	if r.prunePending {
		if err := r.files.prune(now); err != nil {
			return err
		}
		r.prunePending = false
	}
	if r.files.full(now) {
		if err := r.files.begin(update.ObservedAt, append(entries, r.checkpoint(update.ObservedAt)...)); err != nil {
			return err
		}
		entries = nil
	}
	for _, t := range r.known.CatchUp(update, r.began) {
		entries = append(entries, Entry{Transition: t})
		delete(r.listed, t.PreviousID)
		r.listed[t.ID] = true
		if t.To == agent.Gone {
			delete(r.listed, t.ID)
		}
	}
	for _, a := range update.Settled {
		if !r.listed[a.ID] {
			r.listed[a.ID] = true
			entries = append(entries, Entry{Found, asTransition(a, update.Snapshot)})
		}
	}
	if err := r.files.append(entries...); err != nil {
		return err
	}
	r.recordedUntil = now
	return nil
}

// resume writes the Stop before a gap, if there was one, and returns the Start that follows it.
func (r *Recorder) resume(observed, now time.Time) ([]Entry, error) {
	open := r.known != nil
	if open && !r.interrupted(now) {
		return nil, nil
	}
	if !open {
		var err error
		open, err = r.loadTail(now)
		if err != nil {
			return nil, err
		}
	}
	if open {
		if err := r.files.append(mark(Stop, r.recordedUntil)); err != nil {
			return nil, err
		}
	}
	r.listed, r.began = map[agent.ID]bool{}, observed
	return []Entry{mark(Start, observed)}, nil
}

// interrupted detects a pause, or sleep: the monotonic clock stops during sleep and the wall clock does not.
func (r *Recorder) interrupted(now time.Time) bool {
	return isInterruption(now.Sub(r.recordedUntil), now.Round(0).Sub(r.recordedUntil.Round(0)), r.interval)
}

func isInterruption(monotonic, wall, interval time.Duration) bool {
	return (wall-monotonic).Abs() > clockDrift || monotonic > interval+maxDelay
}

// loadTail reads the newest file, and reports whether it ends without a Stop.
func (r *Recorder) loadTail(now time.Time) (open bool, err error) {
	r.known = Known{}
	var last time.Time
	reader := r.files.journal.Since(now)
	err = reader.Read(func(entry Entry) {
		open = entry.Mark != Stop
		if entry.ID != "" {
			r.known.Note(entry.Transition)
		}
		// Lines before the last Start do not count, since the clock may have been ahead then.
		if entry.Mark == Start || entry.Time.After(last) {
			last = entry.Time
		}
	})
	if last.After(r.recordedUntil) {
		r.recordedUntil = last
	}
	if err != nil {
		return false, err
	}
	r.files.segment, r.files.begun, r.files.written = reader.segment, reader.segment, reader.offset
	return open, nil
}

// checkpoint is what a reader needs to start at a new file.
func (r *Recorder) checkpoint(now time.Time) []Entry {
	var entries []Entry
	for id := range r.listed {
		t := r.known[id]
		t.Time, t.From, t.PreviousID = now, "", ""
		entries = append(entries, Entry{Found, t})
	}
	return entries
}

func mark(kind Mark, at time.Time) Entry {
	return Entry{kind, agent.Transition{Version: version, Time: agent.Stamp(at)}}
}
