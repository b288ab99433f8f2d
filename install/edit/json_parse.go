package edit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"reconciler/reconcile/system/fileio"

	"github.com/tailscale/hujson"
)

// maxJSONValues bounds a whole file. The lower limits of package fileio apply to its outline.
const maxJSONValues = 500_000

// jsonFile is a parsed settings file whose root is an object. Its body and tree are the outline's.
type jsonFile struct {
	text
	outline outline
	tree    hujson.Value
	root    *hujson.Object
	// padding is the root object that was appended to a file that had none.
	padding string
}

func parseJSON(src []byte, comments bool) (*jsonFile, error) {
	return parseJSONMember(src, comments, hooksKey)
}

// parseJSONMember parses a file for an edit of one top-level member.
func parseJSONMember(src []byte, comments bool, key string) (*jsonFile, error) {
	content, err := newText(src)
	if err != nil {
		return nil, err
	}
	if _, err := countJSON(content.body); err != nil {
		return nil, err
	}
	file := &jsonFile{text: content, outline: outline{original: content.body}}
	// An invalid file goes to hujson whole if it is small enough, since hujson names the cause.
	invalid := validateJSON(content.body)
	if invalid == nil {
		file.outline = hideMembers(content.body, key)
		file.body = file.outline.String()
	}
	values, _ := countJSON(file.body)
	if cause := (fileio.Counts{Values: values, Bytes: len(file.body)}).Exceeded(); cause != "" {
		return nil, cmp.Or(invalid, newError(ErrLimit, 0, 0, fmt.Sprintf("%s in and around %q", cause, key)))
	}
	if nextJSONToken(file.body, 0) == len(file.body) {
		file.padding = file.missingEOL() + "{}" + file.eol
	}
	// hujson wants a line ending after a last comment; pack takes it off again.
	file.tree, err = hujson.Parse([]byte(file.body + file.padding + "\n"))
	if err != nil {
		return nil, jsonSyntaxError(file.body, err)
	}
	var ok bool
	file.root, ok = file.tree.Value.(*hujson.Object)
	if !ok {
		return nil, file.shapeError(&file.tree, "the top level is not an object")
	}
	if !comments {
		if err := checkStrict(content.body); err != nil {
			return nil, err
		}
	}
	return file, file.checkUnambiguous(key)
}

func (f *jsonFile) pack() string {
	return strings.TrimSuffix(f.tree.String(), "\n")
}

func (f *jsonFile) shapeError(v *hujson.Value, cause string) error {
	return errorAt(ErrShape, f.outline.original, f.outline.originalOffset(v.StartOffset), cause)
}

// checkUnambiguous refuses a repeated key on the way to our entries, because
// parsers disagree about which of the two counts.
func (f *jsonFile) checkUnambiguous(edited string) error {
	if err := f.checkKeys(f.root, func(key string) bool { return key == edited }); err != nil {
		return err
	}
	value := member(f.root, edited)
	if value == nil {
		return nil
	}
	for v := range value.All() {
		if err := f.checkKeys(asObject(v), func(string) bool { return true }); err != nil {
			return err
		}
	}
	return nil
}

func (f *jsonFile) checkKeys(object *hujson.Object, matters func(key string) bool) error {
	seen := map[string]bool{}
	for _, m := range object.Members {
		key := asLiteral(&m.Name).String()
		if seen[key] && matters(key) {
			return f.shapeError(&m.Name, fmt.Sprintf("duplicate key %q", key))
		}
		seen[key] = true
	}
	return nil
}

// countJSON returns the number of values in body, or an error if it is past a limit.
func countJSON(body string) (values int, err error) {
	depth := 0
	for i := 0; i < len(body); i = max(i+1, skipJSONText(body, i)) {
		switch body[i] {
		case '[', '{':
			depth++
			values++
		case ']', '}':
			depth--
		case ',':
			values++
		}
		if depth > fileio.MaxDepth {
			return 0, errorAt(ErrLimit, body, i, tooDeep)
		}
		if values > maxJSONValues {
			return 0, errorAt(ErrLimit, body, i, fmt.Sprintf("more than %d values", maxJSONValues))
		}
	}
	return values, nil
}

// checkStrict finds the first comment or trailing comma in a body that parses.
func checkStrict(body string) error {
	for i := 0; i < len(body); i = max(i+1, skipJSONText(body, i)) {
		switch body[i] {
		case '/':
			return errorAt(ErrNotStrict, body, i, "comment")
		case ',':
			if closesContainer(body, i+1) {
				return errorAt(ErrNotStrict, body, i, "trailing comma")
			}
		}
	}
	return nil
}

// jsonSyntaxError recovers the position, which hujson gives only as text.
func jsonSyntaxError(body string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errorAt(ErrSyntax, body, len(strings.TrimRight(body, whitespace)), "unexpected end of file")
	}
	var line, column int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); scanErr != nil {
		return newError(ErrSyntax, 0, 0, err.Error())
	}
	// After a colon hujson quotes the bad value, which may be a secret.
	cause, _, _ := strings.Cut(errors.Unwrap(err).Error(), ": ")
	offset := 0
	for range line - 1 {
		offset = lineEnd(body, offset)
	}
	return errorAt(ErrSyntax, body, min(offset+column-1, len(body)), cause)
}

// skipJSONText returns the end of the string or comment at offset, if any.
func skipJSONText(body string, offset int) int {
	rest := body[offset:]
	switch {
	case rest[0] == '"':
		return skipPastEscaped(body, offset+1, `"`)
	case strings.HasPrefix(rest, "//"):
		return lineEnd(body, offset)
	case strings.HasPrefix(rest, "/*"):
		return skipPast(body, offset+2, "*/")
	default:
		return offset
	}
}

// nextJSONToken skips whitespace and comments.
func nextJSONToken(body string, offset int) int {
	for {
		offset = skipRun(body, offset, whitespace)
		if !strings.HasPrefix(body[offset:], "//") && !strings.HasPrefix(body[offset:], "/*") {
			return offset
		}
		offset = skipJSONText(body, offset)
	}
}

// member returns the value of a key, or nil.
func member(object *hujson.Object, key string) *hujson.Value {
	if i := memberIndex(object, key); i >= 0 {
		return &object.Members[i].Value
	}
	return nil
}

func memberIndex(object *hujson.Object, key string) int {
	return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return asLiteral(&m.Name).String() == key })
}

// asObject, asArray and asLiteral read a value that is absent, or of another
// kind, as an empty one.
func asObject(v *hujson.Value) *hujson.Object {
	if v != nil {
		if object, ok := v.Value.(*hujson.Object); ok {
			return object
		}
	}
	return &hujson.Object{}
}

func asArray(v *hujson.Value) *hujson.Array {
	if v != nil {
		if array, ok := v.Value.(*hujson.Array); ok {
			return array
		}
	}
	return &hujson.Array{}
}

func asLiteral(v *hujson.Value) hujson.Literal {
	if v == nil {
		return nil
	}
	literal, _ := v.Value.(hujson.Literal)
	return literal
}
