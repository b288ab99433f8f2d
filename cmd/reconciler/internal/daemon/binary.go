package daemon

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Binary notices when the program at the path that we were started by has been replaced.
type Binary struct {
	path string
	seen fs.FileInfo
}

// WatchBinary notes the file that is at path now.
func WatchBinary(path string) *Binary {
	info, _ := os.Stat(path)
	return &Binary{path, info}
}

// Replaced reports whether another program is there, and runs. One that does not is told once.
func (b *Binary) Replaced(ctx context.Context) (bool, error) {
	info, _ := os.Stat(b.path)
	if info == nil || os.SameFile(info, b.seen) && info.ModTime().Equal(b.seen.ModTime()) && info.Mode() == b.seen.Mode() {
		return false, nil
	}
	b.seen = info
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := exec.CommandContext(ctx, b.path, "version").Run(); err != nil {
		return false, fmt.Errorf("%s version: %w", b.path, err)
	}
	return true, nil
}

// Become runs the new program in this process, so that the service manager sees no restart.
func (b *Binary) Become(args, env []string) error {
	return fmt.Errorf("starting %s: %w", b.path, syscall.Exec(b.path, args, env))
}
