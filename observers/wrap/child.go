package wrap

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// child is the wrapped process. One goroutine both signals and reaps it, so a
// signal never goes to a pid that has been reused.
type child struct {
	pid     int
	stopped bool
}

// catchSignals comes before the fork, so that none is missed. It skips those
// that are ignored (nohup), which the child then inherits as ignored.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 64)
	for _, sig := range []syscall.Signal{
		syscall.SIGCHLD, syscall.SIGCONT,
		syscall.SIGINT, syscall.SIGQUIT, syscall.SIGWINCH,
		syscall.SIGTERM, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGABRT,
	} {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	return signals
}

// leaveStoppingToChild keeps Ctrl-Z from giving the prompt back before the
// child has restored the terminal. It comes after the fork, so that the child
// inherits TSTP as it was: a shell ignores it inside $(...), and Go cannot tell.
func leaveStoppingToChild() {
	signal.Ignore(syscall.SIGTSTP)
}

// supervise passes on signals until the child ends.
func (c *child) supervise(signals <-chan os.Signal) Exit {
	for {
		sig := (<-signals).(syscall.Signal)
		// On every signal, since a CHLD is dropped when the channel is full.
		if exit, ended := c.poll(); ended {
			return exit
		}
		if c.needs(sig) {
			_ = syscall.Kill(c.pid, sig) // It fails only if the child became another user's.
		}
	}
}

// needs reports whether a signal that reached the wrapper has yet to reach the child.
func (c *child) needs(sig syscall.Signal) bool {
	switch sig {
	case syscall.SIGCHLD:
		return false
	case syscall.SIGCONT:
		return c.stopped
	case syscall.SIGINT, syscall.SIGQUIT, syscall.SIGWINCH:
		// The terminal sends these to its whole foreground group, and agents quit on a second Ctrl-C.
		group, ok := foregroundGroup()
		return !ok || group != syscall.Getpgrp()
	default:
		return true
	}
}

// poll catches up with the child, and stops the wrapper if the child has stopped.
func (c *child) poll() (exit Exit, ended bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(c.pid, &status, syscall.WNOHANG|syscall.WUNTRACED|syscall.WCONTINUED, nil)
		switch {
		case err != nil || pid == 0:
			return Exit{}, false
		case status.Exited():
			return Exit{Code: status.ExitStatus()}, true
		case status.Signaled():
			return Exit{Code: signalBase + int(status.Signal()), Signal: status.Signal()}, true
		}
		var sig syscall.Signal
		sig, c.stopped = stopSignal(status)
		if !c.stopped {
			continue
		}
		// With no terminal there is no prompt to give back, and no fg to wake us.
		if _, ok := foregroundGroup(); ok {
			stopSelf(sig)
		}
	}
}

// stopSignal reads the status itself: on macOS, WaitStatus takes a STOP for a continuation.
func stopSignal(status syscall.WaitStatus) (sig syscall.Signal, stopped bool) {
	sig = syscall.Signal(status >> 8 & 0xff)
	return sig, sig == syscall.SIGSTOP || sig == syscall.SIGTSTP || sig == syscall.SIGTTIN || sig == syscall.SIGTTOU
}

// foregroundGroup returns the process group that has the controlling terminal, if there is one.
func foregroundGroup() (group int, ok bool) {
	tty, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, false
	}
	defer func() { _ = unix.Close(tty) }()
	group, err = unix.IoctlGetInt(tty, unix.TIOCGPGRP)
	return group, err == nil
}
