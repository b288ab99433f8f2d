package process

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// pidfds counts the descriptors that all watchers in this process hold.
var pidfds atomic.Int64

// maxPidfds leaves three quarters of the open-file limit for passes and alerts.
var maxPidfds = sync.OnceValue(func() int64 {
	limit := unix.Rlimit{Cur: 256}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // on failure the low default stands
	return int64(min(limit.Cur/4, 1024))
})

// exitWatcher hands a pidfd to the runtime's poller: it becomes readable when its process ends.
type exitWatcher struct{}

func (exitWatcher) close() {}

func (exitWatcher) watch(pid int, ended func()) (stop func(), err error) {
	if pidfds.Load() >= maxPidfds() {
		return nil, fmt.Errorf("over the limit of %d processes (a quarter of `ulimit -n`, and at most 1024)", maxPidfds())
	}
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
	pidfds.Add(1)
	return func() {
		_ = file.Close()
		pidfds.Add(-1)
	}, nil
}

func readable(fd uintptr) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}
