package checkouts

import (
	"context"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
)

// openPaths returns what every process that we may inspect has open. Reading the links under /proc
// does not touch the files that they name.
func openPaths(context.Context) (openPathList, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	if _, err := os.Readlink("/proc/self/cwd"); err != nil {
		return nil, err
	}
	var list openPathList
	table := process.NewTable()
	self, _ := table.Get(os.Getpid())
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// Until it starts its program, a child of ours holds copies of files that we have since closed.
		if info, _ := table.Get(pid); info.Parent == os.Getpid() && info.Name == self.Name {
			continue
		}
		dir, links := "/proc/"+entry.Name()+"/", []string{"cwd", "exe"}
		fds, _ := fileio.Names(dir + "fd")
		for _, fd := range fds {
			links = append(links, "fd/"+fd)
		}
		for _, link := range links {
			if path, _ := os.Readlink(dir + link); strings.HasPrefix(path, "/") {
				list = append(list, openPath{pid, path})
			}
		}
	}
	return list, nil
}

// isMountPoint also finds a bind mount, which can have the device number of the folder above it.
func isMountPoint(path string) bool {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, 0, &stat)
	return err == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}
