package terminal

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"reconciler/reconcile/agent"
)

// sanitise removes every escape sequence from a screen, but for SGR if colour is set, and the blank
// space at the ends of its lines and below them.
func sanitise(screen string, colour bool) string {
	var lines []string
	var style string // the SGR sequences since the last reset
	filled := 0
	for line := range strings.SplitSeq(screen, "\n") {
		var text strings.Builder
		text.WriteString(style)
		end := 0 // of the last visible character
		for line = strings.ToValidUTF8(line, " "); line != ""; {
			piece, _, n, _ := ansi.DecodeSequence(line, ansi.NormalState, nil)
			line = line[max(n, 1):]
			first, _ := utf8.DecodeRuneInString(piece)
			switch {
			case colour && isSGR(piece):
				text.WriteString(piece)
				style += piece
				if piece == "\x1b[m" || piece == "\x1b[0m" {
					style = ""
				}
			case piece == " " || piece == "\t":
				text.WriteByte(' ')
			case piece != "" && !unicode.IsControl(first):
				text.WriteString(agent.Printable(piece))
				end = text.Len()
			}
		}
		shown := text.String()[:end]
		if strings.Contains(shown, "\x1b") {
			shown += "\x1b[m"
		}
		lines = append(lines, shown)
		if end > 0 {
			filled = len(lines)
		}
	}
	return strings.Join(lines[:filled], "\n")
}

func isSGR(sequence string) bool {
	parameters, ok := strings.CutPrefix(sequence, "\x1b[")
	return ok && strings.TrimLeft(parameters, "0123456789;:") == "m"
}
