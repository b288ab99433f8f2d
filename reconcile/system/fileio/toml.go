package fileio

import (
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"
)

// maxKeyBytes bounds the total length of all keys, each with the names of its tables. The parser
// stores every key in that form.
const maxKeyBytes = 1 << 20

// DecodeTOML is toml.Decode with limits on nesting and size, since the parser has none.
func DecodeTOML(text string, into any) (toml.MetaData, error) {
	if err := checkTOML(text); err != nil {
		return toml.MetaData{}, err
	}
	return toml.Decode(text, into)
}

func checkTOML(text string) error {
	var (
		brackets, dots, values int // each dot in a key is a level of nesting too
		keyStart, keyBytes     int
		header, outerKeys      int // the lengths of the names around a key
		inValue                bool
	)
	for i := 0; i < len(text); i = max(i+1, SkipTOMLText(text, i)) {
		switch text[i] {
		case '[', '{':
			brackets++
			values++
			keyStart = i
		case ']', '}':
			brackets--
			if !inValue {
				header = i - keyStart
			}
		case '.':
			dots++
			values++
			keyBytes += header + outerKeys + i - keyStart
		case '=':
			keyBytes += header + outerKeys + i - keyStart
			if value := strings.TrimLeft(text[i+1:], " \t"); strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[") {
				outerKeys += i - keyStart
			}
			keyStart, inValue = i, true
		case ',', '\n':
			values++
			keyStart, dots = i, 0
			if brackets == 0 {
				outerKeys, inValue = 0, false
			}
		}
		cause := Counts{max(brackets, dots), values, len(text)}.Exceeded()
		if keyBytes > maxKeyBytes {
			cause = fmt.Sprintf("more than %d MiB of keys, counting the names of their tables", maxKeyBytes>>20)
		}
		if cause != "" {
			line, column := Position(text, i)
			return &LimitError{line, column, cause}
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
