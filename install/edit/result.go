package edit

import (
	"cmp"
	"maps"
)

// Result is the outcome of an edit.
type Result struct {
	// Content is what the file should hold; nil if there should be no file.
	Content []byte
	// Memo is to be stored, and passed to the next edit of the same file.
	Memo Memo
	// Shifted names the events in which someone else's handler had to change
	// position in spite of JSONHooks.KeepPositions.
	Shifted []string
}

// Memo records what a file was like before our entries went in. It is stored
// as JSON, and holds none of the user's data. The zero value is always safe.
type Memo struct {
	// Created says that there was no file.
	Created bool `json:"created,omitempty"`
	// Padding was appended to make room: a line ending, or a root object.
	Padding string `json:"padding,omitempty"`
	// Empty maps each container that was there, but empty, to how that was
	// spelled. Any other container goes when our entries leave it empty.
	Empty map[string]string `json:"empty,omitempty"`
}

// IsZero reports whether there is nothing to store.
func (m Memo) IsZero() bool {
	return !m.Created && m.Padding == "" && len(m.Empty) == 0
}

// With merges two memos of one file.
func (m Memo) With(other Memo) Memo {
	both := Memo{Created: m.Created || other.Created, Padding: cmp.Or(m.Padding, other.Padding), Empty: maps.Clone(other.Empty)}
	for container, spelling := range m.Empty {
		both.recordEmpty(container, spelling)
	}
	return both
}

// forEdit returns the memo that an edit of src starts from. Once our
// entries are gone, an older memo describes some other file.
func (m Memo) forEdit(src []byte, installed bool) Memo {
	if !installed {
		return Memo{Created: src == nil}
	}
	m.Empty = maps.Clone(m.Empty)
	return m
}

func (m *Memo) recordEmpty(container, spelling string) {
	if m.Empty == nil {
		m.Empty = map[string]string{}
	}
	m.Empty[container] = spelling
}

// unchanged is the result for a file that is converged already.
func (m Memo) unchanged(src []byte, installed bool) Result {
	if !installed {
		return Result{Content: src}
	}
	return Result{Content: src, Memo: m}
}

// result builds the Result of an edit; installed says whether entries of ours remain.
func (m Memo) result(file text, body string, installed bool) Result {
	content := append([]byte{}, file.bom+body...)
	switch {
	case installed:
		return Result{Content: content, Memo: m}
	case m.Created && len(content) == 0:
		return Result{}
	default:
		return Result{Content: content}
	}
}
