package agent

import (
	"strings"
	"unicode"
)

// Printable makes outside text (a path, a branch, a tool's own id) safe to show on one line. What
// could drive a terminal or reorder the text around it becomes U+FFFD, as invalid UTF-8 does.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
