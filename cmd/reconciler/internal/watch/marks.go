package watch

import (
	"fmt"
	"strconv"

	"reconciler/cmd/reconciler/internal/table"
)

// identity is what a row is, and how it stands.
type identity struct{ key, state string }

// marks has the state that each marked row was in when it was marked, by its key. A mark whose row has changed or
// is not shown stays, and counts for nothing. If it went instead, a key meant for it would act on the selected row.
type marks map[string]string

const markWidth = len("[x] ")

func (k marks) holds(id identity) bool {
	state, marked := k[id.key]
	return marked && state == id.state
}

// cell is a row's box, which it has while any row is marked.
func (k marks) cell(id identity) table.Cell {
	_, marked := k[id.key]
	switch {
	case k.holds(id):
		return table.Cell{Text: "[x] ", Style: accent}
	case marked:
		return table.Cell{Text: "[!] ", Style: table.Alert}
	}
	return faint("[ ] ")
}

func (c *listControls) mark(id identity) {
	if c.marks == nil {
		c.marks = marks{}
	}
	c.marks[id.key] = id.state
}

// markBindings mark the row at an index, or every row.
func markBindings[T any](c *listControls, rows []T, at int, identify func(*T) identity, moveDown func()) []binding {
	if len(rows) == 0 {
		return nil
	}
	toggle := func() {
		id := identify(&rows[at])
		if c.marks.holds(id) {
			delete(c.marks, id.key)
		} else {
			c.mark(id)
		}
		moveDown()
	}
	all := func() {
		c.marks = nil
		for i := range rows {
			c.mark(identify(&rows[i]))
		}
	}
	return []binding{
		{keys: keys("v"), help: "mark, to act on several", hint: "mark", run: do(toggle)},
		{keys: keys("V"), help: "mark all that the filter shows", run: do(all)},
	}
}

// markedRows returns the rows that an action applies to, and words for how many those are and which are left out.
func markedRows[T any](k marks, rows []T, identify func(*T) identity) (marked []T, summary string) {
	if len(k) == 0 {
		return nil, ""
	}
	changed := 0
	for i := range rows {
		id := identify(&rows[i])
		_, has := k[id.key]
		if k.holds(id) {
			marked = append(marked, rows[i])
		} else if has {
			changed++
		}
	}
	hidden := len(k) - len(marked) - changed
	leftOut := joinWords(", ", when(changed > 0, fmt.Sprintf("%d changed since [!]", changed)), when(hidden > 0, fmt.Sprintf("%d not shown", hidden)))
	return marked, strconv.Itoa(len(marked)) + " marked." + when(leftOut != "", " Left out: "+leftOut+".")
}
