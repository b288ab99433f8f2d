package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/fileio"
)

// noChanges is a plain reason why an agent has no changes to show, where any other error is a failure.
type noChanges struct{ error }

// compare compares an agent's work with the base branch or, on that branch, with where its session began.
// Once its checkout is removed, or has another branch after the agent's end, its work is its branch.
func (b *Backend) compare(ctx context.Context, a agent.Agent) (*checkouts.Comparison, error) {
	gitDir := ""
	if a.State == agent.Gone || isMissing(a.Worktree.Path) {
		a.Worktree, gitDir = b.recordedCheckout(a)
	}
	switch {
	case a.Source == agent.Fleet.Name:
		return nil, noChanges{errors.New("it runs on another host")}
	case a.Worktree.Path == "" && isMissing(a.Dir):
		return nil, noChanges{errors.New("its folder has been removed")}
	case a.Worktree.Path == "":
		return nil, noChanges{errors.New("it is in no git checkout")}
	}
	if a.StartedAt.IsZero() && a.OnBase {
		a.StartedAt = b.conversationStart(ctx, a)
	}
	removed := isMissing(a.Worktree.Path)
	if !removed && !b.hasLeftItsBranch(ctx, a) {
		return b.CheckoutReader().Compare(ctx, a.Worktree.Path, a.StartedAt)
	}
	dir := a.Worktree.Path
	if removed {
		dir = cmp.Or(gitDir, a.Worktree.RepoDir, dir)
	}
	repo, err := b.Pass.Worktrees.Repository(dir)
	if err != nil || a.Worktree.Branch == "" || removed && dir == a.Worktree.Path {
		return nil, noChanges{errors.New("its checkout has been removed")}
	}
	comparison, err := b.CheckoutReader().CompareBranch(ctx, repo, a.Worktree.Branch, a.StartedAt)
	if errors.Is(err, checkouts.ErrNoBranch) {
		return nil, noChanges{fmt.Errorf("its branch %s has been deleted", visibleName(a.Worktree.Branch))}
	}
	return comparison, err
}

func (b *Backend) hasLeftItsBranch(ctx context.Context, a agent.Agent) bool {
	if a.State != agent.Gone || a.Worktree.Branch == "" {
		return false
	}
	now, err := b.Pass.Worktrees.Find(ctx, a.Worktree.Path)
	return err == nil && now.Branch != a.Worktree.Branch
}

// conversationStart returns when an agent's conversation began, or zero. The record of a session does not say.
func (b *Backend) conversationStart(ctx context.Context, a agent.Agent) time.Time {
	reader, err := b.readerOf(a)
	if err != nil {
		return time.Time{}
	}
	src := conversation.NewSource(ctx)
	defer src.Close()
	session := reader.Locate(src, b.Config, a)
	if session.Path == "" {
		return time.Time{}
	}
	return reader.Describe(src, session).StartedAt
}

func isMissing(dir string) bool {
	_, err := fileio.Stat(dir)
	return dir != "" && fileio.Missing(err)
}

// recordedCheckout returns the checkout that an agent was last seen in, and its repository's git folder.
// Without a record of its session, that is its row's checkout and "".
func (b *Backend) recordedCheckout(a agent.Agent) (_ agent.Worktree, gitDir string) {
	stored, _ := b.sessions.All() // the list reports a failure
	i := slices.IndexFunc(stored, func(s *sessions.Session) bool { return s.ID == a.ID && s.Worktree.Path != "" })
	if i < 0 {
		return a.Worktree, ""
	}
	return stored[i].Worktree, stored[i].GitDir
}
