package checkouts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

const (
	defaultTimeout = 10 * time.Second
	// largeFile is the size past which a file's lines are neither counted nor merged.
	largeFile        = 8 << 20
	largeFileSetting = "core.bigFileThreshold=8m"
)

func (r *Reader) timeout() time.Duration { return cmp.Or(r.Timeout, defaultTimeout) }

// git runs git in a checkout.
func (r *Reader) git(ctx context.Context, dir string, call worktree.Call) (string, error) {
	call.Dir, call.Timeout = dir, cmp.Or(call.Timeout, r.timeout())
	// core.worktree could otherwise make git report on another folder.
	call.Env = append(call.Env, "GIT_WORK_TREE="+dir)
	return r.Resolver.Git(ctx, call)
}

// each calls do for every item, several at a time. There are more workers than processors, so that
// a few hung checkouts leave the processors busy.
func each[T any](r *Reader, step string, items []T, do func(T)) {
	var (
		group errgroup.Group
		mu    sync.Mutex
		done  int
	)
	group.SetLimit(min(runtime.NumCPU(), 12) + 4)
	for _, item := range items {
		group.Go(func() error {
			do(item)
			if r.Progress != nil && step != "" {
				mu.Lock()
				defer mu.Unlock()
				done++
				r.Progress(step, done, len(items))
			}
			return nil
		})
	}
	_ = group.Wait() // No function returns an error.
}

// within lets update change a copy of value, and stores the copy if update returns in time. A system
// call on a dead network mount cannot be interrupted, so update may be left running.
func within[T any](ctx context.Context, timeout time.Duration, value *T, update func(context.Context, *T) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	own, done := *value, make(chan error, 1)
	go func() { done <- update(ctx, &own) }()
	var err error
	select {
	case err = <-done:
		*value = own
	case <-ctx.Done():
		// Wait for git to be killed, or a program that exits next leaves it running.
		select {
		case <-done:
		case <-time.After(time.Second):
		}
		err = ctx.Err()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %v", timeout)
	}
	return err
}

// probes holds the calls that still hang, so that a view that keeps asking does not pile up threads.
var probes fileio.Guard[string, bool]

// probe fails if a checkout's disk does not answer, and at once if it has already failed to.
func (r *Reader) probe(ctx context.Context, dir string) error {
	_, err := probes.Start(dir, func() (bool, error) { return exists(dir + "/.git"), nil }).Wait(ctx, r.timeout())
	return err
}

// saidNo reports whether git exited with 1, which several commands use for an answer.
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// records splits the output of a command that was given -z.
func records(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

// terminated joins items, with end after each.
func terminated(items []string, end string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, end) + end
}
