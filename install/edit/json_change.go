package edit

import (
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

type jsonGroup struct {
	Matcher  string        `json:"matcher,omitempty"`
	Handlers []jsonHandler `json:"hooks"`
}

type jsonHandler struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command"`
	Timeout int    `json:"timeout,omitempty"`
	Async   bool   `json:"async,omitempty"`
}

func (h Hook) handler() jsonHandler {
	return jsonHandler{Type: commandType, Command: h.Command, Timeout: h.Timeout, Async: h.Async}
}

// item returns what stands for a hook in its event's array.
func (c hooksChange) item(h Hook) any {
	if c.flat {
		return jsonHandler{Command: h.Command, Timeout: h.Timeout}
	}
	return jsonGroup{Matcher: h.Matcher, Handlers: []jsonHandler{h.handler()}}
}

// The containers' names in Memo.Empty. An event's is eventsName, a slash and the event.
const (
	rootName   = "/"
	eventsName = "/" + hooksKey
)

// hooksChange carries out a plan on a file's tree.
type hooksChange struct {
	file          *jsonFile
	memo          *Memo
	keepPositions bool
	flat          bool
}

// apply does the removals last and in reverse order, so that the plan's positions stay valid.
func (c hooksChange) apply(plan hooksPlan) error {
	for handler, want := range plan.update {
		if err := c.update(handler, want); err != nil {
			return err
		}
	}
	added := map[string]int{}
	for _, want := range plan.add {
		if err := c.add(want); err != nil {
			return err
		}
		added[want.Event]++
	}
	for _, handler := range slices.Backward(plan.remove) {
		if err := c.remove(handler, added[handler.Event]); err != nil {
			return err
		}
	}
	return nil
}

// locate returns the containers around a handler's group, outermost first.
func (c hooksChange) locate(h Handler) (events, groups container) {
	events = c.file.rootContainer().field(hooksKey)
	return events, events.field(h.Event)
}

func (c hooksChange) update(h Handler, want Hook) error {
	_, groups := c.locate(h)
	if c.flat || h.Matcher != want.Matcher {
		return groups.set(h.Group, c.item(want))
	}
	return groups.child(h.Group).field(hooksKey).set(h.Index, want.handler())
}

func (c hooksChange) add(want Hook) error {
	root, groups := c.file.rootContainer(), []any{c.item(want)}
	hooks := member(root.object, hooksKey)
	if hooks == nil {
		return c.addTo(root, rootName, hooksKey, map[string]any{want.Event: groups})
	}
	if hooks.Value.Kind() != '{' {
		return c.file.shapeError(hooks, fmt.Sprintf("%q is not an object", hooksKey))
	}
	events := root.field(hooksKey)
	event := member(events.object, want.Event)
	if event == nil {
		return c.addTo(events, eventsName, want.Event, groups)
	}
	if event.Value.Kind() != '[' {
		return c.file.shapeError(event, fmt.Sprintf("%q is not an array", want.Event))
	}
	return c.addTo(events.field(want.Event), eventsName+"/"+want.Event, "", c.item(want))
}

func (c hooksChange) addTo(parent container, name, key string, item any) error {
	if parent.isEmpty() {
		c.memo.recordEmpty(name, string(*parent.gap(0)))
	}
	return parent.add(key, item)
}

// remove takes out a handler and each container that this leaves empty.
// The event's last groups, as many as added, are new and may still move.
func (c hooksChange) remove(h Handler, added int) error {
	events, groups := c.locate(h)
	if !c.flat {
		handlers := groups.child(h.Group).field(hooksKey)
		if handlers.remove(h.Index); !handlers.isEmpty() {
			return nil
		}
	}
	if c.keepPositions && h.Group < groups.len()-added-1 {
		return groups.set(h.Group, jsonGroup{Handlers: []jsonHandler{}})
	}
	groups.remove(h.Group)
	if !c.shouldDrop(groups, eventsName+"/"+h.Event) {
		return nil
	}
	events.remove(memberIndex(events.object, h.Event))
	if !c.shouldDrop(events, eventsName) {
		return nil
	}
	root := c.file.rootContainer()
	root.remove(memberIndex(root.object, hooksKey))
	if c.shouldDrop(root, rootName) {
		*root.gap(0) = nil
	}
	return nil
}

// shouldDrop reports whether a container is empty and was not empty in the
// original. One that was gets its old whitespace back.
func (c hooksChange) shouldDrop(emptied container, name string) bool {
	if !emptied.isEmpty() {
		return false
	}
	inside, wasThere := c.memo.Empty[name]
	if wasThere {
		*emptied.gap(0) = hujson.Extra(inside)
	}
	return !wasThere
}
