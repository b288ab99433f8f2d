package fileio

import (
	"time"

	"golang.org/x/sys/unix"
)

// stampGrain is the coarsest step of a file system's clock.
const stampGrain = 2 * time.Second

// Stamp tells one version of a file from the next, without reading it. It is zero for no file.
// The install ledger stores it as JSON.
type Stamp struct {
	Inode uint64 `json:"inode"`
	Size  int64  `json:"size"`
	// Modified and Changed are in Unix nanoseconds. Changed moves even when a copy keeps the time of
	// modification, as npm's and Nix's do.
	Modified int64 `json:"modified"`
	Changed  int64 `json:"changed"`
}

// StampOf returns the stamp of the file that stat describes.
func StampOf(stat *unix.Stat_t) Stamp {
	return Stamp{stat.Ino, stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()}
}

// StampAt returns the stamp of the file at path, or zero if it cannot be found.
func StampAt(path string) Stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return Stamp{}
	}
	return StampOf(&stat)
}

// Reliable reports whether any change after now will show. A file that has only just changed can
// change again and keep its stamp.
func (s Stamp) Reliable(now time.Time) bool { return now.Sub(time.Unix(0, s.Changed)) > stampGrain }
