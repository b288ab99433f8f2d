package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"reconciler/reconcile/act/land"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// LandOptions are the flags of `land`.
type LandOptions struct {
	Squash bool
	// Keep leaves the agent running, and its worktree in place.
	Keep bool
	// DryRun keeps the plan from cleaning up after a land that was killed.
	DryRun bool
}

// landing is one agent's [Land].
type landing struct {
	land.Landing
	backend *Backend
	from    Caller
	agent   agent.Agent
	// merges, stops and removal are the steps that the proposal has. removal is nil if the worktree stays.
	merges, stops bool
	removal       *checkouts.Assessment
}

// PlanLand proposes to land an agent's branch. With a refusal it returns the lines that it has so far.
func (b *Backend) PlanLand(ctx context.Context, from Caller, a agent.Agent, options LandOptions) (p Proposal, err error) {
	if err := b.checkMayLand(from); err != nil {
		return p, err
	}
	l, err := b.newLanding(ctx, from, a, options)
	if err != nil {
		return p, err
	}
	checkout, err := l.readIdle(ctx)
	if err != nil {
		return p, err
	}
	if err := l.planMerge(ctx, &p, checkout); err != nil {
		return p, err
	}
	if !options.Keep {
		l.planEnd(ctx, &p)
	}
	p.Commit, p.run = l.Commit, l.run
	if l.merges {
		p.Question = fmt.Sprintf("Land %s at %.7s on %s?", l.Branch, l.Commit, l.Base)
	} else if l.stops || l.removal != nil {
		p.Question = fmt.Sprintf("Finish landing %s at %.7s?", l.Branch, l.Commit)
	}
	return p, nil
}

func (b *Backend) newLanding(ctx context.Context, from Caller, a agent.Agent, options LandOptions) (*landing, error) {
	switch {
	case a.Source == agent.Fleet.Name:
		return nil, fmt.Errorf("%s is on another host, and the fleet is read-only", a.Label)
	case a.Worktree.Path == "":
		return nil, fmt.Errorf("%s is in no git checkout", a.Label)
	case a.Worktree.Branch == "":
		return nil, fmt.Errorf("%s is on no branch", a.Label)
	}
	repo, err := b.repositoryOf(a)
	if err != nil {
		return nil, err
	}
	settings := b.Config.RepoAt(repo.Main, repo.Primary, repo.CommonDir)
	l := &landing{backend: b, from: from, agent: a, Landing: land.Landing{
		Git: b.ownersGit(from, ""), Resolver: b.Pass.Worktrees, Repo: repo, Worktree: a.Worktree.Path, Branch: a.Worktree.Branch,
		Squash: options.Squash, Setup: settings.Setup, Check: settings.Check,
	}}
	if !options.DryRun {
		if err := errors.Join(l.CleanUp(ctx), b.recoverRemovals(ctx, cmp.Or(repo.Main, repo.CommonDir))); err != nil {
			return nil, fmt.Errorf("cleaning up after an earlier land: %w", err)
		}
	}
	l.Base, err = b.CheckoutReader().BaseBranch(ctx, repo)
	if err == nil && l.Base == l.Branch {
		err = fmt.Errorf("%s works on %s itself, so there is nothing to merge", a.Label, l.Base)
	}
	return l, err
}

// repositoryOf also knows that of an agent whose worktree has been removed.
func (b *Backend) repositoryOf(a agent.Agent) (worktree.Repository, error) {
	repo, err := b.Pass.Worktrees.Repository(a.Worktree.Path)
	if err == nil && isCheckout(a.Worktree.Path) {
		return repo, nil
	}
	dir := a.Worktree.RepoDir
	stored, _ := b.sessions.All() // the snapshot reports a failure
	if i := slices.IndexFunc(stored, func(s *sessions.Session) bool { return s.ID == a.ID && s.GitDir != "" }); i >= 0 {
		dir = stored[i].GitDir
	}
	if dir == "" {
		return repo, cmp.Or(err, fmt.Errorf("%s is no longer a git checkout", a.Worktree.Path))
	}
	return b.repositoryAt(dir)
}

