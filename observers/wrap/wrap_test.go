package wrap_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"reconciler/hack/fixture"
)

func TestChildGetsWhatABareRunGets(t *testing.T) {
	args := []string{"", "two words", "--", "-h", "$HOME", "*", "a\nb", "é\xff", `"'\`}
	for name, c := range map[string]struct{ script, want string }{
		"arguments":    {`$W printf '[%s]' "$@"`, "[" + strings.Join(args, "][") + "]"},
		"its name":     {`echo 'echo $0' | $W sh`, "sh\n"},
		"unread stdin": {`printf 'a\nb\n' | { $W true; $W cat; }`, "a\nb\n"},
		"two streams":  {`$W sh -c 'echo out; echo err >&2' >o 2>e; cat e o`, "err\nout\n"},
		"descriptors":  {`echo in >i; $W sh -c 'cat <&3 >&4; echo nine >&9' 3<i 4>o 9>n; cat o n`, "in\nnine\n"},
		"no others":    {`$W sh -c 'for n in 3 4 5 6 7 8 9; do (: <&$n) 2>/dev/null && echo $n; done; :' 3<&- 4<&- 5</dev/null 6<&- 7<&- 8<&- 9<&-`, "5\n"},
		"limits":       {`ulimit -Sn 200; umask 027; $W sh -c 'ulimit -n; umask'`, "200\n0027\n"},
		"environment":  {`A='x=y z' $W printenv A`, "x=y z\n"},
		"ignored":      {`trap '' INT TSTP; $W sh -c 'kill -INT $$; kill -TSTP $$; echo alive'`, "alive\n"},
		"no #! line":   {`echo 'echo "script $1"' >s; chmod +x s; $W ./s "$2"`, "script two words\n"},
		"dot on PATH":  {`mkdir d; cd d; printf '#!/bin/sh\necho here' >s; chmod +x s; PATH=$PATH:. $W s`, "here\n"},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func(s *sandbox) {
				if got, status := s.sh(c.script, args...); got != c.want || status != 0 {
					s.Errorf("got %q and status %#x, want %q", got, status, c.want)
				}
			})
		})
	}
}

func TestNohup(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		d := s.piped("exec nohup " + plain)
		d.expectPID()
		fixture.Must(s.T, syscall.Kill(-d.cmd.Process.Pid, syscall.SIGHUP))
		d.press("still here\n")
		d.expect("still here")
	})
}

func TestLaterVariableWins(t *testing.T) {
	if got, _ := newSandbox(t, "wrapper").sh(`ADDED=earlier $W printenv ADDED`); got != "by the wrapper\n" {
		t.Errorf("ADDED = %q", got)
	}
}

func TestExitCodes(t *testing.T) {
	for _, code := range []int{0, 1, 2, 127, 130, 255} {
		s := newSandbox(t, "wrapper")
		pid, status := s.sh(fmt.Sprintf(`exec $W sh -c 'printf $$; exit %d'`, code))
		if !status.Exited() || status.ExitStatus() != code {
			t.Errorf("exit %d gave status %#x", code, status)
		}
		if want := fmt.Sprintf("started %s\nended %d 0\n", pid, code); s.callbacks() != want {
			t.Errorf("callbacks = %q, want %q", s.callbacks(), want)
		}
	}
}

func TestDeathBySignal(t *testing.T) {
	for _, sig := range []syscall.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGKILL,
		syscall.SIGSEGV, syscall.SIGPIPE, syscall.SIGUSR1, syscall.SIGTERM,
	} {
		t.Run(sig.String(), func(t *testing.T) {
			bothWays(t, func(s *sandbox) {
				out, status := s.sh(fmt.Sprintf(`ulimit -c 0; exec $W sh -c 'kill -%d $$'`, sig))
				if out != "" || status.Signal() != sig {
					s.Errorf("got %q and status %#x", out, status)
				}
				if want := fmt.Sprintf("ended %d %d\n", 128+sig, sig); s.wrapper != "" && !strings.HasSuffix(s.callbacks(), want) {
					s.Errorf("callbacks = %q, want %q last", s.callbacks(), want)
				}
			})
		})
	}
}

func TestSignalsWithoutATerminal(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		d := s.piped("exec $W probe")
		d.expectPID()
		for _, sig := range []syscall.Signal{
			syscall.SIGINT, syscall.SIGQUIT, syscall.SIGWINCH, syscall.SIGTERM, syscall.SIGHUP,
			syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGABRT,
		} {
			fixture.Must(s.T, d.cmd.Process.Signal(sig))
			d.expectSignal(sig)
		}
		d.press("quit\n")
		d.expect("<closed>")
	})
}

func TestPausingTheChildWithoutATerminal(t *testing.T) {
	bothWays(t, func(s *sandbox) {
		d := s.piped(`$W probe; echo "<status $?>"`)
		pid := d.expectPID()
		fixture.Must(s.T, syscall.Kill(pid, syscall.SIGSTOP))
		d.until("the child to stop", func() bool { return s.state(pid) == "T" })
		fixture.Must(s.T, syscall.Kill(pid, syscall.SIGCONT))
		d.press("quit\n")
		d.expect("<status 7>")
	})
}

func TestProgramThatCannotStart(t *testing.T) {
	for _, c := range []struct {
		program string
		code    int
		reason  string
	}{
		{"no-such-program", 127, "not found on PATH"},
		{"", 127, "not found on PATH"},
		{"./no-such-program", 127, "no such file"},
		{"./orphaned", 127, "interpreter is missing"},
		{"orphaned", 127, "interpreter is missing"},
		{"./text", 126, "permission denied"},
		{"text", 126, "permission denied"},
		{"/", 126, "permission denied"},
	} {
		s := newSandbox(t, "wrapper")
		fixture.Must(t, os.WriteFile(s.home+"/text", []byte("#!/bin/sh\n"), 0o600))
		s.sh(`echo '#!/no/such/shell' >orphaned; chmod +x orphaned`)
		out, status := s.sh(`exec $W "$1" 2>&1 >/dev/null`, c.program)
		if status.ExitStatus() != c.code || !strings.Contains(out, c.reason) || s.callbacks() != "" {
			t.Errorf("%q: got %q, status %#x and callbacks %q; want %d and %q", c.program, out, status, s.callbacks(), c.code, c.reason)
		}
	}
}

func TestFaultyCallbacksDoNotReachTheChild(t *testing.T) {
	fixture.Slow(t)
	for _, fault := range []string{"panic", "hang"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			out, status := newSandbox(t, "wrapper").sh(`CALLBACKS=$1 $W sh -c 'echo fine; exit 5'`, fault)
			if out != "fine\n" || status.ExitStatus() != 5 {
				t.Errorf("got %q and status %#x", out, status)
			}
		})
	}
}
