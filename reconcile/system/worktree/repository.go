package worktree

import (
	"fmt"
	"path/filepath"
	"strings"

	"reconciler/reconcile/system/fileio"
)

// Repository is what a set of worktrees has in common.
type Repository struct {
	// CommonDir holds the objects, the branches and the config. Its links are resolved.
	CommonDir string
	// Main is the main checkout. It is "" if the repository is bare, or if its git folder
	// is kept elsewhere and it was found through a linked worktree.
	Main string
	// Bare is set for a repository that has only linked worktrees.
	Bare bool
	// Primary is Main, or in a bare repository the worktree of the branch that HEAD names, if any.
	Primary string
}

// Linked is a repository's entry for a linked worktree, whose folder may be missing.
type Linked struct {
	Path   string
	GitDir string
	// Branch is what the HEAD file names, which in a reftable repository is nothing.
	Branch string
	// Err says why the entry cannot be read. Path is then the same as GitDir.
	Err error
}

// Repository returns the repository of the checkout that holds dir, or the bare repository that dir is.
func (r *Resolver) Repository(dir string) (Repository, error) {
	root, err := resolve(dir)
	if err == nil && r.config(root+"/config").bare {
		return bareRepository(root), nil
	}
	found, err := r.locate(dir)
	if err != nil {
		return Repository{}, err
	}
	repo := Repository{CommonDir: fileio.RealPath(found.commonDir)}
	switch {
	case r.localConfig(layout{gitDir: found.commonDir, commonDir: found.commonDir}).bare:
		return bareRepository(repo.CommonDir), nil
	case found.gitDir == found.commonDir:
		repo.Main = found.root
	case filepath.Base(repo.CommonDir) == ".git":
		repo.Main = filepath.Dir(repo.CommonDir)
	}
	repo.Primary = repo.Main
	return repo, nil
}

func bareRepository(commonDir string) Repository {
	repo := Repository{CommonDir: commonDir, Bare: true}
	head, _ := readLine(commonDir + "/HEAD")
	linked, _ := repo.Linked() // Whoever lists them reports the error.
	for _, l := range linked {
		if "refs/heads/"+l.Branch == headTarget(head) {
			repo.Primary = fileio.RealPath(l.Path)
		}
	}
	return repo
}

// Linked lists the linked worktrees. Unlike `git worktree list` it does not look at their
// folders, so one on a dead network mount cannot hold it up.
func (r Repository) Linked() ([]Linked, error) {
	names, err := fileio.Names(r.CommonDir + "/worktrees")
	if err != nil && !fileio.Missing(err) {
		return nil, err
	}
	var all []Linked
	for _, name := range names {
		gitDir := filepath.Join(r.CommonDir, "worktrees", name)
		entry := Linked{Path: gitDir, GitDir: gitDir}
		gitFile, err := readLine(gitDir + "/gitdir")
		switch {
		case fileio.Missing(err): // Git does not count it as a worktree either.
			continue
		case err != nil:
			entry.Err = err
		case filepath.Base(gitFile) != ".git":
			entry.Err = fmt.Errorf("%s/gitdir does not name a .git file; try git worktree repair", gitDir)
		default:
			entry.Path = filepath.Dir(against(gitDir, gitFile))
		}
		head, _ := readLine(gitDir + "/HEAD")
		if headTarget(head) != reftableHead {
			entry.Branch = strings.TrimPrefix(headTarget(head), "refs/heads/")
		}
		all = append(all, entry)
	}
	return all, nil
}

// repoDir returns the folder that stands for a repository: the one that holds its .git or .bare, or
// else the bare repository itself.
func repoDir(commonDir string) string {
	if name := filepath.Base(commonDir); name == ".git" || name == ".bare" {
		return filepath.Dir(commonDir)
	}
	return commonDir
}
