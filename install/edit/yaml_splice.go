package edit

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const yamlIndent = "  "

// span is the text from start up to end.
type span struct{ start, end int }

func (f *yamlFile) replaced(s span, with string) string {
	return f.body[:s.start] + with + f.body[s.end:]
}

// withItem returns the body with an encoded item appended to the list at path,
// and the keys that lead to it.
func (f *yamlFile) withItem(path []string, item string, memo *Memo) (string, error) {
	at, rest := f.descend(path)
	if at.node == nil {
		return f.insertLines(len(f.body), f.blockText("", rest, item)), nil
	}
	if err := at.check(len(rest) == 0); err != nil {
		return "", err
	}
	if spelling, empty := emptySpelling(at.node); empty {
		memo.recordEmpty(pathName(path[:len(path)-len(rest)]), spelling)
	}
	start := f.offset(at.node)
	switch {
	case isImplicitNull(at.node):
		indent := strings.Repeat(" ", at.key.Column-1) + yamlIndent
		return f.insertLines(lineEnd(f.body, f.offset(at.key)), f.blockText(indent, rest, item)), nil
	case isNull(at.node):
		return f.replaced(span{start, min(start+len(at.node.Value), len(f.body))}, flowText(rest, item)), nil
	case isFlow(at.node):
		inside := flowText(rest, item)
		inside = inside[1 : len(inside)-1]
		end := min(start+1, len(f.body))
		if items, _ := f.flowItems(at.node); len(items) > 0 {
			end, inside = items[len(items)-1].end, ", "+inside
		}
		return f.replaced(span{end, end}, inside), nil
	default:
		last := f.blockItem(at.node, itemCount(at.node)-1, true)
		return f.insertLines(last.end, f.blockText(strings.Repeat(" ", at.node.Column-1), rest, item)), nil
	}
}

// check refuses a place that cannot hold a list's item, or else a key.
func (p place) check(list bool) error {
	name := "the top level"
	if p.key != nil {
		name = fmt.Sprintf("%q", p.key.Value)
	}
	switch {
	case p.node.Kind == yaml.AliasNode || p.node.Anchor != "" || p.node.Style&yaml.TaggedStyle != 0:
		return nodeError(p.node, name+" has an anchor, alias or tag")
	case isNull(p.node):
		return nil
	case list && p.node.Kind != yaml.SequenceNode:
		return nodeError(p.node, name+" is not a list")
	case !list && p.node.Kind == yaml.SequenceNode:
		return nodeError(p.node, name+" is a list, where a mapping is expected")
	case !list && p.node.Kind != yaml.MappingNode:
		return nodeError(p.node, name+" is not a mapping")
	default:
		return nil
	}
}

func emptySpelling(node *yaml.Node) (spelling string, empty bool) {
	switch node.Kind {
	case yaml.SequenceNode:
		return "[]", len(node.Content) == 0
	case yaml.MappingNode:
		return "{}", len(node.Content) == 0
	default:
		return node.Value, isNull(node)
	}
}

func pathName(path []string) string { return "/" + strings.Join(path, "/") }

func (f *yamlFile) blockText(indent string, keys []string, item string) string {
	if len(keys) == 0 {
		return indent + "- " + item + f.eol
	}
	return indent + keys[0] + ":" + f.eol + f.blockText(indent+yamlIndent, keys[1:], item)
}

func flowText(keys []string, item string) string {
	if len(keys) == 0 {
		return "[" + item + "]"
	}
	return "{" + keys[0] + ": " + flowText(keys[1:], item) + "}"
}

func itemCount(node *yaml.Node) int {
	if node.Kind == yaml.MappingNode {
		return len(node.Content) / 2
	}
	return len(node.Content)
}

// withoutItem returns the body less item i of a list, or key i of a mapping.
func (f *yamlFile) withoutItem(node *yaml.Node, i int) (string, error) {
	if !isFlow(node) {
		lines := f.blockItem(node, i, false)
		return f.deleteLines(lines.start, lines.end), nil
	}
	items, _ := f.flowItems(node)
	if len(items) != itemCount(node) {
		return "", unverifiedError(node.Line)
	}
	cut := items[i]
	if i > 0 && !strings.Contains(f.body[items[i-1].end:cut.start], "#") {
		cut.start = items[i-1].end
	} else if next := skipRun(f.body, cut.end, whitespace); strings.HasPrefix(f.body[next:], ",") {
		cut.end = skipRun(f.body, next+1, " ")
		if strings.HasPrefix(f.body[cut.end:], "#") {
			cut.end = next + 1
		}
	}
	return f.replaced(cut, ""), nil
}

