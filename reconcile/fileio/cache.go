package fileio

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// unusedKept is how long, at least, a cache keeps a file that nobody asks for.
const unusedKept = time.Minute

type parsed[T any] struct {
	stamp Stamp
	value T
}

// Cache keeps what files were parsed into, so that an unchanged one costs a loop one stat. The zero
// value is ready for concurrent use.
type Cache[T any] struct {
	mu         sync.Mutex
	young, old map[string]parsed[T]
	turned     time.Time
}

// Load is Read followed by parse. Callers share the value, and must not change it. An error is
// never kept.
func (c *Cache[T]) Load(path string, limit int64, parse func(data []byte, modified time.Time) (T, error)) (T, error) {
	var stat unix.Stat_t
	if known, ok := c.get(path); ok && unix.Stat(path, &stat) == nil && StampOf(&stat) == known.stamp {
		return known.value, nil
	}
	began := time.Now()
	data, err := read(path, limit, &stat)
	if err != nil {
		return *new(T), err
	}
	value, err := parse(data, time.Unix(stat.Mtim.Unix()))
	if stamp := StampOf(&stat); err == nil && stamp.Settled(began) {
		c.mu.Lock()
		c.young[path] = parsed[T]{stamp, value}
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
