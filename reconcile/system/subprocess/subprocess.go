// Package subprocess runs other programs: each with a timeout, killed together with its children,
// and with an error of one line that quotes no argument, since an argument can be a secret.
package subprocess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"reconciler/reconcile/agent"
)

// Terminal says what a program may do with our controlling terminal.
type Terminal int

// The choices.
const (
	Background Terminal = iota // it can write to it
	Foreground                 // it can also read from it, and gets Ctrl-C; a timeout does not kill its children
	Detached                   // it has none
)

// Command is one run of a program, with no shell.
type Command struct {
	Argv  []string
	Name  string   // for errors, in place of Argv[0]
	Env   []string // nil gives it ours
	Dir   string
	Stdin string
	// Timeout is 0 where the context alone ends the run.
	Timeout  time.Duration
	Terminal Terminal
	// MaxOutput is how many bytes of output are kept, or 0 for all.
	MaxOutput int
	// Stderr, if set, also gets the standard error.
	Stderr io.Writer
	// Combined, if set, gets both outputs, and nothing of them is returned or quoted in an error.
	Combined io.Writer
	// Nice lowers its priority.
	Nice int
	// Ended is called once the program is gone or has failed to start. One that cannot be killed, as
	// on a dead network mount, outlasts the call that ran it.
	Ended func()
}

const (
	// closeGrace is how long the output may stay open after the program has ended or been killed.
	closeGrace = 250 * time.Millisecond
	maxStderr  = 4096
)

// Run discards the output. A child that the program leaves running is no error.
func (c Command) Run(ctx context.Context) error {
	_, err := c.run(ctx, false)
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}

// Output returns the standard output, also of a program that exits with an error. Its error wraps
// an [exec.ExitError], the context's error, or [exec.ErrWaitDelay] if the program succeeded but
// left its output open, so that some may be missing.
func (c Command) Output(ctx context.Context) (string, error) { return c.run(ctx, true) }

func (c Command) run(ctx context.Context, wantOutput bool) (string, error) {
	name := cmp.Or(c.Name, c.Argv[0])
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, timeoutError(c.Timeout))
		defer cancel()
	}
	stdout, stderr := &head{limit: c.MaxOutput}, &head{limit: maxStderr}
	cmd := c.command(ctx)
	cmd.Stderr = io.MultiWriter(stderr, cmp.Or(c.Stderr, io.Discard))
	if wantOutput {
		cmd.Stdout = stdout
	}
	if c.Combined != nil {
		cmd.Stdout, cmd.Stderr = c.Combined, c.Combined
	}
	done := make(chan error, 1)
	go func() { done <- c.startAndWait(cmd) }()
	err := await(ctx, done)
	switch {
	case err == nil:
		return stdout.text.String(), nil
	case ctx.Err() != nil && errors.Is(context.Cause(ctx), ctx.Err()):
		return "", fmt.Errorf("%s: %w", name, context.Cause(ctx))
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s: %w", name, ctx.Err())
	}
	if said := reason(stderr.text.String()); said != "" {
		err = fmt.Errorf("%w: %.300s", err, agent.Printable(said))
	}
	return stdout.text.String(), fmt.Errorf("%s: %w", name, err)
}

func (c Command) command(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = c.Env, c.Dir, closeGrace
	if c.Stdin != "" {
		cmd.Stdin = strings.NewReader(c.Stdin)
	}
	if c.Terminal != Foreground {
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: c.Terminal == Background, Setsid: c.Terminal == Detached}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}
	return cmd
}

func (c Command) startAndWait(cmd *exec.Cmd) error {
	if c.Ended != nil {
		defer c.Ended()
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if c.Nice != 0 {
		_ = syscall.Setpriority(syscall.PRIO_PROCESS, cmd.Process.Pid, c.Nice) // it may have ended already
	}
	return cmd.Wait()
}

// await gives a kill some time to land, or a caller that exits next would leave the program running.
func await(ctx context.Context, done <-chan error) error {
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(2 * closeGrace):
	}
	return ctx.Err()
}

// reason returns the line that names an error, since warnings can come before it, or else the first.
func reason(stderr string) string {
	lines := strings.Split(strings.TrimSpace(stderr), "\n")
	i := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "fatal:") || strings.Contains(strings.ToLower(line), "error")
	})
	return lines[max(i, 0)]
}

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("no end within %s, so it was killed", time.Duration(e))
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }

// head keeps the start of what is written to it, or all of it if limit is 0.
type head struct {
	text  strings.Builder
	limit int
}

func (h *head) Write(data []byte) (int, error) {
	kept := data
	if h.limit > 0 {
		kept = data[:min(len(data), h.limit-h.text.Len())]
	}
	h.text.Write(kept)
	return len(data), nil
}
