package worktree

import (
	"path/filepath"

	"reconciler/reconcile/system/fileio"

	"golang.org/x/sys/unix"
)

// realPath has the kernel vouch that a path holds no link, as most do not. That is two system
// calls in place of one for each component.
func realPath(path string) (string, error) {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return fileio.EvalSymlinks(path)
	}
	return filepath.Clean(path), unix.Close(fd)
}
