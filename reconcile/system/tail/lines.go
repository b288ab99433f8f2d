package tail

import (
	"bytes"
	"io"
	"iter"

	"reconciler/reconcile/system/fileio"
)

// Lines reads a log of any length from its end to its start, in bounded memory.
type Lines struct {
	Source io.ReaderAt
	Size   int64
	// MaxLine is the longest line that comes whole. In a longer one, each long string is cut short.
	MaxLine int64
	// Err is why a walk ended early.
	Err error
}

// Backward yields each line that is not blank with its offset, the newest first. A line is valid until
// the next one is asked for.
func (l *Lines) Backward() iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		log := Log{source: l.Source, size: l.Size, wholeReach: l.Size}
		defer func() { l.Err = log.err }()
		for end := l.Size; end > 0; {
			start, found := log.lineStart(end, l.Size)
			if !found {
				return
			}
			var line []byte
			if end-start > l.MaxLine {
				line = log.shortened(start, end, int(l.MaxLine))
			} else {
				line = log.line(start, end)
			}
			if len(line) > 0 && !yield(start, line) {
				return
			}
			end = start - 1
		}
	}
}

// shortened returns a line of JSON with only the start of each long string, or nil if that is over limit.
func (l *Log) shortened(start, end int64, limit int) []byte {
	var short shortener
	for at := start; at < end && l.err == nil; at += blockSize {
		short.write(l.load(at, min(at+blockSize, end)))
		if len(short.text) > limit {
			return nil
		}
	}
	return bytes.TrimSpace(fileio.TrimBOM(short.text))
}

// keptOfString is how many bytes of a long string a shortened line has.
const keptOfString = 256 << 10

type shortener struct {
	text            []byte
	quoted, escaped bool
	cut             bool
	length          int // of the string so far
	hexLeft         int // of a \u escape
}

func (s *shortener) write(data []byte) {
	for len(data) > 0 {
		if s.cut && !s.escaped && bytes.IndexByte(data, '"') < 0 && data[len(data)-1] != '\\' {
			return
		}
		for _, c := range data[:min(len(data), 512)] {
			s.writeByte(c)
		}
		data = data[min(len(data), 512):]
	}
}

func (s *shortener) writeByte(c byte) {
	betweenCharacters := !s.escaped && s.hexLeft == 0 && c&0xC0 != 0x80
	if s.quoted && !s.cut && betweenCharacters && s.length >= keptOfString {
		s.cut, s.text = true, append(s.text, " […]"...)
	}
	s.length++
	switch {
	case s.escaped:
		s.escaped = false
		if c == 'u' {
			s.hexLeft = 4
		}
	case c == '"':
		s.quoted, s.cut, s.length, s.hexLeft = !s.quoted, false, 0, 0
	case c == '\\':
		s.escaped = true
	case s.hexLeft > 0:
		s.hexLeft--
	}
	if !s.cut {
		s.text = append(s.text, c)
	}
}
