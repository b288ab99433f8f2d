// Package pulls finds the pull request of each checkout's branch, through the user's own gh.
//
// [Reader.Statuses] only reads what is stored, so no list waits for the network. [Reader.Refresh] asks
// GitHub, once for all the branches of a repository. Every process shares the stored answers and the
// time of the next request, so more views make no more requests.
package pulls

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

const (
	// interval is the time between refreshes of a repository.
	interval = time.Minute
	// minGap is the least time between them, however many branches are new or pushed.
	minGap = 10 * time.Second
	// oldAfter is when a reading counts as old, even if no later one has failed.
	oldAfter = 3 * interval
	// refTimeout bounds the reading of a file in a repository, which may be on a dead mount.
	refTimeout = 100 * time.Millisecond
)

// Why there is no answer, where nothing has failed.
const (
	NotYet = "GitHub has not answered yet"
	Lapsed = "the last answer is old, and GitHub is being asked again"
)

// Reader is safe for concurrent use.
type Reader struct {
	env      config.Env
	resolver *worktree.Resolver
	now      func() time.Time

	files     fileio.Cache[stored]
	refs      fileio.Guard[string, string]
	refreshes fileio.Guard[string, struct{}]
	// unsaved has, by repository, why this process could not store its answer.
	unsaved sync.Map
}

// NewReader returns a Reader that has done nothing yet.
func NewReader(env config.Env, resolver *worktree.Resolver) *Reader {
	return &Reader{env: env, resolver: resolver, now: time.Now}
}

// Statuses returns what is stored for each checkout, and the checkouts to pass to a refresh, if one is due.
func (r *Reader) Statuses(ctx context.Context, trees []agent.Worktree) (statuses []agent.PullStatus, due []agent.Worktree) {
	known := map[agent.Worktree]agent.PullStatus{}
	for repo, wanted := range byRepository(trees) {
		s := r.load(repo)
		for _, tree := range wanted {
			known[tree] = r.status(ctx, repo, s.find(tree), s.NextAt)
		}
		if r.isDue(ctx, s, wanted) {
			due = append(due, wanted...)
		}
	}
	statuses = make([]agent.PullStatus, len(trees))
	for i, tree := range trees {
		statuses[i] = known[identity(tree)]
	}
	return statuses, due
}

// identity leaves out a checkout's counts.
func identity(tree agent.Worktree) agent.Worktree {
	return agent.Worktree{Path: tree.Path, Repo: tree.Repo, RepoDir: tree.RepoDir, Branch: tree.Branch}
}

// byRepository groups the checkouts that are on a branch. Clones of one origin are one repository.
func byRepository(trees []agent.Worktree) map[string][]agent.Worktree {
	groups, seen := map[string][]agent.Worktree{}, map[agent.Worktree]bool{}
	for _, tree := range trees {
		tree = identity(tree)
		if tree.Path != "" && tree.Branch != "" && !seen[tree] {
			seen[tree] = true
			groups[tree.RepoName()] = append(groups[tree.RepoName()], tree)
		}
	}
	return groups
}

func (r *Reader) status(ctx context.Context, repo string, last reading, nextAt time.Time) agent.PullStatus {
	old, cause := r.since(last.ReadAt) > oldAfter, last.Error
	if !old && r.failedElsewhere(last) {
		cause = ""
	}
	failure, unsaved := r.unsaved.Load(repo)
	if unsaved && old {
		cause = failure.(error).Error()
	}
	if cause == "" && old && nextAt.Sub(r.now()) > requestTimeout {
		cause = postponed(nextAt, r.now())
	}
	switch {
	case last.ReadAt.IsZero():
		return agent.PullStatus{PullRequestError: cmp.Or(cause, NotYet)}
	case old:
		cause = cmp.Or(cause, Lapsed)
	}
	if last.PullRequest == nil {
		return agent.PullStatus{PullRequestError: cause}
	}
	pr := *last.PullRequest
	pr.ReadAt, pr.Old = last.ReadAt, cause != ""
	if r.pushedSince(ctx, last) {
		pr.Checks, pr.FailedChecks = agent.ChecksPending, nil
	}
	return agent.PullStatus{PullRequest: &pr, PullRequestError: cause}
}

func postponed(until, now time.Time) string {
	return "GitHub is not asked until " + agent.Clock(until, now) + ", because of errors or a nearly used rate limit"
}

// since treats a clock that was set back as one that has moved on.
func (r *Reader) since(t time.Time) time.Duration { return r.now().Sub(t).Abs() }

// failedElsewhere reports a failure that this process may not have: the service can lack a shell's
// PATH or token.
func (r *Reader) failedElsewhere(last reading) bool {
	return last.FailedIn != "" && last.FailedIn != setupOf(r.env)
}

// pushedSince reports whether the stored checks belong to a commit that a push has replaced. A push
// writes the remote-tracking branch as a file of its own, except with reftable.
func (r *Reader) pushedSince(ctx context.Context, last reading) bool {
	if last.PullRequest == nil || last.PullRequest.Checks == "" || last.TrackingFile == "" {
		return false
	}
	call := r.refs.Start(last.TrackingFile, func() (string, error) { return readRef(last.TrackingFile), nil })
	commit, _ := call.Wait(ctx, refTimeout)
	return commit != "" && commit != last.Pushed && commit != last.PullRequest.Commit
}

func (r *Reader) isDue(ctx context.Context, s stored, wanted []agent.Worktree) bool {
	return !r.isAhead(s.NextAt) && slices.ContainsFunc(wanted, func(tree agent.Worktree) bool {
		last := s.find(tree)
		if last.Error != "" { // a push would otherwise bring each further attempt forward
			return r.since(last.TriedAt) >= interval || r.failedElsewhere(last)
		}
		return r.isOutdated(ctx, last)
	})
}

// isDueNow tries again after any failure, since the user may have just logged in or come online.
func (r *Reader) isDueNow(ctx context.Context, s stored, wanted []agent.Worktree) bool {
	return !r.isAhead(s.LimitedUntil) && slices.ContainsFunc(wanted, func(tree agent.Worktree) bool {
		last := s.find(tree)
		return last.Error != "" || r.isOutdated(ctx, last)
	})
}

func (r *Reader) isOutdated(ctx context.Context, last reading) bool {
	return r.since(last.TriedAt) >= interval || r.pushedSince(ctx, last)
}

// isAhead is false for a time so far off that the clock must have been set back.
func (r *Reader) isAhead(t time.Time) bool {
	wait := t.Sub(r.now())
	return wait > 0 && wait <= maxWait
}
