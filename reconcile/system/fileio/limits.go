package fileio

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// The limits on text that is parsed into a tree, which takes many times its size in memory.
const (
	// MaxDepth bounds nesting, since the parsers recurse.
	MaxDepth        = 100
	MaxParsedValues = 20_000
	MaxParsedBytes  = 1 << 20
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

// Counts measures a text that is about to be parsed.
type Counts struct{ Depth, Values, Bytes int }

// Exceeded names the limit that the counts are past, or returns "".
func (c Counts) Exceeded() string {
	switch {
	case c.Depth > MaxDepth:
		return fmt.Sprintf("nested more than %d levels deep", MaxDepth)
	case c.Values > MaxParsedValues:
		return fmt.Sprintf("more than %d values", MaxParsedValues)
	case c.Bytes > MaxParsedBytes:
		return fmt.Sprintf("more than %d MiB", MaxParsedBytes>>20)
	}
	return ""
}
