package pulls

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/statedir"
)

const (
	// maxBackoff bounds the wait after failures, and maxWait the one that a rate limit asks for.
	maxBackoff = 15 * time.Minute
	maxWait    = 2 * time.Hour
	// askedFor is how long a branch stays in the requests after it was last wanted. Views with different
	// lists therefore share one request.
	askedFor = 30 * time.Minute
	// maxBranches keeps one request well within GitHub's limits on size and time.
	maxBranches = 100
)

// Refresh asks GitHub about the checkouts' repositories, where that is due, and stores the answers.
// Its error is one of storing.
func (r *Reader) Refresh(ctx context.Context, trees []agent.Worktree) error {
	return r.refreshAll(ctx, trees, false)
}

// RefreshNow is Refresh for a user who waits for the answer. It waits for a refresh that another process
// is making, and then asks unless the answer is current or a rate limit forbids it.
func (r *Reader) RefreshNow(ctx context.Context, trees []agent.Worktree) error {
	return r.refreshAll(ctx, trees, true)
}

func (r *Reader) refreshAll(ctx context.Context, trees []agent.Worktree, awaited bool) error {
	var (
		running sync.WaitGroup
		mu      sync.Mutex
		errs    []error
	)
	for repo, wanted := range byRepository(trees) {
		running.Go(func() {
			err := r.refresh(ctx, repo, wanted, awaited)
			mu.Lock()
			defer mu.Unlock()
			errs = append(errs, err)
		})
	}
	running.Wait()
	return errors.Join(errs...)
}

// RefreshInBackground is Refresh for a loop. It returns at once.
func (r *Reader) RefreshInBackground(ctx context.Context, trees []agent.Worktree) {
	for repo, wanted := range byRepository(trees) {
		r.refreshes.Start(repo, func() (struct{}, error) {
			err := r.refresh(ctx, repo, wanted, false)
			if err == nil {
				r.unsaved.Delete(repo)
			} else {
				r.unsaved.Store(repo, err)
			}
			return struct{}{}, nil
		})
	}
}

func (r *Reader) refresh(ctx context.Context, repo string, wanted []agent.Worktree, awaited bool) error {
	var timeout time.Duration
	needed := r.isDue
	if awaited {
		timeout, needed = requestTimeout+minGap, r.isDueNow
	}
	lock, err := statedir.Lock(ctx, r.path(repo, ".lock"), timeout)
	if errors.Is(err, statedir.ErrLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	defer os.Remove(lock.Name())
	s := r.load(repo)
	if !needed(ctx, s, wanted) {
		return nil
	}
	// Saved first, so that a process which is killed or cannot save does not lead to a request in each pass.
	s.NextAt = r.now().Add(requestTimeout)
	if err := r.save(repo, s); err != nil {
		return err
	}
	asked := r.want(&s, wanted)
	result := r.read(ctx, asked)
	if ctx.Err() != nil {
		return nil
	}
	r.schedule(&s, result)
	r.removeUnused()
	return r.save(repo, s)
}

// want gives s readings of its own, with one for each wanted checkout. It returns those to ask about.
func (r *Reader) want(s *stored, wanted []agent.Worktree) (asked []*reading) {
	s.Readings = slices.DeleteFunc(slices.Clone(s.Readings), func(last reading) bool { return r.since(last.WantedAt) > keptFor })
	for _, tree := range wanted {
		if s.index(tree) < 0 {
			s.Readings = append(s.Readings, reading{Path: tree.Path, Branch: tree.Branch})
		}
		s.Readings[s.index(tree)].WantedAt = agent.Stamp(r.now())
	}
	for i := range s.Readings {
		if r.since(s.Readings[i].WantedAt) <= askedFor {
			asked = append(asked, &s.Readings[i])
		}
	}
	return asked
}

// outcome is what the requests of one refresh mean for the next.
type outcome struct {
	failed bool
	// limitedUntil is when GitHub allows or can spare another request.
	limitedUntil time.Time
}

func (r *Reader) schedule(s *stored, result outcome) {
	wait := minGap
	if result.failed {
		wait = min(interval<<min(max(s.Failures, 0), 4), maxBackoff)
		s.Failures++
	} else {
		s.Failures = 0
	}
	limit := min(result.limitedUntil.Sub(r.now()), maxWait)
	s.NextAt, s.LimitedUntil = r.now().Add(max(wait, limit)), time.Time{}
	if limit > 0 {
		s.LimitedUntil = r.now().Add(limit)
	}
}

// read brings the readings up to date, with one request for each host.
func (r *Reader) read(ctx context.Context, asked []*reading) (result outcome) {
	client, local := newClient(r.env, r.now), newLocalRepositories(r.resolver)
	byHost := map[string][]*branch{}
	for _, last := range asked {
		b, err := local.branch(ctx, last)
		if err == nil && b.remote != (remote{}) {
			b.remote.host, err = client.hostOf(ctx, b.remote)
		}
		if err != nil || b.remote == (remote{}) {
			r.note(last, nil, err)
			continue
		}
		byHost[b.remote.host] = append(byHost[b.remote.host], b)
	}
	for host, all := range byHost {
		for branches := range slices.Chunk(all, maxBranches) {
			r.ask(ctx, client, host, branches, &result)
		}
	}
	return result
}

// ask makes one request.
func (r *Reader) ask(ctx context.Context, client *client, host string, branches []*branch, result *outcome) {
	answer, err := client.post(ctx, host, requestFor(branches))
	if answer.limitedUntil.After(result.limitedUntil) {
		result.limitedUntil = answer.limitedUntil
	}
	answered := false
	for i, b := range branches {
		var pr *agent.PullRequest
		found, failure := answer.repository(i, err)
		if failure == nil {
			answered = true
			pr, failure = b.pullRequest(ctx, found)
		}
		r.note(b.reading, pr, failure)
		if failure == nil && pr != nil {
			b.reading.Pushed, b.reading.TrackingFile = b.pushed, b.trackingFile
		}
	}
	_, unsent := errors.AsType[setupError](err)
	result.failed = result.failed || !answered && !unsent
}

// note records an attempt. One that failed leaves the earlier answer.
func (r *Reader) note(last *reading, pr *agent.PullRequest, err error) {
	last.TriedAt, last.Error, last.FailedIn = agent.Stamp(r.now()), "", ""
	if err == nil {
		last.ReadAt, last.PullRequest, last.Pushed, last.TrackingFile = last.TriedAt, pr, "", ""
		return
	}
	last.Error = shortLine(err.Error(), 200)
	if _, ours := errors.AsType[setupError](err); ours {
		last.FailedIn = setupOf(r.env)
	}
}
