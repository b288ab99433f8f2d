package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"reconciler/reconcile/system/fileio"
)

// includeFile lists, as .gitignore would, the untracked files that a new worktree needs, such as .env.
const includeFile = ".worktreeinclude"

// CopyIncluded copies those files from the main checkout.
func (w *Worktree) CopyIncluded(ctx context.Context) error {
	from := w.Repo.Primary
	if from == "" || !exists(filepath.Join(from, includeFile)) {
		return nil
	}
	listed, err := w.git(ctx, from, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+includeFile)
	if err != nil {
		return err
	}
	// A link that the branch has checked out must not lead a copy out of the worktree.
	to, err := os.OpenRoot(w.Path)
	if err != nil {
		return err
	}
	defer to.Close()
	for name := range strings.SplitSeq(listed, "\x00") {
		if name == "" || strings.HasSuffix(name, "/") { // another repository or worktree
			continue
		}
		err := copyFile(filepath.Join(from, name), to, name)
		if err != nil && !errors.Is(err, fs.ErrExist) { // what the branch has stays
			return fmt.Errorf("copying what %s lists: %w", includeFile, err)
		}
	}
	return ctx.Err()
}

func copyFile(source string, to *os.Root, name string) error {
	if err := to.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if target, err := os.Readlink(source); err == nil {
		return to.Symlink(target, name)
	}
	in, info, err := fileio.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
