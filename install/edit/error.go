package edit

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"reconciler/reconcile/system/fileio"
)

// The kinds of refusal, for errors.Is.
var (
	// ErrSyntax means that the file does not parse.
	ErrSyntax = errors.New("invalid syntax")
	// ErrNotStrict means a comment or trailing comma in JSON that allows none.
	ErrNotStrict = errors.New("not strict JSON")
	// ErrShape means that the file parses, but cannot be edited safely.
	ErrShape = errors.New("unsupported shape")
	// ErrLimit means that the file is too large or nested too deeply.
	ErrLimit = errors.New("past a limit")
)

// Error says why an editor refused a file. It does not include the file's name.
type Error struct {
	// Line and Column count from 1, and are 0 where they are not known.
	Line, Column int
	// Cause is one printable line.
	Cause string
	// Kind is ErrSyntax, ErrNotStrict, ErrShape or ErrLimit.
	Kind error
}

func (e *Error) Error() string {
	switch {
	case e.Line == 0:
		return e.Cause
	case e.Column == 0:
		return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
	default:
		return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Cause)
	}
}

func (e *Error) Unwrap() error { return e.Kind }

// quotation matches where a parser's message repeats more than one character of the file.
var quotation = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:\\.|[^"\\]){2,}"|'(?:\\.|[^'\\]){2,}'|` + "`.*`" + `|(literal: ).*|^\S+( is out of range)`)
})

// newError builds an Error. Parsers quote the file in their messages, and it may hold a key.
func newError(kind error, line, column int, cause string) error {
	if errors.Is(kind, ErrSyntax) {
		cause = quotation().ReplaceAllString(cause, "$1…$2")
	}
	printable := strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return utf8.RuneError
	}, fmt.Sprintf("%.200s", cause))
	return &Error{Line: line, Column: column, Cause: printable, Kind: kind}
}

// errorAt is newError for a byte offset in body.
func errorAt(kind error, body string, offset int, cause string) error {
	line, column := fileio.Position(body, offset)
	return newError(kind, line, column, cause)
}

// unverifiedError is for an edit that failed the comparison after the splice.
func unverifiedError(line int) error {
	return newError(ErrShape, line, 0, "laid out in a way that cannot be edited without changing other settings")
}
