package history

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"syscall"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

const (
	// maxLine is far more than the longest path and branch need.
	maxLine = 64 << 10
	// maxWithoutNewline is how many bytes without a newline are read before the rest of a file is skipped.
	maxWithoutNewline = fileio.Large
)

// Reader follows the journal from file to file. It holds nothing open between calls.
type Reader struct {
	// Skipped counts the lines that were torn, damaged or in a newer format.
	Skipped int
	// Gaps counts the times, after the reader's start, that recording resumed after an interruption.
	Gaps int

	journal Journal
	since   time.Time
	last    time.Time // of the previous entry
	segment time.Time
	offset  int64
}

// Since returns a reader that starts early enough to know every agent's state at that time. So its
// first entries may be older.
func (j Journal) Since(since time.Time) *Reader { return &Reader{journal: j, since: since} }

// Read calls each with the entries that were written since the last call, in order.
func (r *Reader) Read(each func(Entry)) error {
	// Listed first: once a later file exists, an earlier one is complete.
	segments, err := r.journal.segments()
	if err != nil {
		return err
	}
	for i, segment := range segments {
		last := i == len(segments)-1
		if segment.Before(r.segment) || r.segment.IsZero() && !last && segments[i+1].Before(r.since) {
			continue
		}
		if segment.After(r.segment) {
			r.segment, r.offset = segment, 0
		}
		err := r.readSegment(last, each)
		switch {
		case errors.Is(err, fileio.ErrNotRegular), errors.Is(err, syscall.ELOOP):
			r.Skipped++
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return err
		}
	}
	return nil
}

func (r *Reader) readSegment(growing bool, each func(Entry)) error {
	file, info, err := fileio.Open(r.journal.path(r.segment))
	if err != nil {
		return err
	}
	defer file.Close()
	if info.Size() <= r.offset {
		return nil
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(file, r.offset, info.Size()-r.offset), maxLine)
	for lineBegan := r.offset; r.offset-lineBegan < maxWithoutNewline; {
		line, err := lines.ReadSlice('\n')
		ended := errors.Is(err, io.EOF)
		if ended && (growing && !json.Valid(line) || len(line) == 0) {
			return nil // the rest of the line may be on its way
		}
		if err != nil && !ended && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if r.offset += int64(len(line)); err == nil {
			lineBegan = r.offset
		}
		r.take(line, each)
	}
	r.offset = info.Size()
	return nil
}

func (r *Reader) take(line []byte, each func(Entry)) {
	var entry Entry
	err := json.Unmarshal(fileio.TrimBOM(line), &entry)
	switch {
	case len(line) <= len("\r\n"):
	case err != nil || !entry.valid():
		r.Skipped++
	default:
		if entry.Mark == Start && entry.HappenedSince(r.since) && !r.last.IsZero() && entry.Time.Sub(r.last).Abs() >= minGap {
			r.Gaps++
		}
		r.last = entry.Time
		each(entry)
	}
}

func (e Entry) valid() bool {
	aboutAgent := (e.Mark == "" || e.Mark == Found) && e.ID != "" && e.To != ""
	return e.Version == version && !e.Time.IsZero() && (aboutAgent || e.Mark == Start || e.Mark == Stop)
}

// HappenedSince reports whether the entry's time is between since and now. A later time was written
// while the clock was ahead.
func (e Entry) HappenedSince(since time.Time) bool {
	return !e.Time.Before(since) && !e.Time.After(time.Now())
}

// Transitions returns the transitions from a time on, the oldest first.
func (j Journal) Transitions(since time.Time) ([]agent.Transition, error) {
	var transitions []agent.Transition
	err := j.Since(since).Read(func(entry Entry) {
		if entry.Mark == "" && entry.HappenedSince(since) {
			transitions = append(transitions, entry.Transition)
		}
	})
	return transitions, err
}
