package pulls

import (
	"context"
	"slices"
	"strings"

	"reconciler/reconcile/agent"
)

// maxHistory is how far back a branch's own commits are looked at.
const maxHistory = "--max-count=500"

// pullRequest picks the branch's pull request, an open one first. A name is not enough: names are used
// again, and every fork has a main. It must come from the branch's repository, and have one of its commits.
func (b *branch) pullRequest(ctx context.Context, repo *repositoryNode) (*agent.PullRequest, error) {
	for _, node := range slices.Concat(repo.Ref.AssociatedPullRequests.Nodes, repo.PullRequests.Nodes, repo.Parent.PullRequests.Nodes) {
		if node.Number == 0 || node.HeadRepository.ID != repo.ID {
			continue
		}
		ours, err := b.owns(ctx, node, repo.DefaultBranchRef.Name)
		if err != nil {
			return nil, err
		}
		if ours {
			return node.summary(repo.Ref.Target.OID), nil
		}
	}
	return nil, nil
}

func (b *branch) owns(ctx context.Context, node pullNode, defaultBranch string) (bool, error) {
	if node.HeadRefOID == b.tip {
		return true, nil
	}
	open := node.State == "OPEN"
	// The commits of these are now the base's own, so every later branch has them too.
	if !open && (node.MergeCommit.OID == node.HeadRefOID || b.head == defaultBranch) {
		return false, nil
	}
	// Only first parents count: a branch that was made after a merge has the merged commits as second parents.
	ours, err := b.hasAny(ctx, node, "--first-parent")
	if ours || err != nil || !open {
		return ours, err
	}
	// After an amend or a rebase that is not pushed yet, only the branch's reflog has the commits.
	return b.hasAny(ctx, node, "--walk-reflogs")
}

// hasAny reports whether a walk from the branch meets one of a pull request's commits.
func (b *branch) hasAny(ctx context.Context, node pullNode, walk string) (bool, error) {
	output, err := b.local.git(ctx, "rev-list", maxHistory, walk, headsPrefix+b.reading.Branch, "--")
	own := strings.Fields(output)
	for _, each := range node.Commits.Nodes {
		if slices.Contains(own, each.Commit.OID) {
			return true, nil
		}
	}
	return slices.Contains(own, node.HeadRefOID), err
}

// summary takes the commit that the branch has on GitHub, which a pull request follows a moment later.
func (node pullNode) summary(pushed string) *agent.PullRequest {
	pr := &agent.PullRequest{Number: node.Number, URL: link(node.URL), Commit: shortLine(node.HeadRefOID, 64), State: agent.PullOpen}
	switch {
	case node.State == "MERGED":
		pr.State = agent.PullMerged
		return pr
	case node.State == "CLOSED":
		pr.State = agent.PullClosed
		return pr
	case node.IsDraft:
		pr.State = agent.PullDraft
	}
	pr.Review = map[string]string{"APPROVED": agent.ReviewApproved, "CHANGES_REQUESTED": agent.ReviewChangesRequested}[node.ReviewDecision]
	for _, newest := range node.Newest.Nodes {
		pr.Checks, pr.FailedChecks = newest.Commit.StatusCheckRollup.summary()
		if pr.Checks != "" && (newest.Commit.OID != node.HeadRefOID || pushed != node.HeadRefOID) {
			pr.Checks, pr.FailedChecks = agent.ChecksPending, nil
		}
	}
	return pr
}
