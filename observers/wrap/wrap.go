// Package wrap runs a command as if nothing stood between it and the shell,
// and stays to see how it ends.
//
// The child shares the wrapper's process group, terminal and descriptors, so
// the terminal's signals reach it directly. Others are forwarded. When the
// child stops or dies, the wrapper does the same.
//
// What still differs from a bare run:
//   - The child has a pid of its own, and is not a group or session leader.
//   - A signal sent to the whole group by a program arrives twice. INT, QUIT
//     and WINCH do so only outside the terminal's foreground.
//   - Sent to the wrapper's pid alone, TSTP is lost, STOP stops only the
//     wrapper, and INT, QUIT and WINCH are lost in the terminal's foreground.
//   - On a terminal, if the child alone is stopped and then continued or
//     killed, the wrapper stays stopped until fg.
//   - The Go runtime forgets that a signal was ignored, except for HUP, INT and
//     those of job control, and opens /dev/null on a closed standard stream.
//   - The shell does not say "core dumped". The child's core is still written.
//   - On macOS, which is untested, $? after Ctrl-Z is that of STOP, and KILL of
//     the wrapper leaves the child running. On Linux it leaves a set-id child.
package wrap

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// callbackTimeout keeps a dead disk from holding up the child's signals or the user's prompt.
const callbackTimeout = 2 * time.Second

// signalBase is what a shell adds to a signal's number to make an exit code.
const signalBase = 128

// Exit is how the child ended.
type Exit struct {
	// Code is the exit code, or 128+n for death by signal n.
	Code int
	// Signal is the signal that killed it, or 0.
	Signal syscall.Signal
}

// Run runs the program at path, with argv (which includes its name) and env,
// then ends this process the way the program ended. It never returns.
//
// A path with no slash is looked for on env's PATH. A program that cannot be
// started gives a message and exit code 127 or 126, as in a shell, and no callback.
//
// While started runs, the child is not reaped, so pid is still its own. A
// callback that panics or takes over two seconds is abandoned.
func Run(path string, argv, env []string, started func(pid int), ended func(Exit)) {
	// Linux sends the parent-death signal when the thread that forked ends.
	runtime.LockOSThread()
	signals := catchSignals()
	// Environ keeps the last value of a variable that is given twice.
	pid, err := start(path, argv, (&exec.Cmd{Env: env}).Environ())
	if err != nil {
		signal.Reset() // there is no child to pass SIGTERM to, and the message may block
		code, reason := explain(path, err)
		fmt.Fprintf(os.Stderr, "reconciler: cannot run %q: %s\n", path, reason)
		os.Exit(code)
	}
	leaveStoppingToChild()
	contain(func() { started(pid) })
	exit := (&child{pid: pid}).supervise(signals)
	contain(func() { ended(exit) })
	exitLike(exit)
}

// contain keeps a callback's faults from the child, which dies if the wrapper does.
func contain(callback func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { _ = recover() }()
		callback()
	}()
	select {
	case <-done:
	case <-time.After(callbackTimeout):
	}
}

// exitLike dies by the child's signal, if it had one: that is what makes a
// shell leave a loop on Ctrl-C. Go cannot raise most signals on itself (QUIT
// dumps goroutines, USR1 does nothing), so it becomes a shell that can.
func exitLike(exit Exit) {
	if exit.Signal != 0 {
		_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // Or ours would replace the child's core.
		script := fmt.Sprintf("kill -%d $$; exit %d", int(exit.Signal), exit.Code)
		_ = syscall.Exec(shell, []string{"sh", "-c", script}, nil)
	}
	os.Exit(exit.Code)
}