// withEmptyRestored returns the body with the empty container at path spelled as the memo
// says, or else without its key, unless that would lose a comment.
func (f *yamlFile) withEmptyRestored(path []string, memo Memo) (string, error) {
	at, rest := f.descend(path)
	if len(rest) > 0 || at.key == nil {
		return f.body, nil
	}
	is, empty := emptySpelling(at.node)
	was, wasThere := memo.Empty[pathName(path)]
	if !empty || wasThere && was == is {
		return f.body, nil
	}
	start := f.offset(at.node)
	value := span{start, start}
	if isFlow(at.node) {
		_, value.end = f.flowItems(at.node)
	}
	lines := f.body[lineStart(f.body, f.offset(at.key)):lineEnd(f.body, value.end)]
	switch {
	case wasThere && isFlow(at.node) && !strings.Contains(f.body[start:value.end], "#"):
		return f.replaced(value, was), nil
	case wasThere && isImplicitNull(at.node):
		return f.replaced(value, " "+was), nil
	case wasThere, !isFlow(at.parent) && strings.Contains(lines, "#"):
		return f.body, nil
	default:
		return f.withoutItem(at.parent, at.index)
	}
}

// blockItem returns the lines of item i of a block list or mapping: its first,
// and those indented under it. Indented comments at its end count on request.
func (f *yamlFile) blockItem(node *yaml.Node, i int, withComments bool) span {
	indent, mapping := node.Column-1, node.Kind == yaml.MappingNode
	if mapping {
		i *= 2
	}
	start := lineStart(f.body, f.offset(node.Content[i]))
	// A list's item may begin on a line below its dash.
	for !mapping && start > 0 && !f.hasDash(start, indent) {
		start = lineStart(f.body, start-1)
	}
	lines := span{start, lineEnd(f.body, start)}
	for next := lines.end; next < len(f.body); next = lineEnd(f.body, next) {
		line := strings.Trim(f.body[next:lineEnd(f.body, next)], whitespace)
		// A list may stand at the same indent as its key, and so may a closing bracket.
		under := skipRun(f.body, next, " ")-next > indent || mapping && f.hasDash(next, indent) ||
			strings.IndexAny(line, "]}") == 0
		comment := strings.HasPrefix(line, "#")
		switch {
		case line == "" || comment && (!under || !withComments):
		case under:
			lines.end = lineEnd(f.body, next)
		default:
			return lines
		}
	}
	return lines
}

// hasDash reports whether the line at start opens a list item at that indent.
func (f *yamlFile) hasDash(start, indent int) bool {
	rest, ok := strings.CutPrefix(f.body[start:], strings.Repeat(" ", indent)+"-")
	return ok && (rest == "" || isBlank(rest[:1]))
}

// flowItems returns the text of each item of a flow list or mapping, and the
// offset past the closing bracket.
func (f *yamlFile) flowItems(node *yaml.Node) (items []span, end int) {
	depth, inItem, previous := 0, false, byte('[')
	for i := f.offset(node) + 1; i < len(f.body); i++ {
		c, start := f.body[i], i
		switch {
		case strings.IndexByte(whitespace, c) >= 0:
			continue
		case c == '#' && (isBlank(f.body[i-1:i]) || !inItem):
			i = lineEnd(f.body, i) - 1
			continue
		case depth == 0 && (c == ']' || c == '}'):
			return items, i + 1
		case depth == 0 && c == ',':
			inItem, previous = false, c
			continue
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		// Only at the start of a value does a quote open a string; '' goes on with one.
		case c == '"' && slices.Contains([]byte("[{,:"), previous):
			i = skipPastEscaped(f.body, i+1, `"`) - 1
		case c == '\'' && slices.Contains([]byte("[{,:'"), previous):
			i = skipPast(f.body, i+1, "'") - 1
		}
		if !inItem {
			items = append(items, span{start: start})
		}
		items[len(items)-1].end, inItem, previous = i+1, true, c
	}
	return items, len(f.body)
}
