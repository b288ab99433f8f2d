package edit

import (
	"errors"
	"strings"

	"reconciler/reconcile/system/fileio"

	"github.com/BurntSushi/toml"
)

// tomlFile is a parsed file. The parser reports no positions, so the statements
// come from a scan of our own.
type tomlFile struct {
	text
	data       map[string]any
	statements []statement
}

// statement is a header, a key with its value, a comment or a blank line. It
// takes whole lines.
type statement struct {
	start, end int
	// source is its text without the whitespace around it.
	source string
	// equals is the offset of the sign after a key; 0 for other statements.
	equals int
}

func (s statement) isKey() bool     { return s.equals > 0 }
func (s statement) isHeader() bool  { return strings.HasPrefix(s.source, "[") }
func (s statement) isComment() bool { return strings.HasPrefix(s.source, "#") }

func parseTOML(src []byte) (*tomlFile, error) {
	content, err := newText(src)
	if err != nil {
		return nil, err
	}
	file := &tomlFile{text: content, data: map[string]any{}}
	if _, err := fileio.DecodeTOML(file.body, &file.data); err != nil {
		if parseErr, ok := errors.AsType[toml.ParseError](err); ok {
			return nil, newError(ErrSyntax, parseErr.Position.Line, parseErr.Position.Col, parseErr.Message)
		}
		if limit, ok := errors.AsType[*fileio.LimitError](err); ok {
			return nil, newError(ErrLimit, limit.Line, limit.Column, limit.Cause)
		}
		return nil, newError(ErrSyntax, 0, 0, err.Error())
	}
	for offset := 0; offset < len(file.body); {
		next := scanStatement(file.body, offset)
		file.statements = append(file.statements, next)
		offset = next.end
	}
	return file, nil
}

func scanStatement(body string, start int) statement {
	s := statement{start: start, end: len(body)}
	depth := 0
	for i := start; i < s.end; i = max(i+1, fileio.SkipTOMLText(body, i)) {
		switch body[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '=':
			if s.equals == 0 {
				s.equals = i
			}
		case '\n':
			if depth <= 0 {
				s.end = i + 1
			}
		}
	}
	s.source = strings.Trim(body[start:s.end], whitespace)
	return s
}

// topLevel returns the statements before the first table.
func (f *tomlFile) topLevel() []statement {
	for i, s := range f.statements {
		if s.isHeader() {
			return f.statements[:i]
		}
	}
	return f.statements
}

// definition finds the statement that defines a top-level key, however it is quoted.
func (f *tomlFile) definition(key string) (statement, bool) {
	for _, s := range f.topLevel() {
		if _, defined := decodeFragment(s.source)[key]; defined {
			return s, true
		}
	}
	return statement{}, false
}

// decodeFragment decodes whole statements from a file that is known to parse.
func decodeFragment(source string) map[string]any {
	var data map[string]any
	if _, err := toml.Decode(source, &data); err != nil {
		return nil
	}
	return data
}

// encodeTOML returns the line that sets key to value.
func encodeTOML(key string, value any, eol string) (string, error) {
	line, err := toml.Marshal(map[string]any{key: value})
	return strings.ReplaceAll(string(line), "\n", eol), err
}
