package land

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"reconciler/reconcile/system/fileio"
)

// baseCheckout returns the checkout that has the base, or "". It fails if git is busy with the base.
func (l *Landing) baseCheckout(ctx context.Context) (string, error) {
	if l.isBeingRebased() {
		return "", fmt.Errorf("%s is being rebased or bisected; finish that first", l.Base)
	}
	fields, err := l.git().list(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return "", err
	}
	var found []string
	var path string
	for _, field := range fields {
		if strings.HasPrefix(field, "worktree ") {
			path = strings.TrimPrefix(field, "worktree ")
		} else if field == "branch "+heads+l.Base {
			found = append(found, path)
		}
	}
	if len(found) == 0 {
		return "", nil
	}
	if len(found) > 1 {
		return "", fmt.Errorf("%s is checked out more than once, in %s", l.Base, Some(found))
	}
	// For a submodule, git lists the git folder in place of the checkout.
	top, err := l.Git.in(found[0]).read(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", fmt.Errorf("%s is checked out in %s, which cannot be read: %w", l.Base, found[0], err)
	}
	return top, l.Git.in(top).CheckNoOperation(ctx)
}

// isBeingRebased looks at every checkout, since a rebase or a bisection detaches HEAD from its branch.
func (l *Landing) isBeingRebased() bool {
	gitDirs := []string{l.Repo.CommonDir}
	linked, _ := l.Repo.Linked() // git reports it next
	for _, w := range linked {
		gitDirs = append(gitDirs, w.GitDir)
	}
	for _, gitDir := range gitDirs {
		for _, file := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
			name, _ := os.ReadFile(filepath.Join(gitDir, file))
			if strings.TrimPrefix(strings.TrimSpace(string(name)), heads) == l.Base {
				return true
			}
		}
	}
	return false
}

// CheckNoOperation fails if a merge, or something like it, is unfinished in the checkout.
func (g Git) CheckNoOperation(ctx context.Context) error {
	gitDir, err := g.read(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	for _, name := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer", "rebase-merge", "rebase-apply"} {
		if exists(filepath.Join(gitDir, name)) {
			return fmt.Errorf("a merge, rebase, cherry-pick or revert is unfinished in %s", g.Dir)
		}
	}
	return nil
}

// checkNothingInTheWay fails if going from one tree to another would touch an edited, untracked or
// ignored file of git's checkout. Git itself would overwrite an ignored one.
func (l *Landing) checkNothingInTheWay(ctx context.Context, git Git, from, to string) error {
	changes, err := git.changes(ctx, from, to)
	if err != nil {
		return err
	}
	entries, err := git.list(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
	if err != nil {
		return err
	}
	var found []string
	for _, entry := range entries {
		state, path := entry[:2], entry[3:]
		if changes[path] != "" || strings.Contains(state, "U") {
			found = append(found, path)
		}
	}
	deleted := map[string]bool{} // in lower case, since on macOS a file may only change its case
	for path, letter := range changes {
		if letter == "D" {
			deleted[strings.ToLower(path)] = true
		}
	}
	for path, letter := range changes {
		if letter == "A" {
			found = append(found, slices.DeleteFunc(occupants(git.Dir, path), func(file string) bool { return deleted[strings.ToLower(file)] })...)
		}
	}
	if len(found) == 0 {
		return nil
	}
	slices.Sort(found)
	return fmt.Errorf("your own changes in %s are in the way: %s; commit, stash or move them", git.Dir, Some(slices.Compact(found)))
}

// watchFiles returns a function that reports whether the files of a move are still as they are now,
// and none of them is staged. If it cannot tell, it reports false.
func watchFiles(ctx context.Context, git Git, m move) (isUntouched func(context.Context) bool) {
	changes, changesErr := git.changes(ctx, m.From, m.To)
	stamps := func() map[string]fileio.Stamp {
		all := map[string]fileio.Stamp{}
		for path := range changes {
			var stat unix.Stat_t
			if unix.Lstat(filepath.Join(git.Dir, path), &stat) == nil {
				all[path] = fileio.StampOf(&stat)
			}
		}
		return all
	}
	before := stamps()
	return func(ctx context.Context) bool {
		staged, err := git.list(ctx, "diff-index", "--cached", "-z", "--name-only", "HEAD", "--")
		isStaged := slices.ContainsFunc(staged, func(path string) bool { return changes[path] != "" })
		return changesErr == nil && err == nil && !isStaged && maps.Equal(before, stamps())
	}
}

// occupants returns the files that would have to go for a new file to be made at path.
func occupants(root, path string) (files []string) {
	parts := strings.Split(path, "/")
	for n := 1; n < len(parts); n++ {
		parent := filepath.Join(parts[:n]...)
		info, err := os.Lstat(filepath.Join(root, parent))
		if err != nil {
			return nil
		}
		if !info.IsDir() {
			return []string{parent}
		}
	}
	_ = filepath.WalkDir(filepath.Join(root, path), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, strings.TrimPrefix(file, root+"/"))
		}
		return nil // git refuses what it cannot read
	})
	return files
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
