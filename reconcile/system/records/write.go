package records

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"reconciler/reconcile/system/fileio"
)

const (
	temporarySuffix = ".tmp"
	endedSuffix     = ".ended"
)

// write does not sync: a record is about a process, and does not need to outlive a power cut. The
// lock is held, so the temporary name can be fixed, and kills cannot pile such files up.
func write(path string, record *Record) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if len(data) > fileio.Small {
		return fmt.Errorf("%s: the record would be %w", path, fileio.ErrTooLarge)
	}
	temporary := path + temporarySuffix
	_ = os.Remove(temporary) // whatever is there could be a FIFO, or a link
	defer os.Remove(temporary)
	// Renaming over a file makes ext4 write the new one to disk at once. Swapping the two does not.
	err = os.WriteFile(temporary, data, 0o600)
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		if overwrite(path, data) == nil {
			return nil
		}
	}
	if err == nil && fileio.Exchange(temporary, path) != nil {
		err = os.Rename(temporary, path)
	}
	return err
}

// overwrite reuses the space that a record already has, which works on most full disks.
func overwrite(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Truncate(int64(len(data)))
	}
	return errors.Join(err, file.Close())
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
