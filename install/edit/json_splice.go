package edit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// container is an object or an array, seen as a row of items with a gap of
// whitespace and comments before each and one more at the end.
type container struct {
	// Exactly one of object and array is set.
	object *hujson.Object
	array  *hujson.Array
	// lead is the whitespace before the container's own item: a line ending
	// and an indent, unless it shares a line with what precedes it.
	lead string
	// eol and unit are the file's line ending and one step of its indent.
	eol, unit string
}

func (f *jsonFile) rootContainer() container {
	root := container{object: f.root, lead: f.eol, eol: f.eol, unit: "  "}
	if root.len() > 0 {
		if indent, ownLine := indentOf(root.leadingSpace(0)); ownLine {
			root.unit = indent
		}
	}
	return root
}

// child returns item i, which is an object or an array.
func (c container) child(i int) container {
	child := container{lead: c.leadingSpace(i), eol: c.eol, unit: c.unit}
	child.object, _ = c.value(i).Value.(*hujson.Object)
	child.array, _ = c.value(i).Value.(*hujson.Array)
	return child
}

// field returns the child at a key that the object has.
func (c container) field(key string) container {
	return c.child(memberIndex(c.object, key))
}

func (c container) len() int {
	if c.object != nil {
		return len(c.object.Members)
	}
	return len(c.array.Elements)
}

func (c container) value(i int) *hujson.Value {
	if c.object != nil {
		return &c.object.Members[i].Value
	}
	return &c.array.Elements[i]
}

// gap returns the gap before item i, or the last one if i is c.len().
func (c container) gap(i int) *hujson.Extra {
	switch {
	case c.object == nil && i == c.len():
		return &c.array.AfterExtra
	case c.object == nil:
		return &c.array.Elements[i].BeforeExtra
	case i == c.len():
		return &c.object.AfterExtra
	default:
		return &c.object.Members[i].Name.BeforeExtra
	}
}

func (c container) leadingSpace(i int) string {
	_, lead := splitGap(*c.gap(i))
	return lead
}

// isEmpty reports whether c holds neither an item nor a comment.
func (c container) isEmpty() bool {
	return c.len() == 0 && isBlank(string(*c.gap(0)))
}

// add appends an item, laid out like the one before it. The key is for objects.
// Comments stay with the item that they followed.
func (c container) add(key string, item any) error {
	n := c.len()
	comments, closing := splitGap(*c.gap(n))
	lead := c.nextLeadingSpace()
	if c.isEmpty() {
		comments, closing = "", c.lead
		if !strings.Contains(closing, "\n") {
			closing = ""
		}
	} else if comments != "" && startsLine(closing) && !startsLine(lead) {
		lead = closing + c.unit
	}
	value, err := c.render(item, lead)
	if err != nil {
		return err
	}
	// To hujson, a last item whose AfterExtra is not nil has a trailing comma.
	if n > 0 && c.value(n-1).AfterExtra != nil {
		value.AfterExtra = hujson.Extra{}
	}
	if c.object == nil {
		c.array.Elements = append(c.array.Elements, value)
	} else {
		if lead != "" {
			value.BeforeExtra = hujson.Extra(" ")
		}
		name := hujson.Value{Value: hujson.String(key)}
		c.object.Members = append(c.object.Members, hujson.ObjectMember{Name: name, Value: value})
	}
	*c.gap(n), *c.gap(n + 1) = hujson.Extra(comments+lead), hujson.Extra(closing)
	return nil
}

func (c container) nextLeadingSpace() string {
	if n := c.len(); n > 0 {
		return c.leadingSpace(n - 1)
	}
	if indent, ownLine := indentOf(c.lead); ownLine {
		return c.eol + indent + c.unit
	}
	return ""
}

// set replaces item i and leaves what is around it.
func (c container) set(i int, item any) error {
	value, err := c.render(item, c.leadingSpace(i))
	if err == nil {
		c.value(i).Value = value.Value
	}
	return err
}

// remove undoes add, for an item at any position. Comments around it stay.
func (c container) remove(i int) {
	value, last := c.value(i), i == c.len()-1
	trailingComma := last && value.AfterExtra != nil
	gap, next := c.mergedGap(i), *c.gap(i + 1)
	comments, lead := splitGap(gap)
	switch {
	case i == 0 && !last && isBlank(string(gap)+string(next)):
		comments, next = "", gap
	case endsInLineComment(comments) && !startsLine(string(next)):
		comments += lead // A line comment must not swallow what follows.
	}
	if c.object != nil {
		c.object.Members = slices.Delete(c.object.Members, i, i+1)
	} else {
		c.array.Elements = slices.Delete(c.array.Elements, i, i+1)
	}
	if last && i > 0 {
		previous := c.value(i - 1)
		if trailingComma {
			previous.AfterExtra = append(hujson.Extra{}, previous.AfterExtra...)
		} else {
			comments, previous.AfterExtra = string(previous.AfterExtra)+comments, nil
		}
	}
	*c.gap(i) = append(hujson.Extra(comments), next...)
}

// mergedGap is the gap before item i, plus any comments between there and its comma.
func (c container) mergedGap(i int) hujson.Extra {
	gap := slices.Clone(*c.gap(i))
	inner := []hujson.Extra{c.value(i).AfterExtra}
	if c.object != nil {
		inner = slices.Insert(inner, 0, c.object.Members[i].Name.AfterExtra, c.value(i).BeforeExtra)
	}
	for _, extra := range inner {
		if !isBlank(string(extra)) {
			gap = append(gap, extra...)
		}
	}
	return gap
}

// render lays item out over several lines if lead starts a line, else on one.
func (c container) render(item any, lead string) (hujson.Value, error) {
	indent, ownLine := indentOf(lead)
	unit := ""
	if ownLine {
		unit = c.unit
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // Commands hold > and &, and people read them.
	encoder.SetIndent(indent, unit)
	if err := encoder.Encode(item); err != nil {
		return hujson.Value{}, fmt.Errorf("encoding an entry: %w", err)
	}
	return hujson.Parse([]byte(strings.ReplaceAll(strings.TrimSuffix(encoded.String(), "\n"), "\n", c.eol)))
}

// splitGap cuts off the whitespace that leads up to what follows a gap: from
// the last line ending on, or else all that comes after the last comment.
func splitGap(extra hujson.Extra) (comments, lead string) {
	gap := string(extra)
	cut := len(strings.TrimRight(gap, whitespace))
	if newline := strings.LastIndexByte(gap, '\n'); newline >= cut {
		cut = len(strings.TrimRight(gap[:newline], "\r"))
	}
	return gap[:cut], gap[cut:]
}

func indentOf(lead string) (indent string, ownLine bool) {
	_, indent, ownLine = strings.Cut(lead, "\n")
	return indent, ownLine
}

func startsLine(gap string) bool { return strings.HasPrefix(strings.TrimLeft(gap, "\r"), "\n") }

// endsInLineComment reports whether a token put right after gap would be commented out.
func endsInLineComment(gap string) bool { return nextJSONToken(gap+"0", 0) > len(gap) }
