package heartbeat

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"reconciler/config"
)

// ErrRunning is the error of Acquire while another daemon has the lock.
var ErrRunning = errors.New("a daemon is already running")

// Lock keeps a second daemon out of the state folder. The kernel releases it when the process ends,
// so a leftover file blocks nobody.
//
// It belongs to the open file and not to the process, so the daemon keeps it whatever else opens and
// closes that file. It also excludes the POSIX lock that earlier releases take, and they see it.
type Lock struct {
	Env config.Env

	file *os.File
	note lockNote
}

// lockNote is what the lock's file holds.
type lockNote struct {
	Version int    `json:"version"`
	PID     int    `json:"pid"`
	Fault   string `json:"fault,omitempty"`
}

// noteSize is the length that a note is padded to, so that a later one needs no more room on a full disk.
const noteSize = 256

// Acquire takes the lock.
func (l *Lock) Acquire() error {
	if err := os.MkdirAll(l.Env.StateDir(), 0o700); err != nil {
		return fmt.Errorf("the state folder: %w", err)
	}
	file, err := os.OpenFile(LockPath(l.Env), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	err = lockFile(file)
	if err == nil {
		l.Release()
		l.file = file
		l.write(lockNote{Version: 1, PID: os.Getpid()})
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
	current, _ := os.Stat(LockPath(l.Env))
	return !os.SameFile(held, current)
}

// SetFault tells other processes why the heartbeat cannot be written, or with nil that it can.
func (l *Lock) SetFault(err error) {
	note := lockNote{Version: 1, PID: os.Getpid()}
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		note.Fault = errno.Error()
	}
	if note != l.note {
		l.write(note)
	}
}

func (l *Lock) write(note lockNote) {
	data, _ := json.Marshal(note) // numbers and a string cannot fail
	if _, err := l.file.WriteAt(fmt.Appendf(nil, "%-*s\n", noteSize-1, data), 0); err == nil {
		l.note = note
	}
}

// Release gives the lock up.
func (l *Lock) Release() {
	if l.file == nil {
		return
	}
	_ = l.file.Truncate(0) // a later holder is not taken for this one before it writes its note
	unlockFile(l.file)     // closing is not enough while a child that is starting shares the file
	_ = l.file.Close()
}

// holder asks the kernel whether a file is locked. The kernel names the process only for a POSIX lock.
func holder(file *os.File) Daemon {
	query := unix.Flock_t{Type: unix.F_WRLCK}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &query) != nil || query.Type == unix.F_UNLCK {
		return Daemon{}
	}
	if query.Pid >= 0 {
		return Daemon{Running: true, PID: int(query.Pid)}
	}
	var note lockNote
	if json.NewDecoder(io.NewSectionReader(file, 0, noteSize)).Decode(&note) != nil || note.Version != 1 {
		return Daemon{Running: true}
	}
	return Daemon{Running: true, PID: note.PID, Fault: note.Fault}
}
