package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/enrich/pulls"
)

// SendChecks sends an agent the names and links of its pull request's failed checks. It needs [control].
const SendChecks Verb = "send-checks"

// ErrGitHubOff is the error of whatever needs [github] while that is off.
var ErrGitHubOff = errors.New("pull requests are off: set enabled = true under [github]")

// pullStatuses reads what is stored, and starts a refresh if one is due. It never waits for the network.
func (b *Backend) pullStatuses(ctx context.Context, trees []agent.Worktree) []agent.PullStatus {
	statuses, due := b.pulls().Statuses(ctx, trees)
	switch {
	case len(due) == 0:
	case b.RefreshElsewhere != nil:
		b.RefreshElsewhere(b.Config, due)
	default:
		// The refresh serves every view, so it outlives the request that started it.
		b.pulls().RefreshInBackground(context.WithoutCancel(ctx), due)
	}
	return statuses
}

// addPullRequests is the enricher for [Query.PullRequests].
func (b *Backend) addPullRequests(ctx context.Context, s *reconcile.Snapshot) {
	trees := make([]agent.Worktree, len(s.Agents))
	for i := range s.Agents {
		trees[i] = s.Agents[i].Worktree
	}
	for i, status := range b.pullStatuses(ctx, trees) {
		s.Agents[i].PullStatus = status
	}
}

// WithPullRequests gives the worktrees of a report their pull requests, if [github] is on.
func (b *Backend) WithPullRequests(ctx context.Context, report checkouts.Report) checkouts.Report {
	if !b.Config.GitHub.Enabled {
		return report
	}
	present := slices.DeleteFunc(slices.Clone(report.Worktrees), func(w *checkouts.Assessment) bool { return w.Verdict == checkouts.Missing })
	trees := make([]agent.Worktree, len(present))
	for i, w := range present {
		trees[i] = agent.Worktree{Path: w.Path, Repo: w.Repo, RepoDir: w.RepoDir, Branch: w.Branch}
	}
	for i, status := range b.pullStatuses(ctx, trees) {
		present[i].PullStatus = status
	}
	return report
}

// AwaitPullRequests asks for the answers that are not current, waits for them, and returns the checkouts' pull requests.
func (b *Backend) AwaitPullRequests(ctx context.Context, trees ...agent.Worktree) ([]agent.PullStatus, error) {
	if !b.Config.GitHub.Enabled {
		return nil, ErrGitHubOff
	}
	err := b.pulls().RefreshNow(ctx, trees)
	statuses, _ := b.pulls().Statuses(ctx, trees)
	return statuses, err
}

// RefreshPullRequests does the work that [Backend.RefreshElsewhere] was given.
func (b *Backend) RefreshPullRequests(ctx context.Context, due []agent.Worktree) error {
	if !b.Config.GitHub.Enabled {
		return ErrGitHubOff
	}
	return b.pulls().Refresh(ctx, due)
}

// sendChecks looks at the pull request again, since a push may have replaced the commit that failed.
func (b *Backend) sendChecks(ctx context.Context, from Caller, a agent.Agent, shown string) (Outcome, error) {
	if err := b.Control.CheckOn(); err != nil {
		return Outcome{}, err
	}
	statuses, err := b.AwaitPullRequests(ctx, a.Worktree)
	if err != nil {
		return Outcome{}, err
	}
	status := statuses[0]
	switch {
	case status.PullRequestError != "":
		return Outcome{}, errors.New("its pull request could not be read: " + status.PullRequestError)
	case status.PullRequest == nil:
		return Outcome{}, errors.New("its branch has no pull request")
	case !status.ChecksFail():
		return Outcome{}, fmt.Errorf("no check has failed on the newest commit of #%d", status.PullRequest.Number)
	case shown != "" && shown != pulls.Prompt(status.PullRequest):
		return Outcome{}, errors.New("the failed checks have changed since they were shown, so nothing was sent")
	}
	return b.control(ctx, from, Action{Verb: Send, Agents: []agent.Agent{a}, Text: pulls.Prompt(status.PullRequest)})
}
