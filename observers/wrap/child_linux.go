package wrap

import (
	"syscall"
	"unsafe"
)

// dieWithParent leaves no orphan when the wrapper gets a KILL, which it cannot forward.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// stopSelf stops the wrapper by the signal that stopped the child, so that the
// shell reports the same, and returns once it is continued.
func stopSelf(sig syscall.Signal) {
	if sig == syscall.SIGTSTP {
		// signal.Reset does not bring back TSTP's default action.
		var byDefault, previous sigaction
		if byDefault.install(sig, &previous) {
			defer previous.install(sig, nil)
		} else {
			sig = syscall.SIGSTOP
		}
	}
	// Aimed at this thread, it takes effect before the call returns.
	_ = syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), sig)
}

// sigaction has room for the kernel's struct on any architecture. All zeros is the default action.
type sigaction [8]uint64

func (a *sigaction) install(sig syscall.Signal, previous *sigaction) bool {
	const sigsetSize = 8
	_, _, errno := syscall.RawSyscall6(syscall.SYS_RT_SIGACTION,
		uintptr(sig), uintptr(unsafe.Pointer(a)), uintptr(unsafe.Pointer(previous)), sigsetSize, 0, 0)
	return errno == 0
}
