package checkouts

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// Touch is a checkout that has work on a path which the base lacks.
type Touch struct {
	*Checkout
	// Paths are the files at or under that path, relative to the top folder.
	Paths []string
}

// Touching returns the checkouts of the given live agents that have changed a file or folder, in the
// repository that path is in. path is absolute, and need not exist. unread lists the checkouts that
// git could not read.
func (r *Reader) Touching(ctx context.Context, path string, agents []agent.Agent) (touches []Touch, unread []string, err error) {
	path = filepath.Join(fileio.RealPath(filepath.Dir(path)), filepath.Base(path))
	dir := path
	for !isDir(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	own, err := r.Resolver.Find(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	if dir == path { // The folder may itself be a link.
		path = fileio.RealPath(path)
	}
	repo, err := r.Resolver.Repository(own.Path)
	if err != nil {
		return nil, nil, err
	}
	all := checkoutsWith(slices.DeleteFunc(slices.Clone(agents), func(a agent.Agent) bool { return !alive(a) || a.Worktree.Repo != own.Repo }))
	r.read(ctx, all, withUpstream)
	for _, c := range all {
		if c.repo != nil && c.repo.CommonDir != repo.CommonDir {
			continue
		}
		if c.Changes == nil {
			unread = append(unread, c.Path)
			continue
		}
		touched := slices.DeleteFunc(slices.Sorted(maps.Keys(setOf(c.touched()))), func(name string) bool {
			return !fileio.Within(path, filepath.Join(own.Path, name))
		})
		if len(touched) > 0 {
			touches = append(touches, Touch{c, touched})
		}
	}
	return touches, unread, nil
}

func isDir(path string) bool {
	info, err := fileio.Stat(path)
	return err == nil && info.IsDir()
}
