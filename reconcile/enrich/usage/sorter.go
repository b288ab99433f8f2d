package usage

import (
	"bufio"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
)

// A row has the columns of the table of responses, its key first.
type row [11]int64

const (
	rowBytes = len(row{}) * 8
	// runLength is how many rows are sorted in memory.
	runLength = 16384
)

// A sorter puts any number of rows in the order of their keys, in bounded memory. Keys are hashes,
// and inserting in their order takes SQLite half the time, however large the table. Rows with the
// same key keep their order.
type sorter struct {
	dir   string // for the temporary file
	rows  []row
	spill *os.File // sorted runs of runLength rows
	runs  int
}

func (s *sorter) add(r row) error {
	if s.rows = append(s.rows, r); len(s.rows) < runLength {
		return nil
	}
	if s.spill == nil {
		f, err := os.CreateTemp(s.dir, ".usage-sort-")
		if err != nil {
			return err
		}
		s.spill = f
		if err := os.Remove(f.Name()); err != nil { // so that a kill leaves nothing behind
			return err
		}
	}
	out := bufio.NewWriterSize(s.spill, 64<<10)
	var encoded [rowBytes]byte
	for _, at := range s.order() {
		for i, n := range &s.rows[at] {
			binary.NativeEndian.PutUint64(encoded[i*8:], uint64(n))
		}
		_, _ = out.Write(encoded[:]) // Flush returns the error
	}
	s.rows, s.runs = s.rows[:0], s.runs+1
	return out.Flush()
}

// order returns the indexes of the rows in memory, sorted.
func (s *sorter) order() []int32 {
	order := make([]int32, len(s.rows))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int {
		if c := cmp.Compare(s.rows[a][0], s.rows[b][0]); c != 0 {
			return c
		}
		return int(a - b)
	})
	return order
}

// each merges the runs.
func (s *sorter) each(visit func(*row) error) error {
	var runs runHeap
	for i := range s.runs + 1 {
		r := &sortedRun{number: i, next: s.reader(i)}
		if err := r.next(&r.head); err == nil {
			heap.Push(&runs, r)
		} else if !errors.Is(err, io.EOF) {
			return err
		}
	}
	for len(runs) > 0 {
		first := runs[0]
		if err := visit(&first.head); err != nil {
			return err
		}
		switch err := first.next(&first.head); {
		case err == nil:
			heap.Fix(&runs, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&runs)
		default:
			return err
		}
	}
	return nil
}

// reader returns a function that reads a run's rows until io.EOF. The last run is the one in memory.
func (s *sorter) reader(run int) func(*row) error {
	if run == s.runs {
		order := s.order()
		return func(r *row) error {
			if len(order) == 0 {
				return io.EOF
			}
			*r, order = s.rows[order[0]], order[1:]
			return nil
		}
	}
	const size = int64(runLength * rowBytes)
	in := bufio.NewReaderSize(io.NewSectionReader(s.spill, int64(run)*size, size), 16<<10)
	encoded := make([]byte, rowBytes)
	return func(r *row) error {
		_, err := io.ReadFull(in, encoded)
		for i := range r {
			r[i] = int64(binary.NativeEndian.Uint64(encoded[i*8:]))
		}
		return err
	}
}

func (s *sorter) close() {
	if s.spill != nil {
		s.spill.Close()
	}
}

type sortedRun struct {
	head   row
	number int
	next   func(*row) error
}

type runHeap []*sortedRun

func (h runHeap) Len() int      { return len(h) }
func (h runHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *runHeap) Push(r any)   { *h = append(*h, r.(*sortedRun)) }

func (h runHeap) Less(i, j int) bool {
	return h[i].head[0] < h[j].head[0] || h[i].head[0] == h[j].head[0] && h[i].number < h[j].number
}

func (h *runHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
