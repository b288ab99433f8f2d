package worktree

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/subprocess"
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
	name := fmt.Sprintf("git %s in %s", call.Args[0], call.Dir)
	program, err := g.lookPath()
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	git := subprocess.Command{Argv: append([]string{program}, call.argv()...), Name: name, Env: slices.Concat(g.env, call.Env), Stdin: call.Stdin}
	// Git does not know a Jujutsu workspace, and would answer for a checkout around it.
	if _, err := fileio.Stat(call.Dir + "/.jj"); err == nil {
		git.Env = append(git.Env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(call.Dir))
	}
	if !call.Concurrent {
		git.Ended, err = g.claim(ctx, call.Dir)
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
	}
	return git.Output(ctx)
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
