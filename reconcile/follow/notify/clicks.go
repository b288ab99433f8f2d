package notify

import (
	"sync"

	"github.com/godbus/dbus/v5"
)

// defaultAction is the key of the action that a click on the notification itself invokes.
const defaultAction = "default"

// maxClickable bounds the notices that are remembered.
const maxClickable = 256

// clicks calls a function when its notice is clicked.
type clicks struct {
	mu      sync.Mutex
	notices []clickable
}

type clickable struct {
	server string // its unique name, since ids start again when it restarts
	id     uint32
	click  func()
}

func (c *clicks) add(notice clickable) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notices = append(c.notices[max(0, len(c.notices)-maxClickable):], notice)
}

// listen returns when the connection closes.
func (c *clicks) listen(signals <-chan *dbus.Signal) {
	for signal := range signals {
		var id uint32
		var action string
		if signal.Name != service+".ActionInvoked" || dbus.Store(signal.Body, &id, &action) != nil || action != defaultAction {
			continue
		}
		c.mu.Lock()
		for _, notice := range c.notices {
			if notice.server == signal.Sender && notice.id == id {
				go notice.click()
			}
		}
		c.mu.Unlock()
	}
}
