package edit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// hooksKey holds the events at the top level, and the handlers in a group.
const hooksKey = "hooks"

// Hook is a command that an agent runs on an event.
type Hook struct {
	Event string
	// Matcher is left out of the file when empty, Timeout when 0, Async when false.
	Matcher string
	Command string
	// Timeout is in whichever unit the agent reads.
	Timeout int
	Async   bool
}

// Handler is a hook as found in a file, ours or not.
type Handler struct {
	Hook
	// Type is "command" for a hook that runs one.
	Type string
	// Group is its group's position in the event, and Index its own in the group.
	Group, Index int
}

// JSONHooks edits hooks in the dialect that Claude Code introduced:
//
//	{"hooks": {"EVENT": [{"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}]}}
type JSONHooks struct {
	// Want lists our hooks. None uninstalls.
	Want []Hook
	// Ours recognises our handlers, old spellings included. It goes by the
	// command because agents drop keys they do not know, such as a marker.
	Ours func(command string) bool
	// Comments allows comments and trailing commas.
	Comments bool
	// KeepPositions leaves an empty group where removing one of ours would
	// renumber someone else's, for agents that tie trust to a hook's position.
	KeepPositions bool
	// Flat says that an event lists its handlers with no groups around them, and no type.
	Flat bool
}

// Apply returns src with exactly the wanted hooks. New ones are appended, each
// in its own group; outdated ones are updated where they stand.
func (j JSONHooks) Apply(src []byte, memo Memo) (Result, error) {
	file, err := parseJSON(src, j.Comments)
	if err != nil {
		return Result{}, err
	}
	found := file.handlers(j.Flat)
	installed := slices.ContainsFunc(found, j.owns)
	plan := j.plan(found)
	if plan.empty() {
		return memo.unchanged(src, installed), nil
	}
	memo = memo.forEdit(src, installed)
	if file.padding != "" {
		memo.Padding = file.padding
	}
	change := hooksChange{file: file, memo: &memo, keepPositions: j.KeepPositions, flat: j.Flat}
	if err := change.apply(plan); err != nil {
		return Result{}, err
	}
	body, installed := file.pack(), slices.ContainsFunc(file.handlers(j.Flat), j.owns)
	if !installed && file.rootContainer().isEmpty() && memo.Padding != "" {
		body = strings.TrimSuffix(body, memo.Padding)
	}
	result := memo.result(file.text, body, installed)
	if err := j.verify([]byte(file.body), result.Content); err != nil {
		return Result{}, err
	}
	if len(file.outline.hidden) > 0 {
		result.Content, err = file.outline.restore(file.bom, body)
		if err != nil {
			return Result{}, err
		}
	}
	if j.KeepPositions {
		result.Shifted = j.shifted(found, file.handlers(j.Flat))
	}
	return result, nil
}

// Handlers lists every handler in src, in the file's order.
func (j JSONHooks) Handlers(src []byte) ([]Handler, error) {
	file, err := parseJSON(src, j.Comments)
	if err != nil {
		return nil, err
	}
	return file.handlers(j.Flat), nil
}

func (j JSONHooks) owns(h Handler) bool { return j.ownsCommand(h.Command) }

func (j JSONHooks) ownsCommand(command string) bool {
	return command != "" && (j.Ours != nil && j.Ours(command) ||
		slices.ContainsFunc(j.Want, func(h Hook) bool { return h.Command == command }))
}

// shifted names the events in which a foreign handler has changed position.
func (j JSONHooks) shifted(before, after []Handler) []string {
	before, after = slices.DeleteFunc(before, j.owns), slices.DeleteFunc(after, j.owns)
	var events []string
	for i, h := range before {
		if h != after[i] {
			events = append(events, h.Event)
		}
	}
	return slices.Compact(events)
}

// handlers skips values that do not have the expected shape: some agents keep
// switches among the events.
func (f *jsonFile) handlers(flat bool) []Handler {
	var found []Handler
	for _, event := range asObject(member(f.root, hooksKey)).Members {
		for g, group := range asArray(&event.Value).Elements {
			handlers, defaultType := asArray(member(asObject(&group), hooksKey)).Elements, ""
			if flat {
				handlers, defaultType = []hujson.Value{group}, commandType
			}
			for i, handler := range handlers {
				fields := asObject(&handler)
				found = append(found, Handler{
					Hook: Hook{
						Event:   asLiteral(&event.Name).String(),
						Matcher: stringMember(asObject(&group), "matcher"),
						Command: stringMember(fields, "command"),
						Timeout: int(asLiteral(member(fields, "timeout")).Float()),
						Async:   asLiteral(member(fields, "async")).Bool(),
					},
					Type: cmp.Or(stringMember(fields, "type"), defaultType), Group: g, Index: i,
				})
			}
		}
	}
	return found
}

func stringMember(object *hujson.Object, key string) string {
	if literal := asLiteral(member(object, key)); literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}
