package fileio

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
)

const (
	// MaxDepth bounds the nesting in a settings file, since the parsers recurse.
	MaxDepth = 100
	// MaxValues bounds the number of values in a settings file.
	MaxValues = 500_000
)

// LimitError says where a file's text goes past a limit. Line and Column count from 1.
type LimitError struct {
	Line, Column int
	Cause        string
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Cause)
}

// Position returns the line and column of a byte offset, counting from 1.
func Position(text string, offset int) (line, column int) {
	before := text[:offset]
	return 1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
}

// CheckCounts returns a *LimitError at offset if depth or values is past its limit.
func CheckCounts(text string, offset, depth, values int) error {
	var cause string
	switch {
	case depth > MaxDepth:
		cause = fmt.Sprintf("nested more than %d levels deep", MaxDepth)
	case values > MaxValues:
		cause = fmt.Sprintf("more than %d values", MaxValues)
	default:
		return nil
	}
	line, column := Position(text, offset)
	return &LimitError{line, column, cause}
}

// DecodeTOML is toml.Decode with limits on nesting and size, since the parser has none.
func DecodeTOML(text string, into any) (toml.MetaData, error) {
	if err := checkTOML(text); err != nil {
		return toml.MetaData{}, err
	}
	return toml.Decode(text, into)
}

func checkTOML(text string) error {
	// Each dot in a key is a level of nesting too.
	brackets, dots, values := 0, 0, 0
	for i := 0; i < len(text); i = max(i+1, SkipTOMLText(text, i)) {
		switch text[i] {
		case '[', '{':
			brackets++
			values++
		case ']', '}':
			brackets--
		case '.':
			dots++
		case ',', '\n':
			dots = 0
			values++
		}
		if err := CheckCounts(text, i, max(brackets, dots), values); err != nil {
			return err
		}
	}
	return nil
}

// SkipTOMLText returns the end of the string or comment at offset, or offset if there is none.
func SkipTOMLText(text string, offset int) int {
	rest := text[offset:]
	quote := rest[:1]
	if quote == "#" {
		comment, _, _ := strings.Cut(rest, "\n")
		return offset + len(comment)
	}
	if quote != `"` && quote != "'" {
		return offset
	}
	closer := quote
	if strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, "'''") {
		closer = rest[:3]
	}
	for i := len(closer); i < len(rest); i++ {
		switch {
		case rest[i] == '\\' && quote == `"`:
			i++
		case !strings.HasPrefix(rest[i:], closer):
		case closer == quote:
			return offset + i + 1
		default: // a multi-line string may end in more than three quotes
			return len(text) - len(strings.TrimLeft(rest[i:], quote))
		}
	}
	return len(text)
}
