// Package fileio is the file handling that other packages share: bounded reads, a cache of parsed
// files, atomic replacement, and paths. It reads regular files only, up to a limit, so a FIFO, a device or a huge file
// costs one quick error and never a hang.
//
// Every error from a read is an *fs.PathError, and so names the file.
package fileio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// Small is the limit for a config file or a file about one agent.
	Small = 1 << 20
	// Large is the limit for a settings file or a file about many agents.
	Large = 16 << 20

	maxNames = 20_000
)

var (
	// ErrNotRegular is the cause when a path is a folder, FIFO, socket or device.
	ErrNotRegular = errors.New("not a regular file")
	// ErrTooLarge is the cause when a file or folder is past its limit.
	ErrTooLarge = errors.New("over the limit")
)

// Read returns the contents of a regular file of at most limit bytes.
// Links are followed.
func Read(path string, limit int64) ([]byte, error) {
	data, _, err := ReadInfo(path, limit)
	return data, err
}

// ReadOptional is Read, except that it returns nil and no error if there is no file.
func ReadOptional(path string, limit int64) ([]byte, error) {
	data, err := Read(path, limit)
	if Missing(err) {
		return nil, nil
	}
	return data, err
}

// ReadInfo is Read, and also returns when the file was last modified.
func ReadInfo(path string, limit int64) (data []byte, modified time.Time, err error) {
	var stat unix.Stat_t
	data, err = read(path, limit, &stat)
	if err != nil {
		return nil, time.Time{}, err
	}
	return data, time.Unix(stat.Mtim.Unix()), nil
}

// read does without os.Open, which would offer each of a pass's thousand files to the poller.
func read(path string, limit int64, stat *unix.Stat_t) ([]byte, error) {
	fd, err := openRegular(path, stat)
	if err != nil {
		return nil, err
	}
	defer closeUnwritten(fd)
	data, err := readAll(fd, stat.Size, limit)
	if err != nil {
		return nil, readError(path, err)
	}
	return data, nil
}

// Open opens a regular file of any size, for a caller that reads part of it.
func Open(path string) (*os.File, fs.FileInfo, error) {
	var stat unix.Stat_t
	fd, err := openRegular(path, &stat)
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fd), path)
	info, err := file.Stat()
	if err != nil {
		_ = file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// Names returns the sorted names in a folder, or nil if it does not exist.
// It refuses a folder of more than 20,000 entries without reading the rest.
func Names(dir string) ([]string, error) {
	fd, err := open(dir, unix.O_DIRECTORY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, readError(dir, err)
	}
	folder := os.NewFile(uintptr(fd), dir)
	defer func() { _ = folder.Close() }()
	names, err := folder.Readdirnames(maxNames + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(names) > maxNames {
		return nil, readError(dir, fmt.Errorf("%w of %d entries", ErrTooLarge, maxNames))
	}
	slices.Sort(names)
	return names, nil
}

// TrimBOM removes the byte order mark that some editors put before UTF-8.
func TrimBOM(data []byte) []byte {
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

// open neither waits for a FIFO's writer nor adopts a terminal.
func open(path string, flags int) (int, error) {
	for {
		fd, err := unix.Open(path, flags|unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if !errors.Is(err, unix.EINTR) {
			return fd, err
		}
	}
}

// openRegular checks the descriptor, since a path can be replaced after a check.
func openRegular(path string, stat *unix.Stat_t) (int, error) {
	fd, err := open(path, 0)
	if errors.Is(err, unix.ENXIO) || errors.Is(err, unix.EOPNOTSUPP) { // A socket, on Linux and on macOS.
		err = ErrNotRegular
	}
	if err != nil {
		return -1, readError(path, err)
	}
	err = unix.Fstat(fd, stat)
	if err == nil {
		err = checkRegular(stat)
	}
	if err != nil {
		closeUnwritten(fd)
		return -1, readError(path, err)
	}
	return fd, nil
}

func checkRegular(stat *unix.Stat_t) error {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return nil
	case unix.S_IFDIR:
		return fmt.Errorf("a folder, %w", ErrNotRegular)
	case unix.S_IFIFO:
		return fmt.Errorf("a FIFO, %w", ErrNotRegular)
	default:
		return fmt.Errorf("a device, %w", ErrNotRegular)
	}
}

// readAll takes size as a hint: a file can grow, and those in /proc claim to be empty.
func readAll(fd int, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, tooLarge(limit)
	}
	data := make([]byte, 0, max(size+1, 64))
	for {
		n, err := unix.Read(fd, data[len(data):cap(data)])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return nil, err
		}
		data = data[:len(data)+n]
		if int64(len(data)) > limit {
			return nil, tooLarge(limit)
		}
		// There was room for more than size, so stopping at it means the end.
		if n == 0 || int64(len(data)) == size {
			return data, nil
		}
		data = slices.Grow(data, 1)
	}
}

func tooLarge(limit int64) error {
	switch {
	case limit >= 1<<20 && limit%(1<<20) == 0:
		return fmt.Errorf("%w of %d MiB", ErrTooLarge, limit>>20)
	case limit >= 1<<10 && limit%(1<<10) == 0:
		return fmt.Errorf("%w of %d KiB", ErrTooLarge, limit>>10)
	default:
		return fmt.Errorf("%w of %d bytes", ErrTooLarge, limit)
	}
}

func readError(path string, cause error) error {
	return &fs.PathError{Op: "read", Path: path, Err: cause}
}

// closeUnwritten closes a descriptor that was only read, where a failure loses nothing.
func closeUnwritten(fd int) {
	_ = unix.Close(fd)
}
