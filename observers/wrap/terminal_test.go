package wrap_test

import (
	"fmt"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"reconciler/hack/fixture"
)

const (
	ctrlC         = "\x03"
	ctrlZ         = "\x1a"
	ctrlBackslash = "\x1c"
	// plain is a program that handles no signal.
	plain = `$W sh -c 'echo "<pid $$>"; exec cat'`
)

func TestChildHasTheTerminal(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		d := s.terminal()
		d.press("$W sh -c 'test -t 0 && test -t 1 && test -t 2 && : </dev/tty && exit 42'\n")
		d.expectStatus(42)
	})
}

func TestTerminalSignalsArriveOnce(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		d := s.terminal()
		d.press("$W probe\n")
		job := d.job(d.expectPID())
		d.press(ctrlC)
		d.expectSignal(syscall.SIGINT)
		d.press(ctrlBackslash)
		d.expectSignal(syscall.SIGQUIT)
		fixture.Must(s.T, pty.Setsize(d.input, &pty.Winsize{Rows: 50, Cols: 132}))
		d.expectSignal(syscall.SIGWINCH)
		// Signals are forwarded in order, so a second copy would come before this one.
		fixture.Must(s.T, syscall.Kill(job, syscall.SIGUSR1))
		d.expectSignal(syscall.SIGUSR1)
		d.press("quit\n")
		d.expectStatus(7)
		if got := strings.Count(d.transcript(), "<signal "); got != 4 {
			s.Errorf("got %d signals, want 4:\n%s", got, d.transcript())
		}
	})
}

func TestCtrlCLeavesAShellLoop(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		d := s.terminal()
		d.press("for i in 1 2; do " + plain + "; done\n")
		d.expectPID()
		d.press(ctrlC)
		d.expectStatus(130)
	})
}

func TestCtrlZThenFg(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		stopped := 128 + int(syscall.SIGTSTP)
		if runtime.GOOS == "darwin" && s.wrapper != "" {
			stopped = 128 + int(syscall.SIGSTOP)
		}
		d := s.terminal()
		d.press(plain + "\n")
		pid := d.expectPID()
		for _, word := range []string{"first", "second"} {
			d.press(ctrlZ)
			d.expectStatus(stopped)
			d.press("fg\n")
			d.until("the job to continue", func() bool { return s.state(pid) != "T" && s.state(d.job(pid)) != "T" })
			d.press(word + "\n")
			d.expect(word + `\s+` + word) // The terminal's echo, then cat's.
		}
		d.press("\x04")
		d.expectStatus(0)
	})
}

func TestPromptWaitsForTheChildToStop(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		d := s.terminal()
		d.press("$W probe\n")
		d.expectPID()
		d.press(ctrlZ)
		d.expect("<tidied>")
		d.expectStatus(128 + int(syscall.SIGSTOP))
		d.press("fg\n")
		d.expectSignal(syscall.SIGCONT)
		d.press("quit\n")
		d.expectStatus(7)
	})
}

func TestContinuingTheJobsPidContinuesTheChild(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		d := s.terminal()
		d.press(`$W sh -c 'echo "<pid $$>"; kill -STOP $$; echo "<resumed $$>"'` + "\n")
		job := d.job(d.expectPID())
		d.expectStatus(128 + int(syscall.SIGSTOP))
		fixture.Must(s.T, syscall.Kill(job, syscall.SIGCONT))
		d.expect(`<resumed \d+>`)
	})
}

func TestBackgroundJobStopsToRead(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		d := s.terminal()
		d.press(`$W sh -c 'echo "<pid $$>"; read code; exit $code' &` + "\n")
		pid := d.expect(`<pid (\d+)>`)
		d.until("the job to stop", func() bool { return s.state(pid) == "T" && s.state(d.job(pid)) == "T" })
		d.press("until jobs | grep -q Stopped; do :; done; echo \"<fg $$>\"; fg\n")
		d.expect(`<fg \d+>`)
		d.press("9\n")
		d.expectStatus(9)
	})
}

func TestKillingTheJobLeavesNoOrphan(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL} {
		t.Run(sig.String(), func(t *testing.T) {
			if sig == syscall.SIGKILL && runtime.GOOS != "linux" {
				t.Skip("only Linux has a parent-death signal")
			}
			bothWays(t, func(s *sandbox) {
				d := s.terminal()
				// It does not read, or losing the terminal would end an orphan anyway.
				d.press(`$W sh -c 'echo "<pid $$>"; exec sleep 100'` + "\n")
				pid := d.expectPID()
				fixture.Must(s.T, syscall.Kill(d.job(pid), sig))
				d.expectStatus(128 + int(sig))
				d.until("the child to end", func() bool { return s.state(pid) == "" })
				want := fmt.Sprintf("ended %d %d\n", 128+int(sig), int(sig))
				if s.wrapper != "" && sig != syscall.SIGKILL && !strings.HasSuffix(s.callbacks(), want) {
					s.Errorf("callbacks = %q, want %q last", s.callbacks(), want)
				}
			})
		})
	}
}

func TestKillingASuspendedJob(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		d := s.terminal()
		d.press(plain + "\n")
		pid := d.expectPID()
		job := d.job(pid)
		d.press(ctrlZ)
		d.expect("<prompt>")
		d.press("kill %1\n")
		d.until("the job to end", func() bool { return s.state(pid) == "" && s.state(job) == "" })
	})
}

// A multiplexer runs a command as the session's leader, the only one that the kernel tells of a hang-up.
func TestHangUpOfTheSessionLeader(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		d := s.onTerminal(s.command("/bin/sh", "-c", "exec $W probe"))
		d.expectPID()
		fixture.Must(s.T, d.cmd.Process.Signal(syscall.SIGHUP))
		d.expectSignal(syscall.SIGHUP)
		d.press("quit\n")
		d.expect("<closed>")
	})
}
