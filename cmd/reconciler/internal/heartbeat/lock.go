package heartbeat

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"reconciler/config"
)

// ErrRunning is the error of Acquire while another daemon has the lock.
var ErrRunning = errors.New("a daemon is already running")

// Lock keeps a second daemon out of the state folder. The kernel releases it when the process ends,
// so a leftover file blocks nobody.
type Lock struct {
	Env  config.Env
	file *os.File
}

// Acquire takes the lock.
func (l *Lock) Acquire() error {
	if err := os.MkdirAll(l.Env.StateDir(), 0o700); err != nil {
		return fmt.Errorf("the state folder: %w", err)
	}
	file, err := os.OpenFile(lockPath(l.Env), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err = unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err == nil {
		l.Release()
		l.file = file
		return nil
	}
	defer file.Close()
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return fmt.Errorf("%w (pid %d); `reconciler service status` tells more", ErrRunning, holder(file).PID)
	}
	return fmt.Errorf("locking %s: %w", file.Name(), err)
}

// Lost reports whether the lock's file is gone, as when somebody has deleted the state folder.
func (l *Lock) Lost() bool {
	held, _ := l.file.Stat()
	current, _ := os.Stat(lockPath(l.Env))
	return !os.SameFile(held, current)
}

// SetFault tells other processes why the heartbeat cannot be written, in a way that needs no disk
// space: the lock covers as many bytes as the error's number. With no error it covers the whole
// file, which the kernel reports as a length of 0.
func (l *Lock) SetFault(err error) {
	_ = unix.FcntlFlock(l.file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}) // nobody else holds any of it
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		_ = unix.FcntlFlock(l.file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_UNLCK, Start: int64(errno)})
	}
}

// Release gives the lock up.
func (l *Lock) Release() {
	if l.file != nil {
		_ = l.file.Close()
	}
}
