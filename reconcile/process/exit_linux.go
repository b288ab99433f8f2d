package process

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// exitWatcher hands a pidfd to the runtime's poller: it becomes readable when its process ends.
type exitWatcher struct{}

func (exitWatcher) close() {}

func (exitWatcher) watch(pid int, ended func()) (stop func(), err error) {
	fd, err := unix.PidfdOpen(pid, 0)
	if errors.Is(err, unix.ESRCH) {
		ended()
		return func() {}, nil
	}
	if err != nil {
		return nil, os.NewSyscallError("pidfd_open", err)
	}
	// PIDFD_NONBLOCK would need Linux 5.10, where pidfd_open needs 5.3.
	if err := unix.SetNonblock(fd, true); err != nil {
		_ = unix.Close(fd)
		return nil, os.NewSyscallError("fcntl", err)
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	raw, _ := file.SyscallConn() // fails only for a nil file
	go func() {
		if raw.Read(readable) == nil {
			ended()
		}
	}()
	return func() { _ = file.Close() }, nil
}

func readable(fd uintptr) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}
