package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"
)

// Suggest returns the end of a message about a mistyped word: a question that names the choice most
// like it, or "" if none is much like it.
func Suggest(word string, choices []string) string {
	if nearest := Nearest(word, choices); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// Nearest returns the choice that is most like a word, or "" if none is much like it.
func Nearest(word string, choices []string) string {
	if len(choices) == 0 {
		return ""
	}
	word = strings.ToLower(word[:min(len(word), 100)])
	distance := func(choice string) int { return levenshtein.ComputeDistance(word, choice) }
	nearest := slices.MinFunc(choices, func(a, b string) int { return distance(a) - distance(b) })
	if 2*distance(nearest) > max(len(word), len(nearest)) {
		return ""
	}
	return nearest
}

// explainSyntax adds the fix to a syntax error. The parser's message can quote the value, so it is
// dropped if the line may hold a password or a token.
func explainSyntax(err error, text string) error {
	syntax, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return err
	}
	lines := strings.Split(text, "\n")
	line := lines[min(max(syntax.Position.Line, 1), len(lines))-1]
	if strings.Contains(line, "://") || slices.Contains([]string{"fleet.url", "fleet.creds", "fleet.nkey", "fleet.tls_key"}, syntax.LastKey) {
		err = fmt.Errorf("line %d (last key %q): not valid TOML; set a key once, and put a URL or a path in 'single quotes'", syntax.Position.Line, syntax.LastKey)
	}
	switch {
	case !utf8.ValidString(line):
		return fmt.Errorf("%w; save the file as UTF-8", err)
	case strings.ContainsAny(line, "“”„‘’"):
		return fmt.Errorf("%w; change the curly quotes to straight ones", err)
	case strings.Contains(line, "\u00a0"):
		return fmt.Errorf("%w; change the no-break space to a plain one", err)
	case strings.HasPrefix(syntax.Message, "expected"):
		return fmt.Errorf(`%w; a setting is written key = "text", key = 10, key = true or key = ["a", "b"]`, err)
	}
	return err
}

// explainType rewords the decoder's type errors, which name Go's types and exist only as text.
func explainType(err error) error {
	if place, _, ok := strings.Cut(err.Error(), "type mismatch for "); ok {
		return errors.New(place + "must be a table: its name in [single brackets], with its keys on the lines below")
	}
	place, types, _ := strings.Cut(err.Error(), "incompatible types: ")
	_, destination, _ := strings.Cut(types, "destination has type ")
	if wanted, ok := map[string]string{
		"boolean": "true or false, without quotes",
		"integer": "a whole number, without quotes or a unit",
		"string":  `text in "quotes"`,
		"slice":   `a list, such as ["a", "b"]`,
	}[destination]; ok {
		return errors.New(place + "must be " + wanted)
	}
	return err
}
