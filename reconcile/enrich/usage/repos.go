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
}

type foundRepo struct {
	name string
	gone bool // the folder is, and name is that of the checkout that held it
}

func newRepoFinder(env config.Env) *repoFinder {
	return &repoFinder{worktree.NewResolver(env).Batch(), map[string]foundRepo{}}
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
	switch _, err := fileio.Stat(dir); {
	case fileio.Missing(err):
		found = foundRepo{name: f.lookUp(ctx, filepath.Dir(dir)).name, gone: true}
	case !errors.Is(err, fileio.ErrHung):
		if checkout, err := f.checkout(ctx, dir); err == nil {
			found.name = checkout.RepoName()
		}
	}
	f.known[dir] = found
	return found
}
