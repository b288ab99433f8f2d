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

	"reconciler/reconcile/system/fileio"
)

// runner runs git so that it disturbs nobody, one call at a time in each checkout.
type runner struct {
	env   []string
	pager []string // GIT_PAGER, if the user set it.
	mu    sync.Mutex
	busy  map[string]chan struct{} // By checkout; closed when its git has ended.
}

func newRunner(env []string) *runner {
	pager := slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return !strings.HasPrefix(entry, "GIT_PAGER=") })
	// GIT_DIR and its like, which a git hook inherits, would override the folder.
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, "GIT_") })
	// Refreshing the index takes a lock that would fail someone's commit or rebase.
	env = append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0")
	return &runner{env: env, pager: pager, busy: map[string]chan struct{}{}}
}

// Call is one run of git.
type Call struct {
	Dir     string
	Config  []string // Settings for this run, each as name=value.
	Env     []string // Variables to add.
	Args    []string
	Stdin   string
	Timeout time.Duration
	// Concurrent is for a call that reads neither the files nor the index of a checkout.
	// It does not wait for other calls in Dir.
	Concurrent bool
}

// Git runs git without optional locks, prompts or GIT_* variables, and returns its output. If git
// exits with an error, it returns the output as well, and the error wraps an [exec.ExitError].
func (r *Resolver) Git(ctx context.Context, call Call) (string, error) { return r.git.call(ctx, call) }

// GitCommand returns git for a person to interact with, in the environment that [Resolver.Git] uses.
func (r *Resolver) GitCommand(call Call) (*exec.Cmd, error) {
	program, err := r.git.lookPath()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program, call.argv()...)
	cmd.Env = slices.Concat(r.git.env, r.git.pager, call.Env)
	return cmd, nil
}

func (c Call) argv() []string {
	// core.fsmonitor names a program to run, or starts a daemon.
	argv := []string{"-C", c.Dir, "-c", "core.fsmonitor=false"}
	for _, setting := range c.Config {
		argv = append(argv, "-c", setting)
	}
	return append(argv, c.Args...)
}

func (g *runner) run(ctx context.Context, root string, timeout time.Duration, args ...string) (string, error) {
	return g.call(ctx, Call{Dir: root, Args: args, Timeout: timeout})
}

// call returns on time even if git cannot be killed, as on a dead network
// mount; the checkout then stays busy until git is gone.
func (g *runner) call(ctx context.Context, call Call) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, call.Timeout)
	defer cancel()
	describe := func(err error) error { return fmt.Errorf("git %s in %s: %w", call.Args[0], call.Dir, err) }
	cmd, err := g.command(ctx, call)
	if err != nil {
		return "", describe(err)
	}
	release := func() {}
	if !call.Concurrent {
		if release, err = g.claim(ctx, call.Dir); err != nil {
			return "", describe(err)
		}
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
		return "", describe(ctx.Err())
	}
	return string(out), describe(withReason(err))
}

// killGrace is how long a killed git may take to close its output.
const killGrace = 250 * time.Millisecond

func (g *runner) command(ctx context.Context, call Call) (*exec.Cmd, error) {
	program, err := g.lookPath()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, call.argv()...)
	cmd.Env = slices.Concat(g.env, call.Env)
	// Git does not know a Jujutsu workspace, and would answer for a checkout around it.
	if _, err := fileio.Stat(call.Dir + "/.jj"); err == nil {
		cmd.Env = append(cmd.Env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(call.Dir))
	}
	if call.Stdin != "" {
		cmd.Stdin = strings.NewReader(call.Stdin)
	}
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
