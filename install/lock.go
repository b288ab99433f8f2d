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

var errLocked = errors.New("another reconciler is changing the hooks; try again")

func lockPath(env config.Env) string { return filepath.Join(env.StateDir(), "install.lock") }

func lockInstall(ctx context.Context, env config.Env, timeout time.Duration) (*os.File, error) {
	if err := os.MkdirAll(env.StateDir(), 0o700); err != nil {
		return nil, fmt.Errorf("making the state folder: %w", err)
	}
	for deadline := time.Now().Add(timeout); ; {
		file, err := tryLock(lockPath(env))
		if !errors.Is(err, errLocked) || time.Now().After(deadline) || !sleep(ctx, 10*time.Millisecond) {
			return file, err
		}
	}
}

func tryLock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if err == nil {
		// The last holder may have removed the file since it was opened.
		opened, _ := file.Stat()
		if named, _ := os.Stat(path); os.SameFile(opened, named) {
			return file, nil
		}
	}
	_ = file.Close()
	if err == nil || errors.Is(err, unix.EWOULDBLOCK) {
		err = errLocked
	}
	return nil, fmt.Errorf("locking %s: %w", path, err)
}

// sleep waits, and reports false if the context ended first.
func sleep(ctx context.Context, period time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(period):
		return true
	}
}
