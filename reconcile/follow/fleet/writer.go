package fleet

import (
	"errors"
	"time"

	"reconciler/reconcile/agent"

	"github.com/nats-io/nats.go/jetstream"
)

// writer writes this host's key over one link. Each write names the revision that it replaces,
// which is how it learns, at no cost, that another machine has written in between.
type writer struct {
	link     *link
	bucket   jetstream.KeyValue
	revision uint64
	// rivalUntil is when another machine's claim to the name lapses, by our clock.
	rivalUntil time.Time
}

func newWriter(l *link) (*writer, error) {
	bucket, _, err := l.open()
	if errors.Is(err, ErrNoBucket) {
		err = l.create()
		if err == nil {
			bucket, _, err = l.open()
		}
	}
	return &writer{link: l, bucket: bucket}, err
}

func (w *writer) contested() bool { return time.Now().Before(w.rivalUntil) }

func (w *writer) write(entry Entry) error {
	ctx, cancel := w.link.requestContext()
	defer cancel()
	for {
		entry.Contested = w.contested()
		value, err := agent.JSON(entry)
		if err != nil {
			return err
		}
		w.revision, err = w.bucket.Update(ctx, Key(entry.Host), value, w.revision)
		if !isRevisionConflict(err) {
			return w.link.explainWrite(err)
		}
		stored, err := w.bucket.Get(ctx, Key(entry.Host))
		if errors.Is(err, jetstream.ErrKeyNotFound) { // it has expired, or was deleted
			w.revision, err = w.bucket.Put(ctx, Key(entry.Host), value)
			return w.link.explainWrite(err)
		} else if err != nil {
			return err
		}
		w.revision = stored.Revision()
		if err := w.noteRival(entry, stored); err != nil {
			return err
		}
	}
}

// noteRival records until when another machine holds the name. A lease that has run out does not
// count, since runners reuse names and machines reboot.
func (w *writer) noteRival(ours Entry, stored jetstream.KeyValueEntry) error {
	if theirs, err := decode(ours.Host, stored.Value()); err == nil && theirs.Machine != ours.Machine {
		info, err := w.link.probe(w.bucket)
		if err != nil {
			return err
		}
		w.rivalUntil = time.Now().Add(stored.Created().Add(theirs.lease()).Sub(info.TimeStamp))
	}
	return nil
}
