package usage

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/worktree"
)

// A repoFinder names the repository of a folder while it still exists. Worktrees seldom last as
// long as the index does.
type repoFinder struct {
	checkout worktree.Finder
	known    map[string]foundRepo
	removed  map[string]string // the repositories of worktrees that hooks or a prune have noted
}

type foundRepo struct {
	name string
	gone bool // the folder is, and name is that of the checkout that held it
}

func newRepoFinder(env config.Env) *repoFinder {
	f := &repoFinder{worktree.NewResolver(env).Batch(), map[string]foundRepo{}, map[string]string{}}
	for _, noted := range records.ReadPlaces(env.StateDir()).Worktrees {
		f.removed[noted.Path] = noted.Repo
	}
	return f
}

// find returns the repository of a scope, or "". The checkout outranks what the agent recorded, so
// that all tools agree.
func (f *repoFinder) find(ctx context.Context, s *Scope) string {
	found := f.lookUp(ctx, s.Dir)
	if found.gone {
		return cmp.Or(s.Repo, found.name)
	}
	return cmp.Or(found.name, s.Repo)
}

func (f *repoFinder) lookUp(ctx context.Context, dir string) foundRepo {
	found, ok := f.known[dir]
	if ok || !filepath.IsAbs(dir) {
		return found
	}
	_, err := fileio.Stat(dir)
	switch {
	case fileio.Missing(err):
		found = foundRepo{name: cmp.Or(f.removed[dir], f.lookUp(ctx, filepath.Dir(dir)).name), gone: true}
	case !errors.Is(err, fileio.ErrHung):
		if checkout, err := f.checkout(ctx, dir); err == nil {
			found.name = checkout.RepoName()
		}
	}
	f.known[dir] = found
	return found
}

// RememberRepo notes the repository of a worktree that is about to be removed, for the transcripts that
// have not been read yet.
func RememberRepo(ctx context.Context, env config.Env, dir string) error {
	noted := records.Worktree{Path: dir, Repo: newRepoFinder(env).lookUp(ctx, dir).name}
	return records.AddPlaces(ctx, env.StateDir(), records.Places{Worktrees: []records.Worktree{noted}})
}
