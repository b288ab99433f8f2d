package process

import (
	"errors"
	"fmt"
	"sync/atomic"
	"syscall"
)

// failure holds an error that kept a table from reading a process that may well exist.
type failure struct{ err atomic.Pointer[error] }

// Err says that some processes could not be read, for lack of file descriptors or memory, or in a
// sandbox. Their absence from the table then proves nothing.
func (t *Table) Err() error {
	if err := t.failure.err.Load(); err != nil {
		return *err
	}
	return nil
}

// note records an error and returns true, unless the error only means that the process has ended
// or belongs to someone else.
func (f *failure) note(err error) bool {
	if !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENFILE) && !errors.Is(err, syscall.ENOMEM) && !errors.Is(err, ErrHidden) {
		return false
	}
	f.err.Store(new(fmt.Errorf("reading the process table: %w", err)))
	return true
}

// checked returns a function that reads one fact, and notes its error.
func checked[T any](f *failure, read func(pid int) (T, error)) func(pid int) T {
	return func(pid int) T {
		value, err := read(pid)
		f.note(err)
		return value
	}
}
