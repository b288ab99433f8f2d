package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// runner runs git so that it disturbs nobody, one call at a time in each checkout.
type runner struct {
	env  []string
	mu   sync.Mutex
	busy map[string]chan struct{} // By checkout; closed when its git has ended.
}

func newRunner(env []string) *runner {
	// GIT_DIR and its like, which a git hook inherits, would override the folder.
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	// Refreshing the index takes a lock that would fail someone's commit or rebase.
	env = append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0")
	return &runner{env: env, busy: map[string]chan struct{}{}}
}

// run returns git's output. It returns on time even if git cannot be killed,
// as on a dead network mount; the checkout then stays busy until git is gone.
func (g *runner) run(ctx context.Context, root string, timeout time.Duration, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	fail := func(err error) (string, error) { return "", fmt.Errorf("git %s in %s: %w", args[0], root, err) }
	cmd, err := g.command(ctx, root, args)
	if err != nil {
		return fail(err)
	}
	release, err := g.claim(ctx, root)
	if err != nil {
		return fail(err)
	}
	var out []byte
	done := make(chan error, 1)
	go func() {
		var err error
		out, err = cmd.Output()
		release()
		done <- err
	}()
	select {
	case err = <-done:
		if err == nil {
			return string(out), nil
		}
	case <-ctx.Done():
		// Give the kill time to land, or a program that exits next leaves git behind.
		select {
		case <-done:
		case <-time.After(2 * killGrace):
		}
	}
	if ctx.Err() != nil {
		return fail(ctx.Err())
	}
	return fail(withReason(err))
}

// killGrace is how long a killed git may take to close its output.
const killGrace = 250 * time.Millisecond

func (g *runner) command(ctx context.Context, root string, args []string) (*exec.Cmd, error) {
	program, err := g.lookPath()
	if err != nil {
		return nil, err
	}
	// core.fsmonitor names a program to run, or starts a daemon.
	cmd := exec.CommandContext(ctx, program, append([]string{"-C", root, "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Env = g.env
	// A group of its own, so that the gits it starts in submodules end with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = killGrace
	return cmd, nil
}

// lookPath searches the given environment's PATH, where exec.LookPath searches our own.
func (g *runner) lookPath() (string, error) {
	for _, dir := range filepath.SplitList(getenv(g.env, "PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(dir, "git")); err == nil {
			return program, nil
		}
	}
	return "", errors.New("git is not on PATH")
}

// claim waits until no git of ours is running in root.
func (g *runner) claim(ctx context.Context, root string) (release func(), err error) {
	for {
		g.mu.Lock()
		ended, busy := g.busy[root]
		if !busy {
			ended = make(chan struct{})
			g.busy[root] = ended
		}
		g.mu.Unlock()
		if !busy {
			return func() {
				g.mu.Lock()
				defer g.mu.Unlock()
				delete(g.busy, root)
				close(ended)
			}, nil
		}
		select {
		case <-ended:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// withReason adds the first line of git's complaint to its exit status.
func withReason(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok || len(exit.Stderr) == 0 {
		return err
	}
	reason, _, _ := bytes.Cut(exit.Stderr, []byte("\n"))
	return fmt.Errorf("%w: %q", err, reason)
}
