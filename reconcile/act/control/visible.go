package control

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxText is the most bytes of one request or reply that are shown.
const maxText = 256 << 10

// Visible writes each character that a reader would not see, or that could move other text or drive a
// terminal, as its code point: <U+202E>. A byte that is not UTF-8 becomes <0xFF>. Newlines and tabs stay.
func Visible(text string) string { return reveal(text, isHidden) }

// visibleLine is Visible for text that must stay on one line.
func visibleLine(text string) string {
	return reveal(cut(text), func(r rune) bool { return r == '\n' || isHidden(r) })
}

// visibleProse is Visible for text that nobody approves. It keeps what emoji and some scripts are
// written with: joiners, variation selectors and special spaces.
func visibleProse(text string) string {
	return reveal(strings.ReplaceAll(text, "\r\n", "\n"), func(r rune) bool {
		return isHidden(r) && !unicode.In(r, unicode.Join_Control, unicode.Variation_Selector, unicode.Zs)
	})
}

func isHidden(r rune) bool {
	const blankBraille = '\u2800'
	if r == '\n' || r == '\t' {
		return false
	}
	return !unicode.IsPrint(r) || r == blankBraille ||
		r > unicode.MaxASCII && unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}

func reveal(text string, hidden func(rune) bool) string {
	var shown strings.Builder
	shown.Grow(len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, "<0x%02X>", text[0])
		case hidden(r):
			fmt.Fprintf(&shown, "<%U>", r)
		default:
			shown.WriteString(text[:size])
		}
		text = text[size:]
	}
	return shown.String()
}

// cut shortens text to maxText, and says so at its end.
func cut(text string) string {
	if len(text) <= maxText {
		return text
	}
	end := maxText
	for end > maxText-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return fmt.Sprintf("%s\n[cut: %d more bytes are not shown]", text[:end], len(text)-end)
}

// VisibleMessage is a prompt or a reply as it is safe to show.
func VisibleMessage(text string) string { return visibleProse(text) }
