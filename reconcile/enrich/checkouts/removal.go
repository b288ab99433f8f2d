package checkouts

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"reconciler/reconcile/system/statedir"
)

// A removal takes a worktree away so that nothing is lost if it is killed, or if someone writes there.
//
// It renames the worktree's git folder and then the worktree, so no new writer can find either. It
// compares them with what was checked, and renames them back if they differ. Only then does it mark
// its record and delete. After a kill, [Reader.Recover] undoes a removal that has no mark, and
// finishes one that has.
//
// The record is a folder in the repository's git folder. It holds the file "paths" (a version, the
// worktree's path and its git folder's name, each ended by a NUL), the folder "git", and the mark.
type removal struct {
	record       string
	path, gitDir string // where the worktree and its git folder belong
}

const (
	recordsName   = "reconciler-removals"
	recordVersion = "1"
)

func (m removal) movedGitDir() string { return m.record + "/git" }
func (m removal) mark() string        { return m.record + "/deleting" }

// movedPath is beside the worktree, since a rename cannot leave the filesystem.
func (m removal) movedPath() string {
	return filepath.Join(filepath.Dir(m.path), ".reconciler-removing-"+filepath.Base(m.record))
}

// removeChecked removes a worktree unless it is in use, or differs from w.checked and w.checkedGit.
func (w *Assessment) removeChecked(ctx context.Context) (kept string, err error) {
	unlock, err := lockRemovals(ctx, w.repo.CommonDir)
	if err != nil {
		return "", err
	}
	defer unlock()
	kept, err = w.changedAt(ctx, w.Path, w.gitDir)
	if kept != "" || err != nil {
		return kept, err
	}
	m, err := beginRemoval(w)
	if err == nil {
		kept, err = w.changedAt(ctx, m.movedPath(), m.movedGitDir())
	}
	if kept == "" && err == nil {
		err = os.WriteFile(m.mark(), nil, 0o600)
	}
	if kept != "" || err != nil {
		return kept, errors.Join(err, m.undo())
	}
	return "", m.finish(w.checked)
}

// changedAt looks at processes first: one that ends after that has written its files by then.
func (w *Assessment) changedAt(ctx context.Context, path, gitDir string) (reason string, err error) {
	processes, err := readProcessUse(ctx)
	if err != nil {
		return "", err
	}
	if user := processes.userOf(path); user != "" {
		return user, nil
	}
	files, reason, err := takeInventory(ctx, path)
	if reason != "" || err != nil {
		return reason, err
	}
	gitFiles, err := gitDirFiles(ctx, gitDir)
	if err == nil && (!slices.Equal(files, w.checked) || !slices.Equal(gitFiles, w.checkedGit)) {
		reason = "it changed while it was being checked"
	}
	return reason, err
}

func beginRemoval(w *Assessment) (removal, error) {
	m := removal{filepath.Join(w.repo.CommonDir, recordsName, rand.Text()[:10]), w.Path, w.gitDir}
	if err := os.MkdirAll(m.record, 0o777); err != nil {
		return m, err
	}
	paths := terminated([]string{recordVersion, m.path, filepath.Base(m.gitDir)}, "\x00")
	if err := os.WriteFile(m.record+"/paths", []byte(paths), 0o666); err != nil {
		return m, err
	}
	if err := os.Rename(m.gitDir, m.movedGitDir()); err != nil {
		return m, err
	}
	return m, os.Rename(m.path, m.movedPath())
}

// undo puts the worktree back. If someone has made a new folder of that name, it goes beside that.
func (m removal) undo() error {
	if !exists(m.movedGitDir()) {
		return m.dropRecord()
	}
	path, gitDir := m.path, freeName(m.gitDir)
	if exists(m.movedPath()) {
		path = freeName(m.path)
		if err := os.Rename(m.movedPath(), path); err != nil {
			return err
		}
	} else if !exists(path + "/.git") {
		return fmt.Errorf("%s is missing, and may be on a disk that is not mounted", m.movedPath())
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(gitDir), 0o777), os.Rename(m.movedGitDir(), gitDir)); err != nil {
		return err
	}
	if path == m.path && gitDir == m.gitDir {
		return m.dropRecord()
	}
	var moved error
	if path != m.path {
		moved = fmt.Errorf("%s was made anew during its removal, so the old worktree is now %s", m.path, path)
	}
	return errors.Join(moved, os.WriteFile(gitDir+"/gitdir", []byte(path+"/.git\n"), 0o666),
		os.WriteFile(path+"/.git", []byte("gitdir: "+gitDir+"\n"), 0o666), m.dropRecord())
}

// finish deletes the files. Whatever was written since they were listed stays, under a visible name.
func (m removal) finish(files inventory) error {
	failure := files.deleteFrom(m.movedPath())
	if !exists(m.movedPath()) {
		return m.dropRecord()
	}
	rest := freeName(m.path)
	if err := os.Rename(m.movedPath(), rest); err != nil {
		return err
	}
	left := fmt.Errorf("%s is no longer a worktree, but files that are new or cannot be deleted stay in %s", m.path, rest)
	return errors.Join(left, failure, m.dropRecord())
}

// dropRecord deletes the git folder first: without it, nothing is put back.
func (m removal) dropRecord() error {
	if err := os.RemoveAll(m.movedGitDir()); err != nil {
		return err
	}
	err := os.RemoveAll(m.record)
	_ = os.Remove(filepath.Dir(m.record)) // It may hold other records.
	return err
}

func freeName(path string) string {
	for exists(path) {
		path += "-kept"
	}
	return path
}

// lockRemovals keeps Recover away from a removal that is still running.
func lockRemovals(ctx context.Context, commonDir string) (unlock func(), err error) {
	lock, err := statedir.Lock(ctx, filepath.Join(commonDir, recordsName+".lock"), slowStep)
	if err != nil {
		return nil, err
	}
	return func() { _, _ = os.Remove(lock.Name()), lock.Close() }, nil
}
