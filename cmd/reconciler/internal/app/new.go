package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"reconciler/reconcile"
	"reconciler/reconcile/act/launch"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
	"reconciler/resources/catalogue"
)

// NewAgent is an agent to start.
type NewAgent struct {
	// Dir is a folder in its repository. With Here, it works there.
	Dir          string
	Name, Prompt string
	// Tool and Base are empty for the defaults.
	Tool, Base string
	Here       bool
	Args       []string
	// Progress, which may be nil, gets what the setup writes to its standard error.
	Progress io.Writer
}

// Start makes a branch and a worktree, and starts an agent there. If that fails it leaves nothing behind.
func (b *Backend) Start(ctx context.Context, from Caller, n NewAgent) (Launched, error) {
	spec, err := b.checkNew(ctx, from, n)
	if err != nil {
		return Launched{}, err
	}
	spec.Session.Dir = fileio.RealPath(n.Dir)
	checkout, _ := b.Pass.Worktrees.Find(ctx, n.Dir) // with Here it may be outside git
	var tree *launch.Worktree
	if !n.Here {
		tree, err = b.planWorktree(ctx, n)
		if err != nil {
			return Launched{}, err
		}
		spec.Session.Dir = tree.Path
	}
	if !reconcile.Allow(b.Config.Allow).Admits(spec.Session.Dir, checkout.Repo) {
		return Launched{}, fmt.Errorf("[allow] would keep an agent in %s out of the list", spec.Session.Dir)
	}
	if tree == nil {
		result, _, err := b.startInTurn(ctx, from, spec, n)
		return result, err
	}
	if err := tree.Make(ctx); err != nil {
		return Launched{}, err
	}
	spec.Session.Dir, spec.Session.GitDir = tree.Path, tree.Repo.CommonDir
	before := tree.State(ctx)
	result, running, err := b.startInTurn(ctx, from, spec, n)
	switch {
	case err == nil || running:
		return result, err
	case tree.State(ctx) != before:
		return result, fmt.Errorf("%w; %s has changes, so it stays", err, tree.Path)
	}
	return result, errors.Join(err, tree.Undo(ctx))
}

func (b *Backend) startInTurn(ctx context.Context, from Caller, spec launch.Spec, n NewAgent) (result Launched, running bool, err error) {
	lock, err := b.lockLaunches(ctx)
	if err != nil {
		return result, false, err
	}
	defer lock.Close()
	if err := b.checkNameIsFree(ctx, n.Name); err != nil { // another command may have taken it since
		return result, false, err
	}
	result, running, err = b.launch(ctx, from, spec, n.Prompt != "")
	if err != nil {
		return result, running, fmt.Errorf("%s: %w", spec.Session.Tool, err)
	}
	return result, true, b.journalled(from, result.Agent, "new", func() error { return nil })
}

// checkNew finds what it can before anything is made.
func (b *Backend) checkNew(ctx context.Context, from Caller, n NewAgent) (spec launch.Spec, err error) {
	if err := b.checkAllowed(from); err != nil {
		return spec, err
	}
	tool := catalogue.Lookup(cmp.Or(n.Tool, b.Config.Sessions.Tool))
	if !tool.Resumes() {
		return spec, invalidf("%.40q is not a tool that can be started: use %s", cmp.Or(n.Tool, b.Config.Sessions.Tool), strings.Join(catalogue.Resumable(), ", "))
	}
	if err := agent.CheckName(n.Name); err != nil {
		return spec, InvalidError{err}
	}
	if strings.HasPrefix(n.Name, "-") || n.Name != strings.TrimSpace(n.Name) || !n.Here && (!worktree.ValidBranch(n.Name) || n.Name == "HEAD") {
		return spec, invalidf("%q cannot be the name of a branch", n.Name)
	}
	spec, err = launch.NewSpec(b.Config, tool, n.Name, n.Prompt, n.Args)
	if err != nil {
		return spec, InvalidError{err}
	}
	// A login shell may have more on its PATH, so then the launcher looks.
	if _, err := launch.LookPath(b.Config.Env, spec.Argv[0]); err != nil && !b.environment(from, spec.Env).Login {
		return spec, err
	}
	return spec, cmp.Or(b.opener(from).Check(), b.checkNameIsFree(ctx, n.Name))
}

func (b *Backend) checkNameIsFree(ctx context.Context, name string) error {
	all := b.Snapshot(ctx, Query{})
	for _, a := range slices.Concat(all.Agents, all.Lost, b.Stopped(all)) {
		if !strings.EqualFold(a.Name, name) {
			continue
		}
		if a.State == agent.Gone {
			return fmt.Errorf("a session is named %q already; `reconciler resume %s` opens it", a.Name, a.ID.Short())
		}
		return fmt.Errorf("%s (%s) is named %q already", a.ID.Short(), a.Tool, a.Name)
	}
	return nil
}

func (b *Backend) planWorktree(ctx context.Context, n NewAgent) (*launch.Worktree, error) {
	repo, err := b.Pass.Worktrees.Repository(n.Dir)
	if err != nil {
		return nil, fmt.Errorf("%w; --here starts an agent with no worktree", err)
	}
	tree := b.worktreeAt(repo, launch.PathFor(b.Config.Sessions.Folder, repo, n.Name), n.Name, n.Progress)
	if n.Base != "" {
		return tree, tree.Resolve(ctx, n.Dir, n.Base)
	}
	_, tree.Base, err = b.CheckoutReader().StartPoint(ctx, repo)
	return tree, err
}

func (b *Backend) worktreeAt(repo worktree.Repository, path, branch string, progress io.Writer) *launch.Worktree {
	return &launch.Worktree{
		Resolver: b.Pass.Worktrees, Repo: repo, Path: path, Branch: branch, Output: progress, Env: launch.Inheritable(b.Config.Env),
		Setup: b.Config.RepoAt(repo.Main, repo.Primary, repo.CommonDir).Setup,
	}
}

// KnownRepos returns the main checkouts of the repositories that the config names, or in which a session has run.
func (b *Backend) KnownRepos(all reconcile.Snapshot) (dirs []string) {
	var candidates []string
	for _, repo := range b.Config.Repos {
		candidates = append(candidates, repo.Path)
	}
	stored, _ := b.sessions.All() // the snapshot reports a failure
	for _, a := range all.Rows() {
		if a.Source != agent.Fleet.Name {
			candidates = append(candidates, a.Worktree.Path)
		}
	}
	for _, s := range stored {
		if reconcile.Allow(b.Config.Allow).Admits(s.Dir, s.Worktree.Repo) {
			candidates = append(candidates, s.GitDir)
		}
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(candidates))) {
		if _, err := fileio.Stat(dir); err != nil {
			continue
		}
		if repo, err := b.Pass.Worktrees.Repository(dir); err == nil {
			dirs = append(dirs, cmp.Or(repo.Main, repo.CommonDir))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(dirs)))
}
