package wake

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"golang.org/x/sys/unix"

	"reconciler/reconcile"
)

func pathsOf(snapshot reconcile.Snapshot) []string { return foldersAndFiles(snapshot) }

// Files reports when something changes at any of a set of paths. It is for one goroutine.
type Files struct {
	descriptors descriptors
	queue       int // a kqueue, which no child inherits
	started     bool
	events      sync.Map // a func() for each descriptor
}

// NewFiles returns a watch on no path yet. It calls changed from any goroutine.
func NewFiles(changed func()) *Files {
	limit := unix.Rlimit{Cur: 256} // the default on macOS
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	f := &Files{descriptors: descriptors{changed: changed, limit: descriptorLimit(limit.Cur)}}
	f.descriptors.open = f.open
	return f
}

// Watch replaces the set of paths. A folder is watched for entries that come or go, and a file for
// writes. A path that does not exist yet is watched from the nearest folder above it.
func (f *Files) Watch(paths []string) error {
	if err := f.start(); err != nil {
		return fmt.Errorf("watching files: kqueue: %w", err)
	}
	return f.descriptors.watch(paths)
}

func (f *Files) start() (err error) {
	if f.started {
		return nil
	}
	f.queue, err = unix.Kqueue()
	if err != nil {
		return err
	}
	if err := f.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD}); err != nil {
		_ = unix.Close(f.queue)
		return err
	}
	f.started = true
	go f.listen(f.queue)
	return nil
}

func (f *Files) change(event unix.Kevent_t) error {
	_, err := unix.Kevent(f.queue, []unix.Kevent_t{event}, nil, nil)
	return err
}

func (f *Files) open(path string, event func()) (stop func(), err error) {
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	f.events.Store(uint64(fd), event)
	stop = func() {
		f.events.Delete(uint64(fd))
		_ = unix.Close(fd) // which also takes it out of the queue
	}
	const changes = unix.NOTE_WRITE | unix.NOTE_EXTEND | unix.NOTE_DELETE | unix.NOTE_RENAME | unix.NOTE_REVOKE
	if err := f.change(unix.Kevent_t{Ident: uint64(fd), Filter: unix.EVFILT_VNODE, Flags: unix.EV_ADD | unix.EV_CLEAR, Fflags: changes}); err != nil {
		stop()
		return nil, &fs.PathError{Op: "kevent", Path: path, Err: err}
	}
	return stop, nil
}

// listen runs until the user event, which Close triggers.
func (f *Files) listen(queue int) {
	events := make([]unix.Kevent_t, 1)
	for {
		n, err := unix.Kevent(queue, nil, events, nil)
		switch {
		case errors.Is(err, unix.EINTR), n == 0:
		case err != nil:
			return
		case events[0].Filter == unix.EVFILT_USER:
			_ = unix.Close(queue)
			return
		default:
			if event, ok := f.events.Load(events[0].Ident); ok {
				event.(func())()
			}
		}
	}
}

// Close ends all watching.
func (f *Files) Close() {
	if f.started {
		_ = f.descriptors.watch(nil) // only adding can fail
		_ = f.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER})
		f.started = false
	}
}