func isCheckout(dir string) bool {
	_, err := os.Lstat(dir + "/.git")
	return !fileio.Missing(err)
}

// readIdle reads afresh that nobody works in the worktree, and that all of its work is committed. It
// returns nil if the worktree has been removed.
func (l *landing) readIdle(ctx context.Context) (*checkouts.Checkout, error) {
	all := l.backend.Snapshot(ctx, Query{})
	isListed := false
	for _, other := range all.Agents {
		isOurs := other.ID == l.agent.ID || l.agent.ProcessOnly && l.agent.ContinuesAs(other)
		isListed = isListed || isOurs
		if isOurs && InTurn(&other) {
			return nil, fmt.Errorf("%s is in the middle of a turn", l.agent.Label)
		}
		if other.Worktree.Path == l.Worktree && InTurn(&other) {
			return nil, fmt.Errorf("%s is in the middle of a turn in the same worktree", other.Label)
		}
	}
	if !isListed && l.agent.State != agent.Gone && all.SourceFailed() {
		return nil, fmt.Errorf("%s cannot be seen now; `reconciler doctor` says why", l.agent.Label)
	}
	if !isCheckout(l.Worktree) {
		linked, err := l.Repo.Linked()
		for _, w := range linked {
			if w.Branch == l.Branch && isCheckout(w.Path) {
				return nil, fmt.Errorf("%s is now checked out in %s, which is not this agent's worktree", l.Branch, l.path(w.Path))
			}
		}
		return nil, err
	}
	reader := l.backend.CheckoutReader()
	reader.Timeout = ownersTimeout
	checkout := reader.Checkout(ctx, l.Worktree)
	tracked, untracked := checkout.Unsaved()
	switch {
	case checkout.Changes == nil:
		return nil, checkout.Err
	case checkout.Branch != l.Branch:
		return nil, fmt.Errorf("%s no longer has %s checked out", l.path(l.Worktree), l.Branch)
	case checkout.Uncommitted > 0:
		return nil, fmt.Errorf("%s has uncommitted changes to %s; have the agent commit them, or do that yourself", l.path(l.Worktree), land.Some(slices.Concat(tracked, untracked)))
	}
	return checkout, l.backend.ownersGit(l.from, l.Worktree).CheckNoOperation(ctx)
}

func (l *landing) path(path string) string { return l.backend.Config.Env.Abbreviate(path) }

func (l *landing) planMerge(ctx context.Context, p *Proposal, checkout *checkouts.Checkout) error {
	plan, err := l.Plan(ctx)
	switch {
	case plan.Landed && checkout != nil && checkout.NeverCommitted() && len(plan.Commits) == 0:
		return fmt.Errorf("%s has no commits to land; `reconciler stop` and `reconciler worktrees remove` discard it", l.Branch)
	case plan.Landed:
		p.addf("%s has %s at %.7s already.", l.Base, l.Branch, l.Commit)
		return nil
	case checkout != nil && checkout.Merged && len(plan.Commits) > 0: // such as by a pull request
		p.addf("%s has the changes of %s at %.7s already.", checkout.Base, l.Branch, l.Commit)
		return nil
	case len(plan.Commits) == 0:
		return err
	}
	l.merges = true
	verb := "Merge"
	if l.Squash {
		verb = "Squash"
	}
	p.addf("%s %s at %.7s into the local %s:", verb, l.Branch, l.Commit, l.Base)
	p.addList(plan.Commits)
	if err != nil {
		return err
	}
	switch {
	case len(l.Check) == 0:
		p.addf("Run no check, since the config has no [[repo]] check for this repository.")
	case len(l.Setup) > 0:
		p.addf("Run `%s` and `%s` on the merged result.", land.CommandLine(l.Setup), land.CommandLine(l.Check))
	default:
		p.addf("Run `%s` on the merged result.", land.CommandLine(l.Check))
	}
	if plan.Checkout != "" {
		p.addf("Move %s, and update its files in %s. Nothing is pushed.", l.Base, l.path(plan.Checkout))
	} else {
		p.addf("Move %s. Nothing is pushed.", l.Base)
	}
	return nil
}

