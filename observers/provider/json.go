package provider

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// value is valid JSON that has not been decoded. Only the values that a block names ever are, so
// the prompts and replies beside them stay bytes. An absent value, and null, are empty.
type value []byte

func (v *value) UnmarshalJSON(data []byte) error {
	if string(data) != "null" {
		*v = bytes.Clone(data)
	}
	return nil
}

type object map[string]value

func (v value) object() (object, bool) {
	var members object
	return members, json.Unmarshal(v, &members) == nil && members != nil
}

// find follows a dotted path. A key that itself holds dots matches too, as in flattened JSON.
func (o object) find(path string) (value, bool) {
	v, found := o[path]
	if first, rest, nested := strings.Cut(path, "."); nested && !found {
		inner, _ := o[first].object()
		return inner.find(rest)
	}
	return v, found
}

// text returns a string's contents, or a number or a boolean as it is written.
func (v value) text() (string, bool) {
	if len(v) == 0 || v[0] == '{' || v[0] == '[' {
		return "", false
	}
	text := string(v)
	if v[0] == '"' {
		_ = json.Unmarshal(v, &text) // it is valid
	}
	return text, true
}

// number reads a number, also one that is written as a string.
func (v value) number() (float64, bool) {
	text, _ := v.text()
	text = strings.TrimSpace(text)
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && strings.Trim(text, "0123456789.eE+-") == "" // not NaN, Inf or hex
}

// describe names a value for doctor. It shows only what is too short and plain to be prose.
func (v value) describe() string {
	const longest = 40
	switch {
	case len(v) == 0:
		return "missing"
	case v[0] == '{':
		return "an object"
	case v[0] == '[':
		return "an array"
	case len(v) > longest || bytes.Count(v, []byte(" ")) > 1:
		text, _ := v.text()
		return fmt.Sprintf("text of %d bytes", len(text))
	}
	return string(v)
}

func checkSyntax(data []byte) error {
	switch {
	case json.Valid(data):
		return nil
	case len(bytes.TrimSpace(data)) == 0:
		return errors.New("the file is empty")
	case !utf8.Valid(data):
		return errors.New("not valid JSON, and not UTF-8; save it as UTF-8")
	}
	err := json.Unmarshal(data, new(value))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("not valid JSON at line %d: %w", 1+bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n")), err)
	}
	return err
}

// maxRuns is to a single file what the limit on files is to a folder.
const maxRuns = 20_000

// listRuns returns the entries of the array or id-keyed object at a path, or of the whole document.
func listRuns(document []byte, path string) ([]run, error) {
	var list value
	_ = list.UnmarshalJSON(bytes.TrimSpace(document))
	if path != "" {
		top, isObject := list.object()
		var found bool
		list, found = top.find(path)
		if !found && (!isObject || len(top) > 0) {
			return nil, fmt.Errorf("list (%s) is missing; correct provider.list", path)
		}
	}
	if len(list) == 0 {
		return nil, nil
	}
	// Entry by entry, so that millions of tiny ones are refused before they take up memory.
	decoder := json.NewDecoder(bytes.NewReader(list))
	open, _ := decoder.Token()
	if open != json.Delim('[') && open != json.Delim('{') {
		return nil, errors.New("the list is neither an array nor an object; correct provider.list")
	}
	var runs []run
	for decoder.More() {
		if len(runs) == maxRuns {
			return nil, fmt.Errorf("the list is over the limit of %d entries", maxRuns)
		}
		var r run
		if open == json.Delim('{') {
			key, _ := decoder.Token()
			r.key, _ = key.(string)
		}
		if err := decoder.Decode(&r.json); err != nil {
			return nil, err
		}
		runs = append(runs, r)
	}
	return runs, nil
}
