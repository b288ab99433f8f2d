package heartbeat

import (
	"os"

	"golang.org/x/sys/unix"
)

// lockFile uses flock, which macOS keeps in one list with POSIX locks.
func lockFile(file *os.File) error { return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) }

func unlockFile(file *os.File) { _ = unix.Flock(int(file.Fd()), unix.LOCK_UN) }
