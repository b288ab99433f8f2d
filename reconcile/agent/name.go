package agent

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// MaxName is the longest name, in characters.
const MaxName = 64

// CheckName reports why a text cannot be an agent's name.
func CheckName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return errors.New("a name cannot be blank")
	case utf8.RuneCountInString(name) > MaxName:
		return fmt.Errorf("a name has at most %d characters, and this one has %d", MaxName, utf8.RuneCountInString(name))
	case Printable(name) != name:
		return fmt.Errorf("%q has a character that cannot be printed", name)
	}
	return nil
}

// CleanName turns a name that a source gave into one that passes CheckName, or into "".
func CleanName(name string) string {
	name = strings.TrimSpace(name)
	count := 0
	for offset := range name {
		if count++; count > MaxName {
			name = strings.TrimSpace(name[:offset])
			break
		}
	}
	return Printable(name)
}
