package worktree

import (
	"path/filepath"

	"reconciler/reconcile/system/fileio"
)

// jjLayoutAt finds a Jujutsu workspace, which has no .git but shares the git repository that stores
// its commits. It has no current branch.
func (r *Resolver) jjLayoutAt(root string) (found layout, ok bool) {
	jj := filepath.Join(root, ".jj")
	repo := filepath.Join(jj, "repo")
	// In any workspace but the first, repo is a file that names the first one's.
	if target, err := r.knownLine(repo); err == nil {
		repo = against(jj, target)
	} else if fileio.Missing(err) {
		return layout{}, false
	}
	store := filepath.Join(repo, "store")
	target, err := r.knownLine(filepath.Join(store, "git_target"))
	if err != nil {
		return layout{}, false
	}
	return layout{root: root, gitDir: jj, commonDir: commonDir(against(store, target))}, true
}
