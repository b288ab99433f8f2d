package checkouts

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"reconciler/reconcile/system/fileio"
)

// inventory is every file and folder of a worktree. Two are equal only if nothing was written between them.
type inventory []inventoryItem

type inventoryItem struct {
	path     string // relative to the top folder
	kind     fs.FileMode
	stamp    fileio.Stamp
	modified time.Time
	frees    int64 // nothing, if the file has another hard link
}

// takeInventory walks a worktree, disposable folders included. reason names something in it that
// must not be deleted, or cannot be.
func takeInventory(ctx context.Context, root string) (files inventory, reason string, err error) {
	var parent unix.Stat_t
	if err := unix.Stat(filepath.Dir(root), &parent); err != nil {
		return nil, "", fmt.Errorf("%s: %w", filepath.Dir(root), err)
	}
	if unix.Access(filepath.Dir(root), unix.W_OK) != nil {
		return nil, "the folder " + filepath.Dir(root) + " is read-only", nil
	}
	err = walk(ctx, root, ".", func(path string, entry fs.DirEntry) error {
		full := filepath.Join(root, path)
		var stat unix.Stat_t
		if err := unix.Lstat(full, &stat); err != nil {
			return fmt.Errorf("%s: %w", full, err)
		}
		reason = nestedRepository(root, path, entry)
		switch {
		case reason != "" || !entry.IsDir():
		case stat.Dev != parent.Dev || isMountPoint(full):
			reason = full + " is a mount point"
		case unix.Access(full, unix.W_OK) != nil: // Removal would stop halfway.
			reason = "the folder " + full + " is read-only"
		}
		if reason != "" {
			return fs.SkipAll
		}
		item := inventoryItem{path: path, kind: entry.Type(), stamp: fileio.StampOf(&stat), modified: time.Unix(stat.Mtim.Unix())}
		if path == "." {
			item.stamp.Changed = 0 // Renaming the folder changes it.
		}
		if entry.IsDir() || stat.Nlink == 1 {
			item.frees = stat.Blocks * 512
		}
		files = append(files, item)
		return nil
	})
	return files, reason, err
}

// gitDirFiles returns the files of a worktree's own git folder, which a commit or a checkout changes.
func gitDirFiles(ctx context.Context, gitDir string) (files inventory, err error) {
	err = walk(ctx, gitDir, ".", func(path string, _ fs.DirEntry) error {
		// Git renews the time of a shared index whenever it reads it.
		if path != "." && !strings.HasPrefix(path, "sharedindex.") {
			files = append(files, inventoryItem{path: path, stamp: fileio.StampAt(filepath.Join(gitDir, path))})
		}
		return nil
	})
	return files, err
}

// deleteFrom deletes the files that are still as the inventory has them, and the folders that this
// leaves empty. It returns the first failure.
func (files inventory) deleteFrom(root string) (failure error) {
	for _, file := range slices.Backward(files) {
		path := filepath.Join(root, file.path)
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) != nil {
			continue
		}
		now := fileio.StampOf(&stat)
		now.Changed = file.stamp.Changed // Deleting another hard link of the file changes it.
		if file.kind.IsDir() || now == file.stamp {
			failure = cmp.Or(failure, os.Remove(path))
		}
	}
	return failure
}

// nestedRepository says so if the entry shows that another repository is inside the worktree.
func nestedRepository(root, path string, entry fs.DirEntry) string {
	dir := filepath.Dir(path)
	checkout := slices.Contains([]string{".git", ".jj", ".hg", ".sl", ".svn"}, strings.ToLower(entry.Name())) && path != ".git"
	bare := entry.Name() == "HEAD" && exists(filepath.Join(root, dir, "objects")) && exists(filepath.Join(root, dir, "refs"))
	if checkout || bare {
		return "it holds another repository, " + dir
	}
	return ""
}

// walk visits start and all below it, with paths relative to root. It follows no link, and stops at
// the first folder that it cannot read.
func walk(ctx context.Context, root, start string, visit func(path string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(filepath.Join(root, start), func(full string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		path, err := filepath.Rel(root, full)
		if err != nil {
			return err
		}
		return visit(path, entry)
	})
}

// skip leaves out an entry and all below it. For a file, fs.SkipDir would skip its siblings too.
func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}
