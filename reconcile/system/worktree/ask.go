package worktree

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// retryAfter keeps a hung or missing git from costing every pass.
const retryAfter = time.Minute

// answer is what git last said to one question in one checkout.
type answer struct {
	mu      sync.Mutex
	asked   bool
	version string
	text    string
	ok      bool
	retryAt time.Time // Set if git gave no verdict at all.
}

// ask returns git's output for args, and runs it again only when version changes.
func (r *Resolver) ask(ctx context.Context, root, version string, args ...string) (text string, ok bool) {
	last := r.answers.At(args[0] + " " + root)
	last.mu.Lock()
	defer last.mu.Unlock()
	if last.asked && last.version == version && (last.retryAt.IsZero() || r.now().Before(last.retryAt)) {
		return last.text, last.ok
	}
	if ctx.Err() != nil {
		return "", false
	}
	out, err := r.git.run(ctx, root, r.askTimeout, args...)
	if errors.Is(err, context.Canceled) {
		return "", false
	}
	last.asked, last.version, last.retryAt = true, version, time.Time{}
	last.text, last.ok = strings.TrimSuffix(out, "\n"), err == nil
	exit, ran := errors.AsType[*exec.ExitError](err)
	if err != nil && (!ran || !exit.Exited()) {
		last.retryAt = r.now().Add(retryAfter)
	}
	return last.text, last.ok
}
