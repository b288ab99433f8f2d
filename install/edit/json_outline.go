package edit

import (
	"encoding/json"
	"errors"
	"iter"
	"strings"

	"github.com/tailscale/hujson"
)

// A syntax tree takes over a hundred bytes for each value, so only an outline of a JSON file is
// parsed and edited. In the outline, a placeholder stands for each run of top-level members other
// than the edited one. Their original text is put back after the edit.
const placeholder = `"":0`

// outline is the text of a JSON file with some of its members hidden.
type outline struct {
	original string
	key      string // of the member that is not hidden
	hidden   []span
}

// hideMembers returns the outline of a body that is known to be valid.
func hideMembers(body, key string) outline {
	o := outline{original: body, key: key}
	inRun := false
	for m := range members(body) {
		switch {
		case m.is(key):
			inRun = false
		case inRun && !m.last: // a new member copies the layout of the last one, so that stays apart
			o.hidden[len(o.hidden)-1].end = m.end
		default:
			o.hidden = append(o.hidden, m.span)
			inRun = true
		}
	}
	return o
}

func (o outline) String() string {
	var parts []string
	start := 0
	for _, h := range o.hidden {
		parts = append(parts, o.original[start:h.start])
		start = h.end
	}
	return strings.Join(append(parts, o.original[start:]), placeholder)
}

// originalOffset converts an offset in the outline.
func (o outline) originalOffset(offset int) int {
	for _, h := range o.hidden {
		if h.start < offset {
			offset += h.end - h.start - len(placeholder)
		}
	}
	return offset
}

// restore returns bom and an edited outline, with the hidden members in place of the placeholders.
func (o outline) restore(bom, edited string) ([]byte, error) {
	content := append(make([]byte, 0, len(bom)+len(o.original)+len(edited)), bom...)
	hidden, start := o.hidden, 0
	for m := range members(edited) {
		if m.is(o.key) {
			continue
		}
		if len(hidden) == 0 {
			return nil, unverifiedError(0)
		}
		content = append(content, edited[start:m.start]...)
		content = append(content, o.original[hidden[0].start:hidden[0].end]...)
		hidden, start = hidden[1:], m.end
	}
	if len(hidden) > 0 {
		return nil, unverifiedError(0)
	}
	return append(content, edited[start:]...), nil
}

// JSONValue returns the text of the value at a path of keys, or "" if src has none or does not parse.
func JSONValue(src []byte, path []string) string {
	file, err := newText(src)
	if err != nil || validateJSON(file.body) != nil {
		return ""
	}
	value := file.body
	for _, key := range path {
		object := value
		value = ""
		for m := range members(object) {
			if m.is(key) {
				value = m.value
			}
		}
	}
	return value
}

// validateJSON checks the syntax of body without building a tree. It allows comments and trailing commas.
func validateJSON(body string) error {
	if json.Valid([]byte(body)) { // the usual case, which needs no copy
		return nil
	}
	standard := []byte(body)
	var previous byte
	for i := 0; i < len(body); {
		next := nextJSONToken(body, i)
		for ; i < next; i++ {
			standard[i] = ' '
		}
		if i == len(body) {
			break
		}
		if body[i] == ',' && previous != '[' && previous != '{' && closesContainer(body, i+1) {
			standard[i] = ' '
		}
		previous = body[i]
		i = max(i+1, skipJSONText(body, i))
	}
	if json.Valid(standard) {
		return nil
	}
	offset := 0
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(standard, new(struct{}))); ok {
		offset = max(int(syntax.Offset)-1, 0)
	}
	return errorAt(ErrSyntax, body, offset, "invalid JSON")
}

// closesContainer reports whether the next token is a closing bracket or brace.
func closesContainer(body string, offset int) bool {
	rest := body[nextJSONToken(body, offset):]
	return strings.HasPrefix(rest, "]") || strings.HasPrefix(rest, "}")
}

// jsonMember is a member of an object. Its span runs from its name to the end of its value.
type jsonMember struct {
	span
	name, value string // as written
	last        bool
}

func (m jsonMember) is(key string) bool {
	const longestEscape = len(`\u0000`)
	return len(m.name) <= longestEscape*len(key)+len(`""`) && hujson.Literal(m.name).String() == key
}

// members yields the members of the object in body, which must be valid. Any other value has none.
func members(body string) iter.Seq[jsonMember] {
	return func(yield func(jsonMember) bool) {
		i := nextJSONToken(body, 0)
		if !strings.HasPrefix(body[i:], "{") {
			return
		}
		for i = nextJSONToken(body, i+1); body[i] == '"'; {
			start, nameEnd := i, skipJSONText(body, i)
			colon := nextJSONToken(body, nameEnd)
			valueStart := nextJSONToken(body, colon+1)
			end := skipJSONValue(body, valueStart)
			i = nextJSONToken(body, end)
			if body[i] == ',' {
				i = nextJSONToken(body, i+1)
			}
			if !yield(jsonMember{span{start, end}, body[start:nameEnd], body[valueStart:end], body[i] == '}'}) {
				return
			}
		}
	}
}

// skipJSONValue returns the end of the member's value that starts at offset.
func skipJSONValue(body string, offset int) int {
	if strings.IndexByte(`"[{`, body[offset]) < 0 {
		return offset + strings.IndexAny(body[offset:], ",}/"+whitespace)
	}
	for depth := 0; ; {
		switch body[offset] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		offset = max(offset+1, skipJSONText(body, offset))
		if depth == 0 {
			return offset
		}
	}
}
