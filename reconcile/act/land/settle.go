package land

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
)

// settle makes the base and its checkout agree after a move. Git changes the files, then the index and
// then the branch, so if it failed or was killed, some files may be ahead of the branch.
func (l *Landing) settle(ctx context.Context, m move) error {
	isMover := func(table *process.Table, info process.Info) bool {
		args := table.Args(info.PID)
		return slices.Contains(args, m.To) && (slices.Contains(args, "--no-overwrite-ignore") || slices.Contains(args, "update-ref"))
	}
	for anyProcess(isMover) {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	if m.Checkout == "" || !exists(m.Checkout) {
		return l.removeStaleLocks(ctx, l.git(), m)
	}
	git := l.Git.in(m.Checkout)
	common, err := git.read(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil || !fileio.SameFile(common, l.Repo.CommonDir) {
		return err
	}
	if err := l.removeStaleLocks(ctx, git, m); err != nil {
		return err
	}
	moved, err := git.contains(ctx, heads+m.Base, m.To)
	if moved || err != nil {
		return err
	}
	branch, _ := git.read(ctx, "symbolic-ref", "--quiet", "HEAD") // it fails for a detached HEAD
	if branch != heads+m.Base {
		return nil // the owner has gone on from there
	}
	return putBack(ctx, git, m)
}

func anyProcess(matches func(*process.Table, process.Info) bool) bool {
	table := process.NewTable()
	all, _ := table.All() // the removal of the scratch worktree reports it
	return slices.ContainsFunc(all, func(info process.Info) bool { return matches(table, info) })
}

// removeStaleLocks removes the locks of a git that was killed during the move. One counts as that git's
// if it is no older than the record, stays as it is for a second, and no git runs in the checkout.
func (l *Landing) removeStaleLocks(ctx context.Context, git Git, m move) error {
	began, err := os.Stat(l.recordPath())
	if err != nil {
		return err
	}
	stamps := map[string]fileio.Stamp{}
	gitDir, err := git.read(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	for _, path := range []string{gitDir + "/index.lock", gitDir + "/HEAD.lock", gitDir + "/ORIG_HEAD.lock", l.Repo.CommonDir + "/" + heads + m.Base + ".lock"} {
		info, err := os.Lstat(path)
		if err == nil && !info.ModTime().Before(began.ModTime()) {
			stamps[path] = fileio.StampAt(path)
		}
	}
	if len(stamps) == 0 {
		return nil
	}
	time.Sleep(time.Second)
	busy := anyProcess(func(table *process.Table, info process.Info) bool {
		return info.Name == "git" && fileio.Within(git.Dir, table.Dir(info.PID))
	})
	var errs []error
	for path, stamp := range stamps {
		switch {
		case fileio.StampAt(path) != stamp:
		case busy:
			errs = append(errs, fmt.Errorf("a git in %s may hold %s; try again once it has ended", git.Dir, path))
		default:
			errs = append(errs, os.Remove(path))
		}
	}
	return errors.Join(errs...)
}

// putBack returns to HEAD the files that a move has changed. It takes only what is missing, empty or
// exactly as the move would leave it, since anything else is the owner's edit.
func putBack(ctx context.Context, git Git, m move) error {
	changes, err := git.changes(ctx, m.From, m.To)
	if err != nil {
		return err
	}
	ahead, err := git.changes(ctx, "HEAD", m.To)
	if err != nil {
		return err
	}
	owners, err := ownersEdits(ctx, git, m.To)
	if err != nil {
		return err
	}
	var paths, tracked []string
	for path, letter := range ahead {
		info, err := os.Lstat(filepath.Join(git.Dir, path))
		isFile := err == nil && !info.IsDir()
		if changes[path] == "" || owners[path] || isFile && letter == "D" {
			continue
		}
		if isFile {
			if err := removeWithEmptyParents(git.Dir, path); err != nil {
				return err
			}
		}
		paths = append(paths, path)
		if letter != "A" {
			tracked = append(tracked, path)
		}
	}
	if err := git.onPaths(ctx, paths, "reset", "--quiet", "HEAD"); err != nil || len(tracked) == 0 {
		return err
	}
	_, err = git.feed(ctx, strings.Join(tracked, "\x00"), "checkout-index", "--index", "--quiet", "-z", "--stdin")
	if saidNo(err) { // something of the owner's is in a file's place, and stays
		return nil
	}
	return err
}

// ownersEdits returns the files with content that a commit does not have, and those staged with content
// that HEAD does not have either.
func ownersEdits(ctx context.Context, git Git, commit string) (map[string]bool, error) {
	dir, err := os.MkdirTemp("", "reconciler-land-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	apart := git.with("GIT_INDEX_FILE="+dir+"/index").configured("core.splitIndex", "false")
	if _, err := apart.read(ctx, "read-tree", commit); err != nil {
		return nil, err
	}
	if _, err := apart.read(ctx, "update-index", "-q", "--refresh"); err != nil {
		return nil, err
	}
	differing, filesErr := apart.list(ctx, "diff-files", "-z", "--name-only")
	staged, stagedErr := git.list(ctx, "diff-index", "--cached", "-z", "--name-only", "HEAD", "--")
	unlike, unlikeErr := git.list(ctx, "diff-index", "--cached", "-z", "--name-only", commit, "--")
	edits := map[string]bool{}
	for _, path := range differing {
		info, err := os.Lstat(filepath.Join(git.Dir, path))
		edits[path] = err == nil && info.Mode().Type() != fs.ModeDir && info.Size() > 0
	}
	slices.Sort(unlike)
	for _, path := range staged {
		_, isUnlike := slices.BinarySearch(unlike, path)
		edits[path] = edits[path] || isUnlike
	}
	return edits, errors.Join(filesErr, stagedErr, unlikeErr)
}

func removeWithEmptyParents(root, path string) error {
	if dir := filepath.Join(root, filepath.Dir(path)); fileio.RealPath(dir) != dir {
		return nil // a link has taken a folder's place, so this is some other file
	}
	if err := os.Remove(filepath.Join(root, path)); err != nil {
		return err
	}
	for dir := filepath.Dir(path); dir != "." && os.Remove(filepath.Join(root, dir)) == nil; {
		dir = filepath.Dir(dir)
	}
	return nil
}
