package reconcile

import "slices"

// SortedList keeps the rows of many hosts in one order. Replacing a host's rows looks at few of the
// others, and moves only pointers.
type SortedList[T any] struct {
	compare     func(a, b *T) int
	byHost      map[string][]T
	rows, spare []*T
}

// NewSortedList returns an empty list with that order.
func NewSortedList[T any](compare func(a, b *T) int) *SortedList[T] {
	return &SortedList[T]{compare: compare, byHost: map[string][]T{}}
}

// Rows returns the list. It is valid until the next Replace.
func (l *SortedList[T]) Rows() []*T { return l.rows }

// Of returns one host's rows as they were given.
func (l *SortedList[T]) Of(host string) []T { return l.byHost[host] }

// Index returns the position of a row that is in the list.
func (l *SortedList[T]) Index(row *T) int {
	first, _ := slices.BinarySearchFunc(l.rows, row, l.compare)
	return first + slices.Index(l.rows[first:], row) // it can be among equals
}

// Replace gives some hosts new rows, which must not be modified afterwards.
func (l *SortedList[T]) Replace(changed map[string][]T) {
	var removed []int
	var added []*T
	for host, rows := range changed {
		old := l.byHost[host]
		for i := range old {
			removed = append(removed, l.Index(&old[i]))
		}
		for i := range rows {
			added = append(added, &rows[i])
		}
		if l.byHost[host] = rows; len(rows) == 0 {
			delete(l.byHost, host)
		}
	}
	slices.Sort(removed)
	slices.SortStableFunc(added, l.compare)

	next, from := l.spare[:0], 0
	keepUpTo := func(end int) {
		for ; len(removed) > 0 && removed[0] < end; removed = removed[1:] {
			next, from = append(next, l.rows[from:removed[0]]...), removed[0]+1
		}
		next, from = append(next, l.rows[from:end]...), end
	}
	for _, row := range added {
		before, _ := slices.BinarySearchFunc(l.rows[from:], row, l.compare)
		keepUpTo(from + before)
		next = append(next, row)
	}
	keepUpTo(len(l.rows))
	clear(l.rows) // so that it keeps no old row in memory
	l.rows, l.spare = next, l.rows
}
