package worktree

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// parallelStatuses is modest because each git status runs several threads.
const parallelStatuses = 8

// Status is how far a checkout is from being committed and pushed.
type Status struct {
	// Uncommitted counts the lines of git status: a new folder is one.
	Uncommitted int
	// Ahead and Behind count commits against the upstream, and are nil if there is none or it is gone.
	Ahead, Behind *int
}

// Status asks git about the checkout that holds path. It takes no index lock,
// and gives up after five seconds. An error means unknown, not gone.
func (r *Resolver) Status(ctx context.Context, path string) (Status, error) {
	found, err := r.locate(path)
	if err != nil {
		return Status{}, err
	}
	out, err := r.git.run(ctx, found.root, r.statusTimeout, "status", "--porcelain=v2", "--branch")
	if err != nil {
		return Status{}, err
	}
	return parseStatus(out), nil
}

// Statuses is Status for many paths, a few at a time. Those that fail are left out.
func (r *Resolver) Statuses(ctx context.Context, paths []string) map[string]Status {
	var (
		statuses = make(map[string]Status, len(paths))
		slots    = make(chan struct{}, parallelStatuses)
		mu       sync.Mutex
		running  sync.WaitGroup
	)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			if status, err := r.Status(ctx, path); err == nil {
				mu.Lock()
				defer mu.Unlock()
				statuses[path] = status
			}
		})
	}
	running.Wait()
	return statuses
}

// parseStatus reads porcelain v2, which quotes odd file names: an entry is always one line.
func parseStatus(out string) (status Status) {
	for line := range strings.Lines(out) {
		if !strings.HasPrefix(line, "#") {
			status.Uncommitted++
			continue
		}
		var ahead, behind int
		if _, err := fmt.Sscanf(line, "# branch.ab +%d -%d", &ahead, &behind); err == nil {
			status.Ahead, status.Behind = &ahead, &behind
		}
	}
	return status
}
