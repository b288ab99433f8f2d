package tail

import (
	"errors"
	"io"
	"io/fs"
	"time"

	"reconciler/reconcile/system/fileio"
)

// Cache keeps what was parsed from each log. A log that has changed is parsed again from its end, so
// truncation and rotation need no special case. The zero value is ready for use.
type Cache[V any] struct {
	logs fileio.Cache[parsed[V]]
}

type parsed[V any] struct {
	value    V
	modified time.Time
}

// Read returns what parse makes of the log at path, and when the log was last modified.
func (c *Cache[V]) Read(path string, parse func(*Log) V) (V, time.Time, error) {
	read := func(file io.ReaderAt, size int64, modified time.Time) (parsed[V], error) {
		log := &Log{source: file, size: size}
		value := parse(log)
		if log.err != nil {
			return parsed[V]{}, &fs.PathError{Op: "read", Path: path, Err: log.err}
		}
		return parsed[V]{value, modified}, nil
	}
	result, err := c.logs.LoadLog(path, read)
	// A log that shrinks while it is read ends early. The second try sees its new length.
	if errors.Is(err, io.EOF) {
		result, err = c.logs.LoadLog(path, read)
	}
	return result.value, result.modified, err
}
