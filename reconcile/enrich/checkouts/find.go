package checkouts

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"reconciler/reconcile"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// selection is a repository, or some of its linked worktrees.
type selection struct {
	worktree.Repository
	only []string // their git folders; nil for the whole repository
}

// repositories returns the repositories that the query's folders are in, each once.
func (r *Reader) repositories(ctx context.Context, q Query) (repos []selection, errs []reconcile.SourceError) {
	type lookup struct {
		dir   string
		found selection
		err   error
	}
	var lookups []*lookup
	for _, dir := range slices.Sorted(maps.Keys(setOf(q.Dirs))) {
		lookups = append(lookups, &lookup{dir: dir})
	}
	each(r, "", lookups, func(l *lookup) {
		l.err = within(ctx, r.timeout(), &l.found, func(ctx context.Context, found *selection) (err error) {
			*found, err = r.lookUp(ctx, l.dir, q.Exact)
			return err
		})
	})
	for _, l := range lookups {
		if errors.Is(l.err, worktree.ErrNoRepository) || errors.Is(l.err, worktree.ErrGone) {
			continue
		}
		if l.err != nil {
			errs = append(errs, reconcile.SourceError{Source: l.dir, Error: l.err.Error()})
			continue
		}
		i := slices.IndexFunc(repos, func(known selection) bool { return fileio.SameFile(known.CommonDir, l.found.CommonDir) })
		if i < 0 {
			repos = append(repos, l.found)
		} else {
			repos[i].add(l.found)
		}
	}
	slices.SortFunc(repos, func(a, b selection) int { return cmp.Compare(a.CommonDir, b.CommonDir) })
	return repos, errs
}

func (r *Reader) lookUp(ctx context.Context, dir string, exact bool) (found selection, err error) {
	if err := r.probe(ctx, dir); err != nil {
		return found, err
	}
	found.Repository, err = r.Resolver.Repository(dir)
	if err != nil || !exact {
		return found, err
	}
	location, err := r.Resolver.Find(ctx, dir)
	if found.Bare && (errors.Is(err, worktree.ErrNoRepository) || fileio.SameFile(dir, found.CommonDir)) {
		return found, nil
	}
	if err == nil && !fileio.SameFile(location.GitDir, found.CommonDir) {
		found.only = []string{location.GitDir}
	}
	return found, err
}

func (s *selection) add(other selection) {
	if s.Main == "" {
		s.Repository = other.Repository
	}
	if s.only == nil || other.only == nil {
		s.only = nil
	} else {
		s.only = append(s.only, other.only...)
	}
}

// worktreesOf returns the selected worktrees, with nothing read from them yet.
func (r *Reader) worktreesOf(s selection) ([]*Assessment, error) {
	var all []*Assessment
	repo := &repository{Repository: s.Repository, reader: r}
	if s.Main != "" && s.only == nil {
		all = append(all, &Assessment{Checkout: Checkout{Path: s.Main, repo: repo, gitDir: s.CommonDir}})
	}
	linked, err := s.Linked()
	slices.SortFunc(linked, func(a, b worktree.Linked) int { return cmp.Compare(a.Path, b.Path) })
	for _, l := range linked {
		if s.only == nil || slices.ContainsFunc(s.only, func(gitDir string) bool { return fileio.SameFile(gitDir, l.GitDir) }) {
			all = append(all, &Assessment{Checkout: Checkout{Path: l.Path, Branch: l.Branch, Err: l.Err, repo: repo, gitDir: l.GitDir}})
		}
	}
	return all, err
}
