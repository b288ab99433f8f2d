package subprocess

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"testing"
	"time"
)

func shell(script string) Command {
	return Command{Argv: []string{"/bin/sh", "-c", script, "secret"}, Name: "sh", Env: []string{"PATH=/usr/bin:/bin"}}
}

func TestOutputAndErrors(t *testing.T) {
	for _, test := range []struct{ script, output, err string }{
		{"cat", "in", "<nil>"},
		{"yes | head -n 99999", "y\ny\n", "<nil>"},
		{"echo no; exit 1", "no\n", "sh: exit status 1"},
		{"echo refused >&2; echo advice >&2; exit 2", "", "sh: exit status 2: refused"},
		{"echo 'warning: old' >&2; echo 'fatal: gone' >&2; exit 3", "", "sh: exit status 3: fatal: gone"},
	} {
		command := shell(test.script)
		command.Stdin, command.MaxOutput = "in", 4
		output, err := command.Output(t.Context())
		if output != test.output || fmt.Sprint(err) != test.err {
			t.Errorf("%s: got %q and %v, want %q and %s", test.script, output, err, test.output, test.err)
		}
	}
}

func TestATimeoutIsNamedInTheError(t *testing.T) {
	for _, terminal := range []Terminal{Background, Foreground, Detached} {
		ended := make(chan struct{})
		command := shell("exec sleep 600")
		command.Timeout, command.Terminal, command.Ended = 20*time.Millisecond, terminal, func() { close(ended) }
		err := command.Run(t.Context())
		if want := "sh: no end within 20ms, so it was killed"; fmt.Sprint(err) != want || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want a context.DeadlineExceeded that reads %q", err, want)
		}
		<-ended
	}
}

func TestAChildThatIsLeftRunningMattersOnlyToOutput(t *testing.T) {
	command := shell("while echo . >&2; do sleep 0.05; done &") // it ends when its pipe is closed
	if err := command.Run(t.Context()); err != nil {
		t.Errorf("Run: got %v, want no error", err)
	}
	if _, err := command.Output(t.Context()); !errors.Is(err, exec.ErrWaitDelay) {
		t.Errorf("Output: got %v, want %v", err, exec.ErrWaitDelay)
	}
}
