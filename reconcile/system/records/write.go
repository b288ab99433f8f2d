package records

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

const endedSuffix = ".ended"

// write does not sync: a record is about a process, and does not need to outlive a power cut.
func write(path string, record *Record) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if len(data) > fileio.Small {
		return fmt.Errorf("%s: the record would be %w", path, fileio.ErrTooLarge)
	}
	return statedir.WriteUnsynced(path, data)
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// CheckSpace returns an error if the store's disk is full, since a hook cannot report that itself.
func (s Store) CheckSpace() error {
	var disk unix.Statfs_t
	if unix.Statfs(s.Dir, &disk) != nil || disk.Blocks == 0 || disk.Bavail > 0 || os.Geteuid() == 0 && disk.Bfree > 0 {
		return nil
	}
	// The path is that of no record, so that the records that are there still count as read.
	return &fs.PathError{Op: "write", Path: s.Dir + "/*", Err: fmt.Errorf("%w, so events may be lost", unix.ENOSPC)}
}
