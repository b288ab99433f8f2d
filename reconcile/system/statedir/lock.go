package statedir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// ErrLocked is the cause when a lock was not released in time.
var ErrLocked = errors.New("another reconciler holds it; try again")

// Lock returns a file that holds the lock at path until it is closed. The holder may remove the file.
func Lock(ctx context.Context, path string, timeout time.Duration) (*os.File, error) {
	return lock(ctx, path, timeout, func(fd uintptr) error { return unix.Flock(int(fd), unix.LOCK_EX|unix.LOCK_NB) })
}

// LockByte is Lock for one byte of the file, so that one file serves many locks. Such a lock belongs
// to the whole process: the caller must keep its other goroutines away from the file.
func LockByte(ctx context.Context, path string, offset int64, timeout time.Duration) (*os.File, error) {
	return lock(ctx, path, timeout, func(fd uintptr) error {
		return unix.FcntlFlock(fd, unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK, Start: offset, Len: 1})
	})
}

func lock(ctx context.Context, path string, timeout time.Duration, take func(fd uintptr) error) (*os.File, error) {
	deadline := time.Now().Add(timeout)
	for pause := time.Millisecond; ; pause = min(pause+time.Millisecond, 10*time.Millisecond) {
		file, err := tryLock(path, take)
		if !errors.Is(err, ErrLocked) || time.Now().After(deadline) || ctx.Err() != nil {
			return file, err
		}
		time.Sleep(pause)
	}
}

func tryLock(path string, take func(fd uintptr) error) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("making the state folder: %w", err)
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = take(file.Fd())
	if err == nil {
		// The last holder may have removed the file since it was opened.
		opened, _ := file.Stat()
		named, _ := os.Stat(path)
		if os.SameFile(opened, named) {
			return file, nil
		}
	}
	_ = file.Close()
	if err == nil || errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		err = ErrLocked
	}
	return nil, fmt.Errorf("locking %s: %w", path, err)
}
