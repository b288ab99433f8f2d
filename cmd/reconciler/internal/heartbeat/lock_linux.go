package heartbeat

import (
	"os"

	"golang.org/x/sys/unix"
)

// lockFile takes an open file description lock. On Linux, flock would not exclude a POSIX lock.
func lockFile(file *os.File) error {
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
}

func unlockFile(file *os.File) {
	_ = unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK})
}
