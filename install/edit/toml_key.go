package edit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// SetTOMLBool returns src with a top-level key set to value.
func SetTOMLBool(src []byte, key string, value bool) ([]byte, error) {
	file, err := parseTOML(src)
	if err != nil {
		return nil, err
	}
	body, err := file.withBool(key, value)
	if err != nil {
		return nil, err
	}
	content := []byte(file.bom + body)
	file.data[key] = value
	if edited, err := parseTOML(content); err != nil || !sameData(file.data, edited.data) {
		return nil, unverifiedError(0)
	}
	return content, nil
}

func (f *tomlFile) withBool(key string, value bool) (string, error) {
	old, present := f.data[key]
	if !present {
		return f.withNewKey(key, value)
	}
	s, found := f.definition(key)
	was, isBool := old.(bool)
	if !found || !isBool {
		return "", errorAt(ErrShape, f.body, s.start, fmt.Sprintf("%q is neither true nor false", key))
	}
	before, after := f.body[:s.equals], f.body[s.equals:]
	return before + strings.Replace(after, strconv.FormatBool(was), strconv.FormatBool(value), 1), nil
}

// withNewKey puts a key after the last top-level one. With none, it goes above
// the first table and the comments that are attached to that.
func (f *tomlFile) withNewKey(key string, value bool) (string, error) {
	line, err := encodeTOML(key, value, f.eol)
	if err != nil {
		return "", err
	}
	top := f.topLevel()
	for _, s := range slices.Backward(top) {
		if s.isKey() {
			return f.insertLines(s.end, line), nil
		}
	}
	i := len(top)
	if i == len(f.statements) {
		return f.insertLines(len(f.body), line), nil
	}
	for i > 0 && top[i-1].isComment() {
		i--
	}
	return f.insertLines(f.statements[i].start, line+f.eol), nil
}
