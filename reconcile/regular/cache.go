package regular

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// stampGrain is the coarsest step of a file system's clock. A file that changed more recently
	// than this can change again and keep its stamp.
	stampGrain = 2 * time.Second
	// unusedKept is how long, at least, a cache keeps a file that nobody asks for.
	unusedKept = time.Minute
)

type stamp struct {
	inode             uint64
	size              int64
	modified, changed unix.Timespec
}

func stampOf(stat *unix.Stat_t) stamp { return stamp{stat.Ino, stat.Size, stat.Mtim, stat.Ctim} }

type parsed[T any] struct {
	stamp stamp
	value T
}

// Cache keeps what files were parsed into, so that an unchanged one costs a loop one stat. The zero
// value is ready for concurrent use.
type Cache[T any] struct {
	mu         sync.Mutex
	young, old map[string]parsed[T]
	turned     time.Time
}

// Parser turns a file's contents into a value.
type Parser[T any] func(data []byte, modified time.Time) (T, error)

// Load is Read followed by parse. Callers share the value, and must not change it. An error is
// never kept.
func (c *Cache[T]) Load(path string, limit int64, parse Parser[T]) (T, error) {
	var stat unix.Stat_t
	if known, ok := c.get(path); ok && unix.Stat(path, &stat) == nil && stampOf(&stat) == known.stamp {
		return known.value, nil
	}
	began := time.Now()
	data, err := read(path, limit, &stat)
	if err != nil {
		return *new(T), err
	}
	value, err := parse(data, time.Unix(stat.Mtim.Unix()))
	if err == nil && began.Sub(time.Unix(stat.Ctim.Unix())) > stampGrain {
		c.mu.Lock()
		c.young[path] = parsed[T]{stampOf(&stat), value}
		c.mu.Unlock()
	}
	return value, err
}

func (c *Cache[T]) get(path string) (parsed[T], bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || time.Since(c.turned) > unusedKept {
		c.old, c.young, c.turned = c.young, map[string]parsed[T]{}, time.Now()
	}
	known, ok := c.young[path]
	if !ok {
		if known, ok = c.old[path]; ok {
			c.young[path] = known
		}
	}
	return known, ok
}
