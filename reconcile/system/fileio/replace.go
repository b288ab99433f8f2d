package fileio

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// Replace makes the file at path hold after, if it still holds before. Nil
// stands for no file on either side. A new file gets mode, less the umask, in
// a folder that must exist; an old one keeps its mode, owner and extended
// attributes. Symbolic links are followed and kept. Whatever goes wrong, the file is whole.
//
// Agents take no lock on their settings, so the new file is exchanged with the
// old in one step, and put back if what came out is not what was expected.
// Where the filesystem cannot exchange, the check comes just before a rename.
//
// Another program's edit can still be lost in three ways:
//
//   - It saves twice within the exchange: once just before, and again, from our text, before the first
//     is put back. After a kill at that instant, the window lasts until the next pass.
//   - It saves in place, having opened the file before the exchange. Linux tells us of such a writer,
//     except on NFS and SMB. There and on macOS, only the caller's wait for a quiet file protects it.
//   - The filesystem cannot exchange files (NFS), and it saves between the last check and the rename.
func Replace(path string, before, after []byte, mode fs.FileMode) error {
	if after == nil {
		return Remove(path, before)
	}
	target, old, err := writableTarget(path)
	if err != nil {
		return err
	}
	if err := replace(target, old, before, after, mode); err != nil {
		return fmt.Errorf("writing %s: %w", target, err)
	}
	return nil
}

func replace(target string, old fs.FileInfo, before, after []byte, mode fs.FileMode) error {
	if (old == nil) != (before == nil) {
		return ErrChanged
	}
	permissions := renameio.WithPermissions(mode)
	if old != nil {
		permissions = renameio.WithStaticPermissions(old.Mode().Perm() & 0o700)
	}
	temp, err := renameio.NewPendingFile(target+tempSuffix(before, after), renameio.WithTempDir(filepath.Dir(target)), permissions)
	if err != nil {
		return err
	}
	defer func() { _ = temp.Cleanup() }() // Sweep removes it if this fails.
	if err := writeTemp(temp.File, target, old, after); err != nil {
		return err
	}
	if err := checkContent(target, before); err != nil {
		return err
	}
	if before == nil {
		return renameIfAbsent(temp.Name(), target)
	}
	return swapIn(temp.Name(), target, before)
}

// writeTemp writes the content to temp, and copies target's owner, mode and attributes.
func writeTemp(temp *os.File, target string, old fs.FileInfo, content []byte) error {
	if old != nil {
		if err := copyOwner(temp, old); err != nil {
			return err
		}
		copyAttributes(temp, target)
		if err := temp.Chmod(old.Mode()); err != nil {
			return err
		}
	}
	if _, err := temp.Write(content); err != nil {
		return err
	}
	return temp.Sync()
}

// copyAttributes copies the extended attributes that we are permitted to. On Linux an ACL is one, and
// without it the mode would give the whole group what only its named users had.
func copyAttributes(temp *os.File, from string) {
	const bufferSize = 64 << 10
	names, value := make([]byte, bufferSize), make([]byte, bufferSize)
	size, _ := unix.Listxattr(from, names)
	for name := range strings.FieldsFuncSeq(string(names[:max(size, 0)]), func(r rune) bool { return r == 0 }) {
		if size, err := unix.Getxattr(from, name, value); err == nil {
			_ = unix.Fsetxattr(int(temp.Fd()), name, value[:size], 0)
		}
	}
}

func copyOwner(temp *os.File, old fs.FileInfo) error {
	info, err := temp.Stat()
	if err != nil {
		return err
	}
	is, _ := info.Sys().(*syscall.Stat_t)
	want, _ := old.Sys().(*syscall.Stat_t)
	if is.Uid == want.Uid && is.Gid == want.Gid {
		return nil
	}
	err = temp.Chown(int(want.Uid), int(want.Gid))
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w: it belongs to another user or group", ErrReadOnly)
	}
	return err
}

// renameIfAbsent renames temp to target unless a file has appeared there.
func renameIfAbsent(temp, target string) error {
	err := renameExclusive(temp, target)
	switch {
	case errors.Is(err, fs.ErrExist):
		return ErrChanged
	case isUnsupported(err):
		return os.Rename(temp, target)
	default:
		return err
	}
}

// swapIn exchanges temp with target, and undoes that unless target held before.
func swapIn(temp, target string, before []byte) error {
	ours, err := os.Lstat(temp)
	if err != nil {
		return err
	}
	err = Exchange(temp, target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ErrChanged
	case isUnsupported(err):
		return os.Rename(temp, target)
	case err != nil:
		return err
	}
	if err := checkContent(temp, before); err != nil {
		return errors.Join(err, swapBack(temp, target, ours))
	}
	return nil
}

// swapBack returns the file in temp to target, where ours should be. If
// something else comes out, that was written later still, and is the one to keep.
func swapBack(temp, target string, ours fs.FileInfo) error {
	if err := Exchange(temp, target); err != nil {
		return err
	}
	out, err := os.Lstat(temp)
	if err != nil || os.SameFile(out, ours) && out.ModTime().Equal(ours.ModTime()) && out.Size() == ours.Size() {
		return err
	}
	return os.Rename(temp, target)
}

func isUnsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL)
}

// Remove deletes the file at path, if it still holds before. Of a symbolic
// link it deletes the target, which undoes a Replace through a dangling link.
func Remove(path string, before []byte) error {
	target, _, err := writableTarget(path)
	if err != nil {
		return err
	}
	if err := remove(target, before); err != nil {
		return fmt.Errorf("removing %s: %w", target, err)
	}
	return nil
}

// remove moves the file aside first, so that what it checks is what it deletes.
func remove(target string, before []byte) error {
	if err := checkContent(target, before); err != nil || before == nil {
		return err
	}
	aside := filepath.Join(filepath.Dir(target), "."+filepath.Base(target)+tempSuffix(before, nil)+rand.Text())
	if err := os.Rename(target, aside); errors.Is(err, fs.ErrNotExist) {
		return ErrChanged
	} else if err != nil {
		return err
	}
	if err := checkContent(aside, before); err != nil {
		if errors.Is(renameIfAbsent(aside, target), ErrChanged) {
			return errors.Join(err, os.Remove(aside))
		}
		return err
	}
	return os.Remove(aside)
}
