package process

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// exitWatcher keeps all processes in one kqueue, which no child inherits.
type exitWatcher struct {
	queue int
	open  bool
}

func (w *exitWatcher) watch(pid int, ended func()) (stop func(), err error) {
	if err := w.start(ended); err != nil {
		return nil, err
	}
	exit := unix.Kevent_t{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD | unix.EV_ONESHOT, Fflags: unix.NOTE_EXIT}
	if err := w.change(exit); errors.Is(err, unix.ESRCH) {
		ended()
	} else if err != nil {
		return nil, err
	}
	exit.Flags = unix.EV_DELETE
	return func() { _ = w.change(exit) }, nil // an event that has fired is already deleted
}

func (w *exitWatcher) start(ended func()) (err error) {
	if w.open {
		return nil
	}
	w.queue, err = unix.Kqueue()
	if err != nil {
		return os.NewSyscallError("kqueue", err)
	}
	if err := w.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD}); err != nil {
		_ = unix.Close(w.queue)
		return err
	}
	w.open = true
	go awaitExits(w.queue, ended)
	return nil
}

// awaitExits runs until the user event, which close triggers.
func awaitExits(queue int, ended func()) {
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
			ended()
		}
	}
}

func (w *exitWatcher) change(event unix.Kevent_t) error {
	_, err := unix.Kevent(w.queue, []unix.Kevent_t{event}, nil, nil)
	return os.NewSyscallError("kevent", err)
}

func (w *exitWatcher) close() {
	if w.open {
		_ = w.change(unix.Kevent_t{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER})
		w.open = false
	}
}
