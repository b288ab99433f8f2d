package usage

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// A repoFinder names the repository of a folder while it still exists. Worktrees seldom last as
// long as the index does.
type repoFinder struct {
	checkout worktree.Finder
	known    map[string]foundRepo
	removed  map[string]string // see RememberRepo
}

type foundRepo struct {
	name string
	gone bool // the folder is, and name is that of the checkout that held it
}

func newRepoFinder(env config.Env) *repoFinder {
	return &repoFinder{worktree.NewResolver(env).Batch(), map[string]foundRepo{}, map[string]string{}}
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
// have not been read yet. The note is a scope with no tool.
func RememberRepo(ctx context.Context, env config.Env, dir string) error {
	b := batch{scopes: map[int64]*Scope{}}
	b.addScope(&Scope{Dir: dir, Repo: newRepoFinder(env).lookUp(ctx, dir).name})
	index, err := Open(ctx, IndexPath(env))
	if err != nil {
		return err
	}
	defer index.Close()
	return index.save(&b)
}
