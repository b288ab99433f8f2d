package wrap

import "syscall"

// dieWithParent has nothing to ask for: macOS has no parent-death signal.
func dieWithParent() *syscall.SysProcAttr {
	return nil
}

// stopSelf always uses STOP, since Go cannot bring back TSTP's default action.
func stopSelf(syscall.Signal) {
	_ = syscall.Kill(syscall.Getpid(), syscall.SIGSTOP)
}
