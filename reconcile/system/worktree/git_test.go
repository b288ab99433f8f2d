package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func (h *home) status(ctx context.Context, dir string) error {
	_, err := h.resolver.Git(ctx, Call{Dir: dir, Args: []string{"status"}, Timeout: h.resolver.askTimeout})
	return err
}

func TestStatusLeavesTheRepositoryAlone(t *testing.T) {
	h := newHome(t)
	h.sh(`cd app; git config core.fsmonitor 'touch "$HOME/monitored"; false'; touch -t 200001010000 web/file; cp .git/index ..`)
	must(t, h.status(t.Context(), h.dir+"/app"))
	const traces = `cmp -s index app/.git/index || echo index; test ! -e monitored || echo monitor`
	if got := h.sh(traces); got != "" {
		t.Errorf("our status left traces: %q", got)
	}
	if got := h.sh(`git -C app status >/dev/null; ` + traces); got != "index\nmonitor" {
		t.Errorf("a plain git status left only %q, so this proves nothing", got)
	}
}

func TestNoTwinInOneCheckout(t *testing.T) {
	h := newHome(t)
	h.sh(`git config --global url.h:other/.insteadOf https://example.com/acme/`)
	h.fakeGit(`mkdir "$HOME/running" || exit; "$REAL_GIT" "$@"; rmdir "$HOME/running"`)
	var callers sync.WaitGroup
	for range 12 {
		callers.Go(func() {
			if err := h.status(t.Context(), h.dir+"/app"); err != nil {
				t.Error(err)
			}
		})
	}
	h.expect("other/app", "main")
	callers.Wait()
	if len(h.resolver.git.busy) != 0 {
		t.Errorf("still busy: %v", h.resolver.git.busy)
	}
}

func TestCancellingEndsGitAndItsChildren(t *testing.T) {
	h := newHome(t)
	must(t, syscall.Mkfifo(h.dir+"/alive", 0o600))
	h.fakeGit(`sleep 600 >"$HOME/alive" & wait`)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		done <- h.status(ctx, h.dir+"/app")
	}()
	alive, err := os.Open(h.dir + "/alive") // Returns once git's child has the other end.
	must(t, err)
	defer func() { must(t, alive.Close()) }()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_ = alive.SetReadDeadline(time.Now().Add(time.Minute))
	if _, err := alive.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("git's child lives on: %v", err)
	}
}

func TestHungGit(t *testing.T) {
	h := newHome(t)
	h.sh(`git config --global url.h:other/.insteadOf https://example.com/acme/`)
	h.fakeGit(`exec sleep 600`)
	h.resolver.askTimeout = 50 * time.Millisecond
	if err := h.status(t.Context(), h.dir+"/app"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("status: %v", err)
	}
	h.expect("acme/app", "main")

	h.fakeGit(`exec "$REAL_GIT" "$@"`)
	h.resolver.askTimeout = time.Minute
	start := time.Now()
	h.resolver.now = func() time.Time { return start.Add(-retryAfter / 2) }
	h.expect("acme/app", "main")
	h.resolver.now = func() time.Time { return start.Add(retryAfter) }
	h.expect("other/app", "main")
}

func TestFailingGitIsUnknownNotGone(t *testing.T) {
	h := newHome(t)
	h.sh(`echo 'ref: refs/heads/.invalid' >app/.git/HEAD`)
	h.fakeGit(`echo 'fatal: unknown repository extension' >&2; exit 128`)
	h.expect("acme/app", "")
	h.resolver.now = func() time.Time { return time.Now().Add(time.Hour) }
	h.expect("acme/app", "")
	h.expectCalls(1)
	if err := h.status(t.Context(), h.dir+"/app"); !strings.Contains(fmt.Sprint(err), "unknown repository extension") {
		t.Errorf("status: %v", err)
	}
}

func TestWithoutGit(t *testing.T) {
	h := newHome(t)
	t.Chdir(h.dir)
	h.resolver = NewResolver([]string{"PATH=bin"}) // A relative entry could run a checkout's own file.
	h.expect("acme/app", "main")
	if err := h.status(t.Context(), "app"); !strings.Contains(fmt.Sprint(err), "git is not on PATH") {
		t.Errorf("status: %v", err)
	}
}
