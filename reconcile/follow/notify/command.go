package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
)

// Command is a program that is run for each alert, with no shell.
type Command struct {
	Argv    []string
	Env     []string
	Timeout time.Duration
}

func commandOf(cfg *config.Config) Command {
	return Command{Argv: cfg.Notify.Command, Env: cfg.Env, Timeout: cfg.Notify.Timeout.Duration()}
}

func (c Command) run(ctx context.Context, event any) error {
	line, err := agent.JSON(event)
	if err != nil {
		return err
	}
	return c.runWithInput(ctx, append(line, '\n'))
}

// runWithInput names only the program in its errors, since an argument can be a secret address.
func (c Command) runWithInput(ctx context.Context, input []byte) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var stderr prefixBuffer
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stderr = c.Env, bytes.NewReader(input), &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 200 * time.Millisecond // for a child that it leaves behind, holding our pipes
	switch err := cmd.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%s: no end within %s, so it was killed", c.Argv[0], c.Timeout)
	case len(stderr) > 0:
		first, _, _ := strings.Cut(strings.TrimSpace(string(stderr)), "\n")
		return fmt.Errorf("%s: %w: %s", c.Argv[0], err, first)
	default:
		return fmt.Errorf("%s: %w", c.Argv[0], err)
	}
}

// prefixBuffer keeps the start of what is written to it.
type prefixBuffer []byte

func (o *prefixBuffer) Write(data []byte) (int, error) {
	const kept = 200
	*o = append(*o, data[:min(len(data), kept-len(*o))]...)
	return len(data), nil
}
