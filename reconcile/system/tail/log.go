// Package tail reads logs of JSON lines from their end, at a cost that does not grow with the log.
//
// A reader walks back from the newest line until it knows enough. The walk gives out after [Reach]
// bytes and one long line, so the line that opened a turn may lie beyond it: [Log.Exhausted] tells
// that from a log that has no such line.
package tail

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"

	"reconciler/reconcile/system/fileio"
)

const (
	// Reach is how far back a walk goes, not counting one long line.
	Reach = 512 << 10
	// maxLine is the longest line that is read at all.
	maxLine = 64 << 20
	// longLine is the length past which a line is not held in memory, but outlined.
	longLine  = 64 << 10
	blockSize = 32 << 10
)

// Log is a log as it was when it was opened.
type Log struct {
	source io.ReaderAt
	size   int64
	// Exhausted says that a walk gave out with earlier lines still unread.
	Exhausted bool

	// wholeReach, if set, replaces Reach, and long lines then come whole.
	wholeReach int64

	err     error
	block   []byte
	blockAt int64
}

// Backward yields the lines, newest first. A line is valid until the next one is asked for. Blank
// lines and a half-written last one are left out. A line over 64 KiB comes as an outline: the same
// JSON, with its arrays and long strings emptied.
func (l *Log) Backward() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		left, spare := int64(Reach), int64(maxLine)
		if l.wholeReach > 0 {
			left, spare = l.wholeReach, 0
		}
		for end := l.size; end > 0 && l.err == nil; {
			start, found := l.lineStart(end, max(left, spare))
			l.Exhausted = !found || left <= 0
			if l.Exhausted {
				return
			}
			line := l.line(start, end)
			unfinished := end == l.size && !json.Valid(line)
			switch length := end - start + 1; {
			case unfinished:
			case length > longLine && spare > 0:
				spare = 0
			default:
				left -= length
			}
			if len(line) > 0 && !unfinished && !yield(line) {
				return
			}
			end = start - 1
		}
	}
}

// WholeLines yields a file's lines as [Log.Backward] does, but with the long ones whole, as far back as
// reach. A file that cannot be read has none.
func WholeLines(path string, reach int64) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		file, info, err := fileio.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		log := Log{source: file, size: info.Size(), wholeReach: reach}
		log.Backward()(yield)
	}
}

// First returns the first line as Backward would, or nil if there is none within reach.
func (l *Log) First() []byte {
	for at := int64(0); at < min(l.size, Reach) && l.err == nil; at += blockSize {
		if i := bytes.IndexByte(l.load(at, min(at+blockSize, l.size)), '\n'); i >= 0 {
			return l.line(0, at+int64(i))
		}
	}
	if l.size > Reach {
		return nil
	}
	return l.line(0, l.size)
}

// End returns the last [Reach] bytes as they are, for a file that is one long document.
func (l *Log) End() []byte { return l.load(max(0, l.size-Reach), l.size) }

// lineStart finds where the line that ends at end starts, if that is within limit bytes.
func (l *Log) lineStart(end, limit int64) (start int64, found bool) {
	for at := end; at > 0 && l.err == nil; at = l.blockAt {
		if end-at > limit {
			return 0, false
		}
		if at <= l.blockAt || at > l.blockAt+int64(len(l.block)) {
			l.load(max(0, at-blockSize), at)
		}
		// IndexByte is vectorised and LastIndexByte is not, which tells in a long line.
		if before := l.block[:at-l.blockAt]; bytes.IndexByte(before, '\n') >= 0 {
			return l.blockAt + int64(bytes.LastIndexByte(before, '\n')) + 1, true
		}
	}
	return 0, l.err == nil
}

func (l *Log) line(start, end int64) []byte {
	var line []byte
	switch {
	case end-start > longLine && l.wholeReach == 0:
		var o outline
		for at := start; at < end && l.err == nil; at += blockSize {
			o.write(l.load(at, min(at+blockSize, end)))
		}
		line = o.text
	case start >= l.blockAt && end <= l.blockAt+int64(len(l.block)):
		line = l.block[start-l.blockAt : end-l.blockAt]
	default:
		line = l.load(start, end)
	}
	if l.err != nil {
		return nil
	}
	return bytes.TrimSpace(fileio.TrimBOM(line))
}

func (l *Log) load(start, end int64) []byte {
	length := int(end - start)
	if cap(l.block) < length {
		l.block = make([]byte, length)
	}
	l.block, l.blockAt = l.block[:length], start
	if n, err := l.source.ReadAt(l.block, start); n < length {
		l.err = err
	}
	return l.block
}
