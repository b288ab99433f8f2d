package edit

import (
	"errors"
	"strings"

	"github.com/BurntSushi/toml"
)

// tomlFile is a parsed file. The parser tells no positions, so the statements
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
	if file.statements, err = scanTOML(content.body); err != nil {
		return nil, err
	}
	if _, err := toml.Decode(file.body, &file.data); err != nil {
		if parseErr, ok := errors.AsType[toml.ParseError](err); ok {
			return nil, refuse(ErrSyntax, parseErr.Position.Line, parseErr.Position.Col, parseErr.Message)
		}
		return nil, refuse(ErrSyntax, 0, 0, err.Error())
	}
	return file, nil
}

func scanTOML(body string) (statements []statement, err error) {
	if err := checkLimits(body, skipTOMLText); err != nil {
		return nil, err
	}
	for offset := 0; offset < len(body); {
		next, dots := scanStatement(body, offset)
		if err := checkCounts(body, offset, dots, len(statements)); err != nil {
			return nil, err
		}
		statements, offset = append(statements, next), next.end
	}
	return statements, nil
}

// DecodeTOML is toml.Decode within the editors' limits, since the parser has none of its own.
func DecodeTOML(text string, into any) (toml.MetaData, error) {
	if _, err := scanTOML(text); err != nil {
		return toml.MetaData{}, err
	}
	return toml.Decode(text, into)
}

// scanStatement also counts the dots in the longest key, each a level of nesting.
func scanStatement(body string, start int) (s statement, mostDots int) {
	s = statement{start: start, end: len(body)}
	depth, dots := 0, 0
	for i := start; i < s.end; i = max(i+1, skipTOMLText(body, i)) {
		switch body[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case '.':
			dots++
			mostDots = max(mostDots, dots)
		case ',':
			dots = 0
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
	return s, mostDots
}

// skipTOMLText returns the end of the string or comment at offset, if any.
func skipTOMLText(body string, offset int) int {
	switch rest := body[offset:]; {
	case rest[0] == '#':
		return offset + len(strings.TrimSuffix(body[offset:lineEnd(body, offset)], "\n"))
	case strings.HasPrefix(rest, `"""`):
		return pastRun(body, pastEscaped(body, offset+3, `"""`), `"`)
	case strings.HasPrefix(rest, "'''"):
		return pastRun(body, past(body, offset+3, "'''"), "'")
	case rest[0] == '"':
		return pastEscaped(body, offset+1, `"`)
	case rest[0] == '\'':
		return past(body, offset+1, "'")
	default:
		return offset
	}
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
