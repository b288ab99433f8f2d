package watch

import (
	"fmt"
	"slices"
	"strings"
)

// listControls is what the user has set for a list: its filter, its order and its marks.
type listControls struct {
	query string
	// sortBy is a column's title, or "" for the list's own order.
	sortBy   string
	reversed bool
	marks    marks
	// changed, which may be nil, is called after a change of the filter or the order.
	changed func()

	// These describe the latest frame.
	titles   []string
	position string
	marked   string
}

// lister is a panel with a list, whose controls the footer shows.
type lister interface {
	controls(m *model) *listControls
}

func (c *listControls) controls(*model) *listControls { return c }

func (c *listControls) rearrange() {
	if c.changed != nil {
		c.changed()
	}
}

func (c *listControls) search(query string) {
	c.query = query
	c.rearrange()
}

// sortOn sorts by a column, or reverses the order if it is sorted by that one.
func (c *listControls) sortOn(title string) {
	c.sortBy, c.reversed = title, title == c.sortBy && !c.reversed
	c.rearrange()
}

// sortByNext goes through the columns that are shown, and then back to the list's own order.
func (c *listControls) sortByNext(key string) {
	titles, step := append([]string{""}, c.titles...), 1
	if key == "<" {
		step = len(titles) - 1
	}
	c.sortBy, c.reversed = titles[(max(slices.Index(titles, c.sortBy), 0)+step)%len(titles)], false
	c.rearrange()
}

// undo clears the marks, else the filter, else the order.
func (c *listControls) undo() {
	switch {
	case len(c.marks) > 0:
		c.marks = nil
	case c.query != "":
		c.search("")
	default:
		c.sortBy = ""
		c.rearrange()
	}
}

func (c *listControls) isSet() bool { return len(c.marks) > 0 || c.query != "" || c.sortBy != "" }

func (c *listControls) notePosition(at, shown, rows int) {
	c.position = when(shown < rows, fmt.Sprintf("%d/%d", at+1, rows))
}

func (c *listControls) askToFilter(m *model) {
	m.ask(field{
		label: "/", initial: c.query, hints: []string{"enter keep", "esc clear"},
		changed: c.search, cancelled: func(string) { c.search("") },
	})
}

func (c *listControls) listBindings(m *model, hasRows bool) []binding {
	bindings := []binding{
		{keys: keys("/"), section: moveSection, help: "filter by any word shown", hint: when(hasRows, "filter"), run: do(func() { c.askToFilter(m) })},
		{keys: keys("> <"), section: moveSection, help: "sort by the next column", hint: when(hasRows, "sort"), run: withKey(c.sortByNext)},
		{
			keys: keys("-"), section: moveSection, help: "reverse the order", hint: when(c.sortBy != "", "reverse"),
			whyNot: when(c.sortBy == "", "It is sorted by no column. > picks one."), run: do(func() { c.sortOn(c.sortBy) }),
		},
	}
	if c.isSet() {
		bindings = slices.Insert(bindings, 0, binding{keys: keys("esc"), section: moveSection, help: "clear marks, filter or order", hint: "clear", run: do(c.undo)})
	}
	return bindings
}

func (c *listControls) words() []string { return strings.Fields(strings.ToLower(c.query)) }

// orderOf returns the comparison that the user chose, or nil.
func orderOf[T any](c *listControls, columns []column[T]) func(a, b *T) int {
	i := slices.IndexFunc(columns, func(column column[T]) bool { return column.title == c.sortBy })
	if i < 0 {
		return nil
	}
	return func(a, b *T) int { return columns[i].compare(a, b, c.reversed) }
}
