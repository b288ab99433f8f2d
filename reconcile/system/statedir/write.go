package statedir

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"reconciler/reconcile/system/fileio"
)

// TempSuffix ends the name of the temporary file of [WriteUnsynced].
const TempSuffix = ".tmp"

// Write replaces a file in one step, makes its folder if need be, and lets only the user read it.
func Write(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// Not renameio.WriteFile, which would keep the mode of a file that others can read.
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// WriteUnsynced is Write for a file that changes often and need not outlive a power cut. The caller
// holds the file's lock, so the temporary name can be fixed, and kills cannot pile such files up.
func WriteUnsynced(path string, data []byte) error {
	temporary := path + TempSuffix
	_ = os.Remove(temporary) // whatever is there could be a FIFO, or a link
	defer os.Remove(temporary)
	err := os.WriteFile(temporary, data, 0o600)
	full := errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT)
	if full && overwrite(path, data) == nil {
		return nil
	}
	// Renaming over a file makes ext4 write the new one to disk at once. Swapping the two does not.
	if err == nil && fileio.Exchange(temporary, path) != nil {
		err = os.Rename(temporary, path)
	}
	return err
}

// overwrite reuses the space that a file already has, which works on most full disks.
func overwrite(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil {
		err = file.Truncate(int64(len(data)))
	}
	return errors.Join(err, file.Close())
}
