package fileio

import "golang.org/x/sys/unix"

// Exchange swaps two files in one step. Not every filesystem can.
func Exchange(a, b string) error {
	return unix.RenamexNp(a, b, unix.RENAME_SWAP)
}
