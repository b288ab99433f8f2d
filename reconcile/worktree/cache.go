package worktree

import "sync"

// generationSize is well above the number of checkouts in one pass.
const generationSize = 2048

// cache holds a value for each recently used key, at most two generations of them.
type cache[V any] struct {
	mu         sync.Mutex
	young, old map[string]*V
}

// at returns the value for key, a zero one at first.
func (c *cache[V]) at(key string) *V {
	c.mu.Lock()
	defer c.mu.Unlock()
	if value, ok := c.young[key]; ok {
		return value
	}
	value, ok := c.old[key]
	if !ok {
		value = new(V)
	}
	if c.young == nil || len(c.young) == generationSize {
		c.old, c.young = c.young, map[string]*V{}
	}
	c.young[key] = value
	return value
}
