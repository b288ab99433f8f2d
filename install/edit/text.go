package edit

import (
	"strings"
)

const whitespace = " \t\r\n"

// text is a file's content, with its byte order mark set aside.
type text struct {
	bom, body string
	// eol is the ending of the first line, which new lines copy.
	eol string
}

func newText(src []byte) (text, error) {
	const bom = "\ufeff"
	file := text{body: string(src), eol: "\n"}
	if strings.HasPrefix(file.body, "\xff\xfe") || strings.HasPrefix(file.body, "\xfe\xff") {
		return text{}, newError(ErrSyntax, 1, 1, "saved as UTF-16; save it as UTF-8")
	}
	if body, ok := strings.CutPrefix(file.body, bom); ok {
		file.bom, file.body = bom, body
	}
	if strings.HasSuffix(file.body[:lineEnd(file.body, 0)], "\r\n") {
		file.eol = "\r\n"
	}
	return file, nil
}

// missingEOL returns what must be appended before a new line can start.
func (t text) missingEOL() string {
	if t.body == "" || strings.HasSuffix(t.body, "\n") {
		return ""
	}
	return t.eol
}

// lineStart returns the offset of the line that holds offset.
func lineStart(body string, offset int) int {
	return strings.LastIndexByte(body[:offset], '\n') + 1
}

// lineEnd returns the offset just past the line that holds offset.
func lineEnd(body string, offset int) int {
	return skipPast(body, offset, "\n")
}

// skipPast returns the offset just past the next closer, or the end of body.
func skipPast(body string, offset int, closer string) int {
	if i := strings.Index(body[offset:], closer); i >= 0 {
		return offset + i + len(closer)
	}
	return len(body)
}

// skipPastEscaped is skipPast for a string in which a backslash escapes what follows.
func skipPastEscaped(body string, offset int, closer string) int {
	for i := offset; i < len(body); i++ {
		if body[i] == '\\' {
			i++
		} else if strings.HasPrefix(body[i:], closer) {
			return i + len(closer)
		}
	}
	return len(body)
}

func isBlank(s string) bool { return strings.Trim(s, whitespace) == "" }

// skipRun returns the offset of the next byte that is not in set.
func skipRun(body string, offset int, set string) int {
	return len(body) - len(strings.TrimLeft(body[offset:], set))
}

// insertLines returns the body with whole lines put in at the start of a line
// or at the end. A file that lacks its last line ending still lacks it.
func (t text) insertLines(offset int, lines string) string {
	if offset == len(t.body) && t.missingEOL() != "" {
		return t.body + t.eol + strings.TrimSuffix(lines, t.eol)
	}
	return t.body[:offset] + lines + t.body[offset:]
}

// deleteLines undoes insertLines.
func (t text) deleteLines(start, end int) string {
	if end == len(t.body) && t.missingEOL() != "" {
		return trimEOL(t.body[:start])
	}
	return t.body[:start] + t.body[end:]
}

func trimEOL(s string) string {
	if line, ok := strings.CutSuffix(s, "\n"); ok {
		return strings.TrimSuffix(line, "\r")
	}
	return s
}
