package fileio

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// unusedKept is how long, at least, a value that nobody asks for is kept.
const unusedKept = time.Minute

// Recent is a map that forgets the keys that are no longer used. The zero value is ready for
// concurrent use.
type Recent[V any] struct {
	mu                sync.Mutex
	current, previous map[string]*V
	rotatedAt         time.Time
}

// At returns the value for a key, which is a zero value at first.
func (r *Recent[V]) At(key string) *V {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.current == nil || time.Since(r.rotatedAt) > unusedKept {
		r.previous, r.current, r.rotatedAt = r.current, map[string]*V{}, time.Now()
	}
	value := r.current[key]
	if value == nil {
		value = r.previous[key]
		if value == nil {
			value = new(V)
		}
		r.current[key] = value
	}
	return value
}

// Cache keeps what files were parsed into, so that an unchanged file costs one stat. Callers share
// a value, and must not change it. Errors are not kept. The zero value is ready for concurrent use.
type Cache[T any] struct {
	files Recent[atomic.Pointer[parsed[T]]]
}

type parsed[T any] struct {
	stamp Stamp
	value T
}

// Load is Read followed by parse.
func (c *Cache[T]) Load(path string, limit int64, parse func(data []byte, modified time.Time) (T, error)) (T, error) {
	return c.load(path, false, func(stat *unix.Stat_t) (T, error) {
		data, err := read(path, limit, stat)
		if err != nil {
			return *new(T), err
		}
		return parse(data, modTime(stat))
	})
}

// LoadLog is Load for a file of any size that grows with each change, of which parse reads a part.
func (c *Cache[T]) LoadLog(path string, parse func(file io.ReaderAt, size int64, modified time.Time) (T, error)) (T, error) {
	return c.load(path, true, func(stat *unix.Stat_t) (T, error) {
		fd, err := openRegular(path, stat)
		if err != nil {
			return *new(T), err
		}
		file := os.NewFile(uintptr(fd), path)
		defer file.Close()
		return parse(file, stat.Size, modTime(stat))
	})
}

func (c *Cache[T]) load(path string, grows bool, read func(*unix.Stat_t) (T, error)) (T, error) {
	var stat unix.Stat_t
	slot := c.files.At(path)
	if known := slot.Load(); known != nil && unix.Stat(path, &stat) == nil && StampOf(&stat) == known.stamp {
		return known.value, nil
	}
	began := time.Now()
	value, err := read(&stat)
	if stamp := StampOf(&stat); err == nil && (grows || stamp.Reliable(began)) {
		slot.Store(&parsed[T]{stamp, value})
	}
	return value, err
}

func modTime(stat *unix.Stat_t) time.Time { return time.Unix(stat.Mtim.Unix()) }
