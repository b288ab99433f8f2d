package fileio

import "golang.org/x/sys/unix"

// Exchange swaps two files in one step. Not every filesystem can.
func Exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}
