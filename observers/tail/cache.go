package tail

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"reconciler/reconcile/fileio"
)

// Cache remembers what was made of each log, so that an unchanged one costs one stat. A changed one
// is read afresh, which makes truncation and rotation no special case, and gives the loop the same
// answer as a single pass. The zero value is ready for use, by one goroutine at a time.
type Cache[V any] struct {
	current, previous map[string]entry[V]
}

type entry[V any] struct {
	file  fs.FileInfo
	value V
}

// Read returns what digest makes of the log at path, and the file's details at that moment.
func (c *Cache[V]) Read(path string, digest func(*Log) V) (V, fs.FileInfo, error) {
	e, known := c.current[path]
	if !known {
		e, known = c.previous[path]
	}
	if !known || !unchanged(path, e.file) {
		var err error
		// A log that shrinks while it is read ends early. The second try sees its new length.
		if e, err = read(path, digest); errors.Is(err, io.EOF) {
			e, err = read(path, digest)
		}
		if err != nil {
			return e.value, nil, err
		}
	}
	if c.current == nil {
		c.current = map[string]entry[V]{}
	}
	c.current[path] = e
	return e.value, e.file, nil
}

// Sweep forgets the logs that were not read since the last sweep. Call it once in each pass.
func (c *Cache[V]) Sweep() { c.current, c.previous = nil, c.current }

func unchanged(path string, was fs.FileInfo) bool {
	is, err := os.Stat(path)
	return err == nil && os.SameFile(is, was) && is.Size() == was.Size() && is.ModTime().Equal(was.ModTime())
}

func read[V any](path string, digest func(*Log) V) (entry[V], error) {
	file, info, err := fileio.Open(path)
	if err != nil {
		return entry[V]{}, err
	}
	defer file.Close()
	log := &Log{source: file, size: info.Size()}
	value := digest(log)
	if log.err != nil {
		return entry[V]{}, &fs.PathError{Op: "read", Path: path, Err: log.err}
	}
	return entry[V]{info, value}, nil
}
