package edit

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const commandType = "command"

// hooksPlan is the difference between the handlers found and the hooks wanted.
type hooksPlan struct {
	add    []Hook
	update map[Handler]Hook
	remove []Handler
}

func (p hooksPlan) empty() bool { return len(p.add)+len(p.update)+len(p.remove) == 0 }

// plan pairs each wanted hook with the handler of ours that is nearest to it.
func (j JSONHooks) plan(found []Handler) hooksPlan {
	plan := hooksPlan{add: slices.Clone(j.Want), update: map[Handler]Hook{}}
	for _, h := range found {
		if j.owns(h) {
			plan.remove = append(plan.remove, h)
		}
	}
	plan.pair(Handler.is)
	plan.pair(func(h Handler, want Hook) bool { return h.Matcher == want.Matcher })
	// A matcher belongs to the group, so it can change only for a lone handler.
	plan.pair(func(h Handler, _ Hook) bool {
		return !slices.ContainsFunc(found, func(other Handler) bool {
			return other.Event == h.Event && other.Group == h.Group && other.Index != h.Index
		})
	})
	return plan
}

// pair cancels an addition against a removal that fits it, or makes the two an update.
func (p *hooksPlan) pair(fits func(Handler, Hook) bool) {
	p.add = slices.DeleteFunc(p.add, func(want Hook) bool {
		i := slices.IndexFunc(p.remove, func(h Handler) bool { return h.Event == want.Event && fits(h, want) })
		if i < 0 {
			return false
		}
		if !p.remove[i].is(want) {
			p.update[p.remove[i]] = want
		}
		p.remove = slices.Delete(p.remove, i, i+1)
		return true
	})
}

func (h Handler) is(want Hook) bool { return h.Type == commandType && h.Hook == want }

// verify checks that after is converged and has all that was not ours in before.
func (j JSONHooks) verify(before, after []byte) error {
	was, _, err := j.foreignData(before)
	if err != nil {
		return err
	}
	is, found, err := j.foreignData(after)
	if err != nil || !reflect.DeepEqual(was, is) || !j.plan(found).empty() {
		return unverifiedError(0)
	}
	return nil
}

// foreignData decodes src, less our handlers and the empty containers on the
// way to a handler. It also returns all the handlers.
func (j JSONHooks) foreignData(src []byte) (map[string]any, []Handler, error) {
	file, err := parseJSON(src, j.Comments)
	if err != nil {
		return nil, nil, err
	}
	file.tree.Standardize()
	decoder := json.NewDecoder(strings.NewReader(file.pack()))
	decoder.UseNumber()
	var data map[string]any
	if err := decoder.Decode(&data); err != nil {
		return nil, nil, fmt.Errorf("decoding the settings: %w", err)
	}
	if events, ok := data[hooksKey].(map[string]any); ok {
		for event := range events {
			deleteItems(events, event, j.emptiesGroup)
		}
		if len(events) == 0 {
			delete(data, hooksKey)
		}
	}
	return data, file.handlers(j.Flat), nil
}

// emptiesGroup takes our handlers out of a decoded group, and reports whether none is left.
func (j JSONHooks) emptiesGroup(item any) bool {
	group, _ := item.(map[string]any)
	if command, _ := group["command"].(string); j.Flat {
		return j.ownsCommand(command)
	}
	return deleteItems(group, hooksKey, func(item any) bool {
		handler, _ := item.(map[string]any)
		command, _ := handler["command"].(string)
		return j.ownsCommand(command)
	})
}

// deleteItems deletes from the list at key, and the key too if that leaves
// nothing, which it reports.
func deleteItems(parent map[string]any, key string, unwanted func(any) bool) bool {
	list, ok := parent[key].([]any)
	if !ok {
		return false
	}
	list = slices.DeleteFunc(list, unwanted)
	parent[key] = list
	if len(list) == 0 {
		delete(parent, key)
	}
	return len(list) == 0
}
