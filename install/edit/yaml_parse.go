package edit

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"reconciler/reconcile/system/fileio"

	"go.yaml.in/yaml/v3"
)

// maxKeys bounds one mapping: the decoder compares every key with every other.
const maxKeys = 5000

const tooDeep = "nested more than 100 levels deep"

// yamlFile is a parsed file. The nodes are used only for positions: no YAML library
// writes a file back as it was.
type yamlFile struct {
	text
	// root is a mapping, or nil if the file holds no data.
	root *yaml.Node
	data map[string]any
}

func parseYAML(src []byte) (*yamlFile, error) {
	content, err := newText(src)
	if err != nil {
		return nil, err
	}
	values := 0
	for _, separator := range []string{"\n", "\r", ",", "- ", "["} {
		values += strings.Count(content.body, separator)
	}
	if cause := (fileio.Counts{Values: values, Bytes: len(content.body)}).Exceeded(); cause != "" {
		return nil, newError(ErrLimit, 0, 0, cause)
	}
	file := &yamlFile{text: content, data: map[string]any{}}
	root, err := singleDocument(file.body)
	if err != nil || root == nil || isImplicitNull(root) {
		return file, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, nodeError(root, "the top level is not a mapping")
	}
	if err := checkNode(root, 1, new(fileio.Counts)); err != nil {
		return nil, err
	}
	if err := root.Decode(&file.data); err != nil {
		return nil, yamlSyntaxError(err)
	}
	file.root = root
	return file, nil
}

func singleDocument(body string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(body))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, yamlSyntaxError(err)
	}
	err := decoder.Decode(&second)
	switch {
	case errors.Is(err, io.EOF):
		return first.Content[0], nil
	case err != nil:
		return nil, yamlSyntaxError(err)
	default:
		return nil, nodeError(&second, "more than one document")
	}
}

// checkNode adds node to total. It counts what an alias stands for, since decoding copies that.
func checkNode(node *yaml.Node, depth int, total *fileio.Counts) error {
	if node.Alias != nil {
		return checkNode(node.Alias, depth, total)
	}
	total.Depth = depth
	total.Values++
	total.Bytes += len(node.Value)
	if cause := total.Exceeded(); cause != "" {
		return newError(ErrLimit, node.Line, node.Column, cause)
	}
	if node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys {
		return newError(ErrLimit, node.Line, node.Column, fmt.Sprintf("more than %d keys in one mapping", maxKeys))
	}
	for _, child := range node.Content {
		if err := checkNode(child, depth+1, total); err != nil {
			return err
		}
	}
	return nil
}

// yamlSyntaxError recovers the line, which the library gives only as text.
func yamlSyntaxError(err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		cause = typeErr.Errors[0]
	}
	var line int
	if _, err := fmt.Sscanf(cause, "line %d:", &line); err == nil {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	if strings.HasPrefix(cause, "exceeded max depth") {
		return newError(ErrLimit, line, 0, tooDeep)
	}
	return newError(ErrSyntax, line, 0, cause)
}

func nodeError(node *yaml.Node, cause string) error {
	return newError(ErrShape, node.Line, node.Column, cause)
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// isImplicitNull reports whether a node is the null of a key with nothing after it.
func isImplicitNull(node *yaml.Node) bool { return isNull(node) && node.Value == "" }

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

// offset converts a node's position, in which columns are characters and lines
// also end at Unicode's line separators.
func (f *yamlFile) offset(node *yaml.Node) int {
	offset := 0
	for range node.Line - 1 {
		i := strings.IndexAny(f.body[offset:], "\n\u0085\u2028\u2029")
		if i < 0 {
			return len(f.body)
		}
		_, size := utf8.DecodeRuneInString(f.body[offset+i:])
		offset += i + size
	}
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(f.body[offset:])
		offset += size
	}
	return offset
}

// place is a node, with the mapping and key under which it stands. The root has neither.
type place struct {
	parent, key, node *yaml.Node
	// index is the key's position among the parent's keys.
	index int
}

// descend follows path as far as it is written out, and returns the rest.
func (f *yamlFile) descend(path []string) (at place, rest []string) {
	at.node = f.root
	for ; len(path) > 0 && at.node != nil && at.node.Kind == yaml.MappingNode; path = path[1:] {
		next, found := lookUp(at.node, path[0])
		if !found {
			break
		}
		at = next
	}
	return at, path
}

func lookUp(mapping *yaml.Node, key string) (place, bool) {
	for i := 0; i < len(mapping.Content); i += 2 {
		if name := mapping.Content[i]; name.Kind == yaml.ScalarNode && name.Value == key {
			return place{parent: mapping, key: name, node: mapping.Content[i+1], index: i / 2}, true
		}
	}
	return place{}, false
}

// encodeYAML returns an item on one line, quoted to suit a block or a flow list.
func encodeYAML(item any) (string, error) {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	values, parent := []any{item}, list
	if entry, ok := item.(Entry); ok {
		values, parent = nil, &yaml.Node{Kind: yaml.MappingNode}
		list.Content = append(list.Content, parent)
		for _, field := range entry {
			values = append(values, field.Key, field.Value)
		}
	}
	for _, value := range values {
		node := new(yaml.Node)
		if err := node.Encode(value); err != nil {
			return "", fmt.Errorf("encoding an entry: %w", err)
		}
		parent.Content = append(parent.Content, node)
	}
	encoded, err := yaml.Marshal(list)
	if err != nil {
		return "", fmt.Errorf("encoding an entry: %w", err)
	}
	return string(encoded[len("[") : len(encoded)-len("]\n")]), nil
}
