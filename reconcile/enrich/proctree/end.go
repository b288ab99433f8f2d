package proctree

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

const (
	// exitTime is how long a process has to exit by itself, once it has been asked to.
	exitTime = 5 * time.Second
	killTime = 2 * time.Second
)

// End ends processes: first the agents' own, which may then end what they started, and then the rest.
// Each gets SIGTERM, and SIGKILL only if it does not exit. None is signalled unless its start time matches.
func End(processes []Process) error {
	var own, started []process.Info
	for _, p := range processes {
		if p.Own {
			own = append(own, p.Info)
		} else {
			started = append(started, p.Info)
		}
	}
	return errors.Join(end(own), end(started))
}

func end(targets []process.Info) error {
	var errs []error
	signal := func(signals ...syscall.Signal) {
		for _, target := range targets {
			for _, signal := range signals {
				if err := process.Signal(target, signal); err != nil {
					errs = append(errs, fmt.Errorf("%s (pid %d): %w", agent.Printable(target.Name), target.PID, err))
				}
			}
		}
	}
	signal(syscall.SIGTERM, syscall.SIGCONT) // a suspended process takes no signal
	if len(errs) > 0 || AwaitExit(exitTime, targets...) {
		return errors.Join(errs...)
	}
	signal(syscall.SIGKILL)
	if !AwaitExit(killTime, targets...) {
		errs = append(errs, errors.New("some of its processes did not end, even when they were killed"))
	}
	return errors.Join(errs...)
}

// AwaitExit reports whether some processes have all exited in time.
func AwaitExit(timeout time.Duration, targets ...process.Info) bool {
	for deadline := time.Now().Add(timeout); slices.ContainsFunc(targets, process.Runs); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
