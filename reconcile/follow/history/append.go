package history

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"reconciler/reconcile/agent"
)

const (
	// A file covers at most a day and a tenth of the size limit, so deleting the oldest loses little.
	segmentAge       = 24 * time.Hour
	segmentsPerLimit = 10
)

// appender writes the newest file, and deletes the oldest.
type appender struct {
	journal Journal
	maxAge  time.Duration
	maxSize int64
	segment time.Time // zero while there is none
	begun   time.Time // earlier than segment if the clock was set back
	written int64     // not counting the marks that open it
}

// full reports whether a new file is due. That includes a current file that has been deleted.
func (a *appender) full(now time.Time) bool {
	return now.Before(a.begun) || now.Sub(a.begun) >= segmentAge || a.written >= a.maxSize/segmentsPerLimit ||
		unix.Access(a.journal.path(a.segment), unix.F_OK) != nil
}

func (a *appender) begin(now time.Time, opening []Entry) error {
	// Names must increase even if the clock was set back.
	a.segment = a.segment.Add(time.Millisecond)
	if now.After(a.segment) {
		a.segment = agent.Stamp(now)
	}
	if err := a.write(opening); err != nil {
		return err
	}
	a.begun, a.written = now, 0
	return a.prune(now)
}

func (a *appender) append(entries ...Entry) error {
	if len(entries) == 0 {
		return nil
	}
	return a.write(entries)
}

// write does not sync: a power cut costs the last few lines, and leaves at worst one torn.
func (a *appender) write(entries []Entry) error {
	if err := os.MkdirAll(a.journal.Dir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(a.journal.path(a.segment), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	var lines bytes.Buffer
	if endsTorn(file) {
		lines.WriteByte('\n')
	}
	for _, entry := range entries {
		line, encodeErr := agent.JSON(entry.line())
		err = errors.Join(err, encodeErr)
		lines.Write(append(line, '\n'))
	}
	n, writeErr := file.Write(lines.Bytes())
	a.written += int64(n)
	return errors.Join(err, writeErr, file.Close())
}

func endsTorn(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Size() == 0 {
		return false
	}
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return err != nil || last[0] != '\n'
}

// line leaves out of a Start or a Stop the fields that a transition always has.
func (e Entry) line() any {
	if e.ID != "" {
		return e
	}
	return struct {
		Mark    Mark      `json:"mark"`
		Version int       `json:"version"`
		Time    time.Time `json:"time"`
	}{e.Mark, e.Version, e.Time}
}

// prune leaves room for the newest file to fill, so the size limit holds between prunings too.
func (a *appender) prune(now time.Time) error {
	segments, err := a.journal.segments()
	size := 2 * a.maxSize / segmentsPerLimit
	for _, segment := range slices.Backward(segments) {
		info, statErr := os.Lstat(a.journal.path(segment))
		if statErr != nil || segment.Equal(a.segment) {
			continue
		}
		if size += info.Size(); size > a.maxSize || now.Sub(earlier(segment, info.ModTime())) > a.maxAge+segmentAge {
			err = errors.Join(err, os.Remove(a.journal.path(segment)))
		}
	}
	return err
}
