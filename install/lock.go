package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"reconciler/config"
)

var errLocked = errors.New("another reconciler is converging; try again")

func lockPath(env config.Env) string { return filepath.Join(env.StateDir(), "install.lock") }

// lock is the right to change files. Its file is removed on release, so one that stays behind
// tells the next pass that a run was killed, and that there may be temporary files to sweep.
type lock struct{ file *os.File }

func acquire(ctx context.Context, env config.Env, timeout time.Duration) (lock, error) {
	if err := os.MkdirAll(env.StateDir(), 0o700); err != nil {
		return lock{}, fmt.Errorf("making the state folder: %w", err)
	}
	for deadline := time.Now().Add(timeout); ; {
		held, err := tryLock(lockPath(env))
		if !errors.Is(err, errLocked) || time.Now().After(deadline) || !pause(ctx, 10*time.Millisecond) {
			return held, err
		}
	}
}

func tryLock(path string) (lock, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return lock{}, err
	}
	err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if err == nil {
		// The last holder may have removed the file since it was opened.
		opened, _ := file.Stat()
		if named, _ := os.Stat(path); os.SameFile(opened, named) {
			return lock{file}, nil
		}
	}
	_ = file.Close()
	if err == nil || errors.Is(err, unix.EWOULDBLOCK) {
		err = errLocked
	}
	return lock{}, fmt.Errorf("locking %s: %w", path, err)
}

func (l lock) release() {
	_ = os.Remove(l.file.Name()) // if it stays, the next pass sweeps for nothing
	_ = l.file.Close()
}

// pause waits, and reports false if the context ended first.
func pause(ctx context.Context, period time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(period):
		return true
	}
}
