package process

import (
	"errors"
	"os"
	"syscall"

	"reconciler/reconcile/agent"
)

// Signal signals a process if it is still the one that started at that time. One that has ended is no error.
func Signal(target Info, signal syscall.Signal) error {
	// On Linux this opens a pidfd, so the pid cannot pass to another process after the check.
	handle, err := os.FindProcess(target.PID)
	if err != nil {
		return err
	}
	defer func() { _ = handle.Release() }()
	if !Runs(target) {
		return nil
	}
	err = handle.Signal(signal)
	if errors.Is(err, os.ErrProcessDone) {
		return nil
	}
	return err
}

// Runs reports whether a process is alive now, and is still the one that started at that time.
func Runs(target Info) bool {
	now, err := readInfo(target.PID)
	return err == nil && target.PID > 0 && now.PID == target.PID && now.Start == target.Start && !now.zombie
}

// InOtherNamespace reports whether a claim is about a process of this machine, in another pid namespace.
func InOtherNamespace(claim agent.Process) bool {
	return !differ(claim.Machine, here().Machine) && differ(claim.Namespace, here().Namespace)
}

// WasInSandbox reports whether a claim was made in a container or a sandbox, while we are in none.
func WasInSandbox(claim agent.Process) bool {
	return InOtherNamespace(claim) && here().Namespace == hostNamespace
}
