package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile/act/land"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// ownersTimeout is for reading a checkout that the owner has named and waits for.
const ownersTimeout = 2 * time.Minute

// RemoveOptions are the flags of `worktrees remove`.
type RemoveOptions struct {
	// Save first commits uncommitted work to the worktree's branch.
	Save bool
	// DryRun keeps the plan from finishing or undoing a removal that was killed.
	DryRun bool
}

// ErrUnsaved is the refusal that [RemoveOptions.Save] overcomes.
var ErrUnsaved = errors.New("they can be saved in a commit first")

// keptError says why a worktree stays.
type keptError struct{ path, reason string }

func (e keptError) Error() string { return e.path + " stays: " + e.reason }

// PlanRemove proposes to remove the worktree whose top folder is dir, merged or not. Its branch stays.
func (b *Backend) PlanRemove(ctx context.Context, from Caller, dir string, options RemoveOptions) (p Proposal, err error) {
	if err := b.checkMayLand(from); err != nil {
		return p, err
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return p, err
	}
	dir = fileio.RealPath(dir)
	shown := b.Config.Env.Abbreviate(dir)
	if !options.DryRun {
		finished, err := b.recoverRemovalOf(ctx, dir)
		if err != nil {
			return p, err
		}
		if finished {
			p.addf("Finished an earlier removal of %s.", shown)
			return p, nil
		}
	}
	if !isCheckout(dir) {
		return p, invalidf("%s is not the top folder of a worktree", shown)
	}
	w, err := b.planDiscard(ctx, dir, checkouts.Discarding{Saved: true})
	if err != nil {
		return p, fmt.Errorf("%s: %w", shown, err)
	}
	tracked, untracked := w.Unsaved()
	unsaved := slices.Compact(slices.Sorted(slices.Values(slices.Concat(tracked, untracked))))
	commit, onBranch := w.Tip()
	switch {
	case w.Verdict == checkouts.InUse && len(w.Agents) > 0:
		return p, keptError{shown, w.Keep + "; stop it first"}
	case w.Keep != "":
		return p, keptError{shown, w.Keep}
	case len(unsaved) > 0 && !onBranch:
		return p, keptError{shown, "it has uncommitted changes, and no branch to save them on"}
	case len(unsaved) > 0 && !options.Save:
		return p, fmt.Errorf("%s has uncommitted changes to %s; %w", shown, land.Some(unsaved), ErrUnsaved)
	case len(unsaved) > 0:
		p.addf("Commit to %s:", w.Branch)
		p.addList(unsaved)
	}
	b.proposeRemoval(&p, w)
	p.Commit, p.Question = commit, fmt.Sprintf("Remove %s at %.7s?", shown, commit)
	if len(unsaved) > 0 {
		p.Question = fmt.Sprintf("Save that on top of %.7s, and remove %s?", commit, shown)
	}
	p.run = func(ctx context.Context, progress Progress) error { return b.remove(ctx, from, w, progress) }
	return p, nil
}

func (b *Backend) remove(ctx context.Context, from Caller, planned *checkouts.Assessment, progress Progress) error {
	tracked, untracked := planned.Unsaved()
	if len(tracked)+len(untracked) == 0 {
		return b.discard(ctx, from, agent.Agent{}, planned, progress)
	}
	now, err := b.planDiscard(ctx, planned.Path, checkouts.Discarding{Saved: true})
	if err != nil {
		return err
	}
	nowTracked, nowUntracked := now.Unsaved()
	reason := cmp.Or(now.Keep, now.MovedSince(planned))
	if !slices.Equal(tracked, nowTracked) || !slices.Equal(untracked, nowUntracked) {
		reason = cmp.Or(reason, "its uncommitted files are no longer those that were shown")
	}
	if reason != "" {
		return keptError{b.Config.Env.Abbreviate(planned.Path), reason}
	}
	git := b.ownersGit(from, planned.Path)
	git.Output = progress.Output
	var commit string
	err = b.journalled(from, agent.Agent{}, "save-worktree", func() (err error) {
		commit, err = git.Save(ctx, untracked)
		return err
	})
	if err != nil {
		return err
	}
	progress.Say(fmt.Sprintf("Saved the work on %s, at %.7s.", planned.Branch, commit))
	return b.discard(ctx, from, agent.Agent{}, planned.At(commit), progress)
}

func (b *Backend) planDiscard(ctx context.Context, dir string, how checkouts.Discarding) (*checkouts.Assessment, error) {
	reader := b.CheckoutReader()
	reader.Timeout = ownersTimeout
	return reader.PlanDiscard(ctx, dir, b.occupancy(ctx), how)
}

func (b *Backend) proposeRemoval(p *Proposal, w *checkouts.Assessment) {
	stays := "Its commit stays on another branch."
	if _, onBranch := w.Tip(); onBranch {
		stays = "The branch " + w.Branch + " stays."
	}
	p.addf("Remove %s. %s", b.Config.Env.Abbreviate(w.Path), stays)
	var names []string
	for _, folder := range w.IgnoredFolders {
		names = append(names, "with the ignored "+filepath.Base(folder.Path))
	}
	slices.Sort(names)
	p.addList(slices.Compact(names))
}

// discard removes a planned worktree. a is the agent that it belonged to, if that is known.
func (b *Backend) discard(ctx context.Context, from Caller, a agent.Agent, planned *checkouts.Assessment, progress Progress) error {
	shown := b.Config.Env.Abbreviate(planned.Path)
	return b.journalled(from, a, Remove, func() error {
		q := checkouts.Query{UsedBefore: checkouts.AnyAge()}
		kept, err := b.RemoveWorktree(ctx, planned, q)
		// An agent's last hooks outlive it for a moment, and a view may be running git there.
		for tries := 0; checkouts.IsInUseByProcess(kept) && err == nil && ctx.Err() == nil && tries < 10; tries++ {
			time.Sleep(300 * time.Millisecond)
			kept, err = b.RemoveWorktree(ctx, planned, q)
		}
		switch {
		case err != nil || ctx.Err() != nil && kept != "":
			return cmp.Or(err, ctx.Err())
		case kept != "":
			return keptError{shown, kept}
		}
		progress.Say("Removed " + shown + ".")
		return nil
	})
}

func (b *Backend) recoverRemovals(ctx context.Context, dir string) error {
	var errs []error
	for _, failure := range b.CheckoutReader().Recover(ctx, checkouts.Query{Dirs: []string{dir}}) {
		errs = append(errs, errors.New(failure.Error))
	}
	return errors.Join(errs...)
}

// recoverRemovalOf finishes or undoes a removal of dir that was killed. Such a folder no longer leads to
// its repository, so it looks in the current one and in those that it knows.
func (b *Backend) recoverRemovalOf(ctx context.Context, dir string) (finished bool, err error) {
	if _, err := b.Pass.Worktrees.Find(ctx, dir); err == nil && isCheckout(dir) {
		return false, nil
	}
	for _, home := range append(b.KnownRepos(b.Snapshot(ctx, Query{})), ".") {
		repo, err := b.Pass.Worktrees.Repository(home)
		if err == nil && checkouts.IsBeingRemoved(repo, dir) {
			err := b.recoverRemovals(ctx, home)
			return err == nil && !isCheckout(dir), err
		}
	}
	return false, nil
}

// repositoryAt takes a repository's git folder, or its main checkout.
func (b *Backend) repositoryAt(dir string) (worktree.Repository, error) {
	repo, err := b.Pass.Worktrees.Repository(dir)
	if err != nil && filepath.Base(dir) == ".git" {
		return b.Pass.Worktrees.Repository(filepath.Dir(dir))
	}
	return repo, err
}
