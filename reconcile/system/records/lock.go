package records

import (
	"context"
	"hash/crc32"
	"path/filepath"
	"sync"
	"time"

	"reconciler/reconcile/system/statedir"
)

// lockTimeout bounds the wait for a writer that was stopped while it held a record's lock.
const lockTimeout = 3 * time.Second

// A record lock belongs to the whole process, so goroutines need a lock of their own.
var inProcess sync.Mutex

// lock takes one byte of the folder's lock file, chosen by the record's name. Writers of different
// records never wait for each other, and there is no lock file per record to clean up.
func (s Store) lock(name string) (unlock func(), err error) {
	inProcess.Lock()
	offset := int64(crc32.ChecksumIEEE([]byte(name)))
	file, err := statedir.LockByte(context.Background(), filepath.Join(s.Dir, ".lock"), offset, lockTimeout)
	if err != nil {
		inProcess.Unlock()
		return nil, err
	}
	return func() {
		_ = file.Close()
		inProcess.Unlock()
	}, nil
}
