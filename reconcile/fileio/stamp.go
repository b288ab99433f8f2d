package fileio

import (
	"time"

	"golang.org/x/sys/unix"
)

// stampGrain is the coarsest step of a file system's clock.
const stampGrain = 2 * time.Second

// Stamp tells one version of a file from the next, without reading it.
type Stamp struct {
	inode             uint64
	size              int64
	modified, changed unix.Timespec
}

// StampOf returns the stamp of the file that stat describes.
func StampOf(stat *unix.Stat_t) Stamp { return Stamp{stat.Ino, stat.Size, stat.Mtim, stat.Ctim} }

// Settled reports whether any change after now will show. A file that has only just changed can
// change again and keep its stamp.
func (s Stamp) Settled(now time.Time) bool { return now.Sub(time.Unix(s.changed.Unix())) > stampGrain }
