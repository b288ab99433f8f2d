package conversation

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ncruces/go-sqlite3"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/fileio/sqlitefile"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/tail"
)

const (
	// maxLine is the longest line that is held whole. Of a longer one, the start of each string is kept.
	maxLine = 16 << 20
	// maxWhole is the most that is read of a file that cannot be read from its end.
	maxWhole = 1 << 30
)

// Source gives a tool's reader its files, and collects what could not be read. It is for one goroutine,
// and keeps databases open until it is closed.
type Source struct {
	// Reach, if it is set, is how many bytes are read from the end of a file.
	Reach int64
	// Hurried limits the search for the record that a branch continues from. See [Source.Branch].
	Hurried bool

	ctx       context.Context
	errs      []error
	databases map[string]*sqlite3.Conn
	zstd      *zstd.Decoder
	head      *bufio.Reader
}

// NewSource returns a source whose reading ends with ctx.
func NewSource(ctx context.Context) *Source {
	return &Source{ctx: ctx, databases: map[string]*sqlite3.Conn{}}
}

// Close closes the databases.
func (s *Source) Close() {
	for _, db := range s.databases {
		db.Close()
	}
	clear(s.databases)
}

// Fail notes that a file could not be read. One that has been deleted meanwhile is no failure.
func (s *Source) Fail(path string, err error) {
	if err == nil || fileio.Missing(err) || s.ctx.Err() != nil {
		return
	}
	if _, named := errors.AsType[*fs.PathError](err); !named && !strings.Contains(err.Error(), path) {
		err = fmt.Errorf("read %s: %w", path, err)
	}
	s.errs = append(s.errs, err)
}

// Errors returns the failures since it was last called.
func (s *Source) Errors() []error {
	errs := s.errs
	s.errs = nil
	return errs
}

// Open returns a file's content from its start, decompressed if need be, or nil. One compressed file
// can be open at a time.
func (s *Source) Open(path string) io.ReadCloser {
	file, _, err := fileio.Open(path)
	if err != nil {
		s.Fail(path, err)
		return nil
	}
	if filepath.Ext(path) != ".zst" {
		return file
	}
	if s.zstd == nil { // With a concurrency of 1 it starts no goroutine, and needs no Close.
		s.zstd, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	}
	s.Fail(path, s.zstd.Reset(file))
	return struct {
		io.Reader
		io.Closer
	}{s.zstd, file}
}

// Head yields the first lines of a file, which say whose it is. The last may be cut off at limit.
func (s *Source) Head(path string, limit int64) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		file := s.Open(path)
		if file == nil {
			return
		}
		defer file.Close()
		if s.head == nil {
			s.head = bufio.NewReader(nil)
		}
		s.head.Reset(io.LimitReader(file, limit))
		for {
			line, err := s.head.ReadBytes('\n')
			if len(line) > 0 && !yield(fileio.TrimBOM(line)) || err != nil {
				return
			}
		}
	}
}

// Document decodes a file that is one JSON value.
func (s *Source) Document(path string, into any) {
	data, err := fileio.Read(path, cmp.Or(s.Reach, maxWhole))
	if err == nil && len(data) > 0 && !lenient.Decode(fileio.TrimBOM(data), into) {
		err = errors.New("it is not the JSON that was expected")
	}
	s.Fail(path, err)
}

// Query calls each for the rows of a statement, until it returns false.
func (s *Source) Query(path, sql string, args []string, each func(row *sqlite3.Stmt) bool) {
	if s.databases[path] == nil {
		db, err := sqlitefile.Open(s.ctx, path)
		if err != nil {
			s.Fail(path, err)
			return
		}
		s.databases[path] = db
	}
	statement, _, err := s.databases[path].Prepare(sql)
	if err != nil {
		s.Fail(path, err)
		return
	}
	defer statement.Close()
	for i, arg := range args {
		s.Fail(path, statement.BindText(i+1, arg))
	}
	for more := true; more; {
		more = statement.Step() && each(statement)
	}
	s.Fail(path, statement.Err())
}

// Decoder reads one line into a record, and reports whether it was whole JSON. It must not keep the line.
type Decoder func(line []byte, into *Record) bool

// JSON makes a decoder from a function that takes a line's fields.
func JSON[Line any](decode func(*Line, *Record)) Decoder {
	return func(data []byte, into *Record) bool {
		var line Line
		whole := lenient.Decode(data, &line)
		if whole {
			decode(&line, into)
		}
		return whole
	}
}

// Lines yields the records of a file of JSON lines, the newest first.
func (s *Source) Lines(path string, decode Decoder) iter.Seq[Record] {
	return s.LinesBefore(path, maxOffset, decode)
}

const maxOffset = 1<<63 - 1

// LinesBefore is Lines for the file's first size bytes.
func (s *Source) LinesBefore(path string, size int64, decode Decoder) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		file := s.Open(path)
		if file == nil {
			return
		}
		defer file.Close()
		content, length, err := seekable(file)
		s.Fail(path, err)
		size = min(size, length)
		lines := tail.Lines{Source: content, Size: size, MaxLine: maxLine}
		var record Record
		for offset, line := range lines.Backward() {
			if s.ctx.Err() != nil || s.Reach > 0 && size-offset-int64(len(line)) > s.Reach {
				return
			}
			record = Record{}
			if !decode(line, &record) && !decodeTorn(line, decode, &record) {
				continue
			}
			record.Key = cmp.Or(record.Key, strconv.FormatInt(offset, 36))
			if !yield(record) {
				return
			}
		}
		s.Fail(path, lines.Err)
	}
}

// seekable reads a compressed file into memory.
func seekable(file io.Reader) (io.ReaderAt, int64, error) {
	if plain, ok := file.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		size, err := plain.Seek(0, io.SeekEnd)
		return plain, size, err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxWhole))
	return bytes.NewReader(data), int64(len(data)), err
}

// decodeTorn finds the whole record at the end of a torn line. An agent that was killed while it wrote
// appends its next record there.
func decodeTorn(line []byte, decode Decoder, into *Record) bool {
	const maxTries = 64
	for range maxTries {
		next := bytes.Index(line[1:], []byte(`{"`))
		if next < 0 || line[len(line)-1] != '}' {
			break
		}
		line = line[1+next:]
		if json.Valid(line) {
			*into = Record{}
			return decode(line, into)
		}
	}
	return false
}
