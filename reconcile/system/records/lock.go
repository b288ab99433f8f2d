package records

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// lockTimeout bounds the wait for a writer that was stopped while it held a record's lock.
const lockTimeout = 3 * time.Second

// A record lock belongs to the whole process, so goroutines need a lock of their own.
var inProcess sync.Mutex

// lock takes one byte of the folder's lock file, chosen by the record's name. Writers of different
// records never wait for each other, and there is no lock file per record to clean up.
func (s Store) lock(name string) (unlock func(), err error) {
	inProcess.Lock()
	file, err := s.lockByte(int64(crc32.ChecksumIEEE([]byte(name))))
	if err != nil {
		inProcess.Unlock()
		return nil, err
	}
	return func() {
		_ = file.Close()
		inProcess.Unlock()
	}, nil
}

func (s Store) lockByte(offset int64) (*os.File, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(s.Dir, ".lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	request := unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1}
	for deadline := time.Now().Add(lockTimeout); ; time.Sleep(time.Millisecond) {
		err = unix.FcntlFlock(file.Fd(), unix.F_SETLK, &request)
		if err == nil {
			return file, nil
		}
		if busy := errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES); !busy || time.Now().After(deadline) {
			_ = file.Close()
			return nil, fmt.Errorf("locking %s: %w", file.Name(), err)
		}
	}
}
