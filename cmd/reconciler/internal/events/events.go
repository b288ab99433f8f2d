// Package events produces one stream of transitions. It follows the journal while a daemon
// writes it, and otherwise runs its own passes.
package events

import (
	"cmp"
	"context"
	"iter"
	"time"

	"reconciler/cmd/reconciler/internal/heartbeat"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/follow/history"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/wake"
)

// pollEvery is how often the journal is read when no event says that it has grown.
const pollEvery = time.Second

// Stream is the transitions from some time on.
type Stream struct {
	Env config.Env
	// Since is when to replay the journal from. Zero replays nothing.
	Since time.Time
	// Updates runs a loop of our own.
	Updates func(context.Context) iter.Seq[reconcile.Update]
	// Fleet says that Updates covers other machines, which the journal does not.
	Fleet bool
	// Emit is given each transition once, in order.
	Emit func(agent.Transition)
	// Warn is called when transitions may be missing.
	Warn func(string)

	known      history.Known
	reader     *history.Reader
	unreadable bool // reading the journal has failed
}

// Run emits transitions until the context ends.
func (s *Stream) Run(ctx context.Context) error {
	recording := s.recorder() != nil
	if err := s.replay(recording); err != nil && !s.Since.IsZero() {
		return err
	} else if err != nil {
		recording, s.unreadable = false, true
	}
	if s.Fleet {
		s.followFleet(ctx)
		return nil
	}
	if !recording && s.Since.IsZero() {
		s.known = nil
	}
	var emitted time.Time
	for ; ctx.Err() == nil; recording = !recording {
		if !recording {
			emitted = s.loop(ctx)
		} else {
			s.follow(ctx, emitted)
		}
	}
	return nil
}

// recorder returns the heartbeat of a daemon that is keeping the journal, or nil.
func (s *Stream) recorder() *heartbeat.Beat {
	if daemon := heartbeat.Find(s.Env); !s.Fleet && !s.unreadable && daemon.Recording(time.Now()) {
		return daemon.Heartbeat
	}
	return nil
}

// read passes on the journal's new entries, and warns of any that are missing.
func (s *Stream) read(warn bool, each func(history.Entry)) error {
	err := s.reader.Read(each)
	if warn && s.reader.Gaps > 0 {
		s.Warn("transitions may be missing: the journal has " + table.Count(s.reader.Gaps, "gap") + " in which nothing was recorded")
	}
	if warn && s.reader.Skipped > 0 {
		s.Warn("transitions may be missing: " + table.Count(s.reader.Skipped, "line") + " of the journal could not be read")
	}
	s.reader.Gaps, s.reader.Skipped = 0, 0
	return err
}

// replay reads the journal to its end, where follow continues.
func (s *Stream) replay(recording bool) error {
	began, replaying := time.Now(), !s.Since.IsZero()
	from := began
	if replaying {
		from = s.Since
	}
	s.known, s.reader = history.Known{}, history.Open(s.Env.StateDir()).Since(from)
	err := s.read(replaying, func(entry history.Entry) {
		if entry.ID != "" {
			s.known.Note(entry.Transition)
		}
		if entry.Mark == "" && entry.HappenedSince(from) {
			s.Emit(entry.Transition)
		}
	})
	if replaying && s.Fleet {
		s.Warn("the journal knows only this machine, so there is a gap for the others")
	} else if replaying && !recording {
		cause := cmp.Or(heartbeat.Find(s.Env).Failure(began), "no daemon is keeping the journal")
		s.Warn(cause + ", so there is a gap between the journal's last line and now")
	}
	return err
}

// follow emits what the daemon writes, until it stops recording. Entries before emitted
// are skipped, since our own loop has reported them.
func (s *Stream) follow(ctx context.Context, emitted time.Time) {
	changed := make(chan struct{}, 1)
	ask := func() { wake.Offer(changed) }
	files, exits := wake.NewFiles(ask), process.NewExits(ask)
	defer files.Close()
	defer exits.Close()
	// After a loop of our own, the first read covers time that the loop has reported.
	for warn := emitted.IsZero(); ; warn = true {
		// Checked before the read, so that the last lines of a daemon that has stopped are not missed.
		beat := s.recorder()
		err := s.read(warn, func(entry history.Entry) {
			if entry.ID == "" || entry.Time.Before(emitted) {
				return
			}
			if t, isNew := s.known.Note(entry.Transition); isNew {
				s.Emit(t)
			}
		})
		if err != nil {
			s.Warn("transitions may be missing: the journal cannot be read: " + err.Error())
			s.unreadable = true
			return
		}
		if beat == nil {
			if failure := heartbeat.Find(s.Env).Failure(time.Now()); failure != "" {
				s.Warn("transitions may be missing: " + failure)
			}
			return
		}
		// If a watch is refused, polling still works.
		_ = files.Watch(history.Open(s.Env.StateDir()).WatchPaths())
		_ = exits.Watch(map[int]bool{beat.PID: true})
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(pollEvery):
		}
	}
}

// loop emits from passes of our own, until a daemon can take over. It returns the time up to which
// it has emitted everything.
func (s *Stream) loop(ctx context.Context) (emitted time.Time) {
	began := time.Now()
	var last reconcile.Snapshot
	for update := range s.Updates(ctx) {
		for _, failure := range update.Errors {
			if !last.Failed(failure.Source) {
				s.Warn(failure.Source + " is failing, so transitions may be missing: " + failure.Error)
			}
		}
		last = update.Snapshot
		if s.known == nil {
			s.known = history.Known{}
			s.known.Assume(update.Snapshot)
		}
		for _, t := range s.known.CatchUp(update, began) {
			s.Emit(t)
		}
		// The two must agree at the handover: every state has settled here, and the daemon has been
		// there for long enough to know each agent.
		if beat := s.recorder(); beat != nil && update.Pending.IsZero() && update.ObservedAt.Sub(beat.StartedAt) > 4*reconcile.Settle {
			return update.ObservedAt.Add(-reconcile.Settle / 2)
		}
	}
	return emitted
}