// planEnd adds the stop and the removal. What prevents those does not prevent the merge.
func (l *landing) planEnd(ctx context.Context, p *Proposal) {
	stops, err := l.backend.PlanStop(ctx, l.agent)
	switch {
	case err != nil:
		p.addf("Do not stop %v.", err)
	case stops[0].Agent.State == agent.Unknown:
		p.addf("Stop %s. Its state is unknown, so it may be working.", l.agent.Label)
	case stops[0].Agent.State != agent.Gone:
		p.addf("Stop %s and what it started. A draft that was not sent is lost.", l.agent.Label)
	case len(stops[0].Processes) > 0:
		p.addf("End what %s has left running.", l.agent.Label)
	}
	l.stops = err == nil && (stops[0].Agent.State != agent.Gone || len(stops[0].Processes) > 0)
	if !isCheckout(l.Worktree) {
		return
	}
	w, err := l.backend.planDiscard(ctx, l.Worktree, checkouts.Discarding{Vacated: true})
	if err != nil {
		p.addf("Keep %s: %v.", l.path(l.Worktree), err)
		return
	}
	if w.Keep != "" {
		p.addf("Keep %s: %s.", l.path(l.Worktree), w.Keep)
		return
	}
	l.removal = w
	l.backend.proposeRemoval(p, w)
}

func (l *landing) run(ctx context.Context, progress Progress) error {
	ready := func(ctx context.Context) error {
		_, err := l.readIdle(ctx)
		return err
	}
	if l.merges {
		l.Git.Output = progress.Output
		err := l.backend.journalled(l.from, l.agent, Land, func() error {
			tip, err := l.Run(ctx, progress.Say, ready)
			if tip != "" {
				progress.Say(fmt.Sprintf("Landed %s: %s is at %.7s.", l.Branch, l.Base, tip))
			} else if err == nil {
				progress.Say(fmt.Sprintf("%s has the changes of %s already.", l.Base, l.Branch))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if !l.stops && l.removal == nil {
		return nil
	}
	if err := cmp.Or(ready(ctx), l.CheckUnmoved(ctx)); err != nil {
		return fmt.Errorf("%.7s has landed, but the agent and its worktree stay: %w", l.Commit, err)
	}
	return l.end(ctx, progress)
}

func (l *landing) end(ctx context.Context, progress Progress) error {
	// A lost session that has landed is stopped too, so that it no longer counts as lost.
	if l.stops || l.agent.State == agent.Gone && l.agent.ID != "" {
		if _, err := l.backend.Do(ctx, l.from, Action{Verb: Stop, Agents: []agent.Agent{l.agent}}); err != nil {
			return fmt.Errorf("%.7s has landed, but the stop failed: %w", l.Commit, err)
		}
	}
	if l.stops {
		progress.Say("Stopped " + l.agent.Label + ".")
	}
	if l.removal == nil {
		return nil
	}
	l.awaitUnlisted(ctx)
	err := l.backend.discard(ctx, l.from, l.agent, l.removal, progress)
	if kept, ok := errors.AsType[keptError](err); ok {
		progress.Say(fmt.Sprintf("Kept %s: %s.", kept.path, kept.reason))
		return nil
	}
	return err
}

// awaitUnlisted waits for the stopped session to leave the list. One in a shared server stays there for
// some seconds after its last turn, and would keep its own worktree in use.
func (l *landing) awaitUnlisted(ctx context.Context) {
	isLeaving := func(a agent.Agent) bool {
		return a.Tool == l.agent.Tool && a.KnownAs(l.agent.SessionID()) && a.State == agent.Idle && a.Terminal.TTY == ""
	}
	deadline := time.Now().Add(8 * time.Second)
	for l.stops && ctx.Err() == nil && time.Now().Before(deadline) && slices.ContainsFunc(l.backend.Snapshot(ctx, Query{}).Agents, isLeaving) {
		time.Sleep(200 * time.Millisecond)
	}
}
