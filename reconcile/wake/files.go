package wake

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// nearestFolder returns the folder to watch for a path, and the path in it that leads there.
func nearestFolder(path string) (folder, entry string, info fs.FileInfo) {
	for folder, entry = path, path; ; folder, entry = filepath.Dir(folder), folder {
		if info, err := os.Stat(folder); err == nil && info.IsDir() {
			return folder, entry, info
		}
		if folder == filepath.Dir(folder) {
			return "", "", nil
		}
	}
}

// watchTimeout is how long a pass waits for its watches to be set.
const watchTimeout = 100 * time.Millisecond

// backgroundFiles keeps a path on a hung mount, where Files.Watch never returns, from stopping a loop.
type backgroundFiles struct {
	files   *Files
	running chan error // nil while no call of Watch is under way
	err     error      // of the last call that returned
}

func (b *backgroundFiles) watch(paths []string) error {
	if b.running != nil && len(b.running) == 0 {
		return b.err
	}
	running := make(chan error, 1)
	go func() { running <- b.files.Watch(paths) }()
	select {
	case b.err = <-running:
		b.running = nil
	case <-time.After(watchTimeout):
		b.running = running
	}
	return b.err
}

func (b *backgroundFiles) close() {
	go func() {
		if b.running != nil {
			<-b.running
		}
		b.files.Close()
	}()
}
