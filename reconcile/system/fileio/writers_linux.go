package fileio

import (
	"errors"

	"golang.org/x/sys/unix"
)

// isOpenForWriting reports whether a program is saving the file in place. The rest of what it
// writes would be lost with the file that we replace. Linux grants a read lease only if nobody is.
func isOpenForWriting(path string) bool {
	file, _, err := Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	// NFS and SMB refuse a lease with the same error whenever the server has not delegated the file.
	var volume unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &volume) != nil {
		return false
	}
	switch uint32(volume.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return false
	}
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	// Closing would not end the lease while a child that is being started shares the descriptor.
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	return errors.Is(err, unix.EAGAIN)
}
