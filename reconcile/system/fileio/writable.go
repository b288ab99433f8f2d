package fileio

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// Why a file was not replaced or removed, for errors.Is.
var (
	// ErrChanged means that someone else wrote first: read again and redo the edit.
	ErrChanged = errors.New("changed by another program during the edit")
	// ErrReadOnly means that the file or its folder is not ours to write.
	ErrReadOnly = errors.New("read-only")
	// ErrHardLinked means that the file has other names. Replacing it would
	// separate it from them, and writing in place could leave it torn.
	ErrHardLinked = errors.New("has other hard links, which an edit would cut off; use a symbolic link instead")
)

var errOpenForWriting = fmt.Errorf("%w: that program has it open for writing", ErrChanged)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// Resolve returns the file that a write to path would change: where its
// symbolic links lead, whether or not a file is there yet. The folder must exist.
func Resolve(path string) (string, error) {
	next := path
	for range maxLinks {
		// Nothing is cleaned before this: ".." after a link is the target's parent.
		dir, name := filepath.Split(next)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", fmt.Errorf("finding the folder of %s: %w", path, err)
		}
		target := filepath.Join(dir, name)
		next, err = os.Readlink(target)
		switch {
		case errors.Is(err, syscall.EINVAL), errors.Is(err, fs.ErrNotExist):
			return target, nil
		case err != nil:
			return "", err
		case !filepath.IsAbs(next):
			next = dir + string(filepath.Separator) + next
		}
	}
	return "", fmt.Errorf("%s: %w", path, syscall.ELOOP)
}

// Writable reports why Replace would refuse path, if it would. It writes nothing.
func Writable(path string) error {
	_, _, err := writableTarget(path)
	return err
}

// writableTarget resolves path. The FileInfo is nil if no file is there.
func writableTarget(path string) (string, fs.FileInfo, error) {
	target, err := Resolve(path)
	if err != nil {
		return "", nil, err
	}
	if _, err := statWritable(filepath.Dir(target)); err != nil {
		return "", nil, err
	}
	info, err := statWritable(target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return target, nil, nil
	case err != nil:
		return "", nil, err
	case !info.Mode().IsRegular():
		return "", nil, fmt.Errorf("%s: %w", target, ErrNotRegular)
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 {
		return "", nil, fmt.Errorf("%s: %w", target, ErrHardLinked)
	}
	return target, info, nil
}

// statWritable looks at the mode as well as asking the system, which lets root
// write anything: a mode with no write bit still means that the user wants no changes.
func statWritable(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	err = unix.Access(path, unix.W_OK)
	if info.Mode()&0o222 == 0 || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return nil, fmt.Errorf("%s: %w", path, ErrReadOnly)
	}
	return info, nil
}

// checkContent returns ErrChanged unless path holds content, and no program has it open for writing.
func checkContent(path string, content []byte) error {
	if isOpenForWriting(path) {
		return errOpenForWriting
	}
	held, err := Read(path, int64(len(content)))
	absent := errors.Is(err, fs.ErrNotExist)
	switch {
	case absent && content == nil:
		return nil
	case absent, errors.Is(err, ErrTooLarge), errors.Is(err, ErrNotRegular):
		return ErrChanged
	case err == nil && (content == nil || !bytes.Equal(held, content)):
		return ErrChanged
	default:
		return err
	}
}
