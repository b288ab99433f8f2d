package terminal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reconciler/reconcile/system/subprocess"
)

const (
	// callTimeout is for a terminal that is stopped or hung.
	callTimeout = 5 * time.Second
	// promptTimeout leaves a person time to answer the question that macOS asks before the first script.
	promptTimeout = 30 * time.Second
)

// with returns a request whose programs also get these variables, given as NAME=VALUE.
func (r request) with(variables ...string) request {
	r.Env = slices.Concat(r.Env, variables)
	return r
}

// run returns a program's output.
func (c Controller) run(ctx context.Context, argv ...string) (string, error) {
	return c.runWithin(ctx, callTimeout, "", argv...)
}

func (c Controller) runJSON(ctx context.Context, result any, argv ...string) error {
	output, err := c.run(ctx, argv...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(output), result); err != nil {
		return fmt.Errorf("reading the answer of %s: %w", argv[0], err)
	}
	return nil
}

func (c Controller) runWithin(ctx context.Context, timeout time.Duration, input string, argv ...string) (string, error) {
	// kitten talks to its terminal through the tty.
	output, err := subprocess.Command{Argv: argv, Env: c.Env, Stdin: input, Timeout: timeout, Terminal: subprocess.Foreground}.Output(ctx)
	if errors.Is(err, exec.ErrWaitDelay) { // a command that opens a window may leave it running, with our pipes
		return output, nil
	}
	return output, err
}

// runIntoPipe serves a terminal that can only write its screen to a path, which it gets as the last
// argument. The path is a named pipe, so the text never reaches a disk.
func (c Controller) runIntoPipe(ctx context.Context, argv ...string) (string, error) {
	dir, err := os.MkdirTemp("", "reconciler-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "screen")
	defer func() {
		// Opening the pipe releases whichever side still waits for the other.
		pipe, _ := os.OpenFile(path, os.O_RDWR, 0)
		_, _ = os.RemoveAll(dir), pipe.Close()
	}()
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return "", err
	}
	written := make(chan []byte, 1)
	go func() {
		text, _ := os.ReadFile(path)
		written <- text
	}()
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err := c.run(ctx, append(argv, path)...); err != nil {
		return "", err
	}
	select {
	case text := <-written:
		return string(text), nil
	case <-ctx.Done():
		return "", fmt.Errorf("%s did not answer in time", argv[0])
	}
}

// attach shows a detached session in the caller's terminal, or tells the user how to.
func (r request) attach(argv ...string) (Arrival, error) {
	if !r.HasTerminal {
		return Arrival{}, errDetached(argv)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = r.Env
	return Arrival{Attach: cmd}, nil
}

func errDetached(attach []string) error {
	return fmt.Errorf("no terminal is attached to its %s; run: %s", attach[0], ShellLine(attach...))
}

// ShellLine quotes words for sh and for fish, where a backslash escapes even within single quotes.
func ShellLine(argv ...string) string {
	escape := strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`)
	words := slices.Clone(argv)
	for i, word := range words {
		if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-") != "" {
			words[i] = "'" + escape.Replace(word) + "'"
		}
	}
	return strings.Join(words, " ")
}
