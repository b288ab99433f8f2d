package checkouts

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// contents decides whether the files of a worktree exist elsewhere. `git status` must have found the
// worktree clean, so that its index is the same as its HEAD commit.
type contents struct {
	reader *Reader
	w      *Assessment
	index  func() ([]indexEntry, error)
	// ignoredFolders holds the folders that git ignores as a whole, and disposable the paths in them that
	// may go. Both are relative to the top folder.
	ignoredFolders, disposable map[string]bool
	// venvs has the Python environment of each disposable path that is part of one, and installed the
	// [installedFiles] of those that were read.
	venvs     map[string]string
	installed map[string]map[string]bool
}

func (r *Reader) newContents(ctx context.Context, w *Assessment) *contents {
	index := sync.OnceValues(func() ([]indexEntry, error) { return r.readIndex(ctx, w.Path) })
	return &contents{
		reader: r, w: w, index: index, ignoredFolders: map[string]bool{}, disposable: map[string]bool{},
		venvs: map[string]string{}, installed: map[string]map[string]bool{},
	}
}

// unsavedAmongHidden checks what `git status` says nothing about: submodules, files whose edits are
// hidden, and ignored files outside the disposable folders.
func (c *contents) unsavedAmongHidden(ctx context.Context) (string, error) {
	reason, err := c.unsavedInIndex(ctx)
	if reason != "" || err != nil {
		return reason, err
	}
	return c.unsavedIgnored(ctx)
}

func (c *contents) unsavedInIndex(ctx context.Context) (string, error) {
	if !exists(c.w.Path + "/.gitmodules") {
		hidden, err := c.reader.hasHiddenEntry(ctx, c.w.Path)
		if !hidden || err != nil {
			return "", err
		}
	}
	index, err := c.index()
	if err != nil {
		return "", err
	}
	for _, entry := range index {
		switch {
		case entry.mode == submoduleMode:
			inside, _ := os.ReadDir(filepath.Join(c.w.Path, entry.path))
			if len(inside) > 0 {
				return "it has a submodule checked out, " + entry.path, nil
			}
		case entry.hidden && exists(filepath.Join(c.w.Path, entry.path)):
			reason, err := c.unsavedTracked(ctx, entry)
			if reason != "" || err != nil {
				return reason, err
			}
		}
	}
	return "", nil
}

func (c *contents) unsavedIgnored(ctx context.Context) (string, error) {
	if err := c.findIgnoredFolders(ctx); err != nil {
		return "", err
	}
	for _, ignored := range c.w.status.ignored {
		var reason string
		err := walk(ctx, c.w.Path, strings.TrimSuffix(ignored, "/"), func(path string, entry fs.DirEntry) (err error) {
			if c.inDisposable(path) {
				return skip(entry)
			}
			reason = nestedRepository(c.w.Path, path, entry)
			if reason == "" {
				reason, err = c.unsavedUntracked(path, entry.Type())
			}
			if reason != "" {
				return fs.SkipAll
			}
			return err
		})
		if reason != "" || err != nil {
			return reason, err
		}
	}
	return "", nil
}

// unsavedAmongAll reads every file outside the disposable folders. Git's own view is not enough:
// it trusts a file's size and time, and a clean filter can leave out part of a file.
func (c *contents) unsavedAmongAll(ctx context.Context, files inventory) (string, error) {
	index, err := c.index()
	if err != nil {
		return "", err
	}
	if err := c.findIgnoredFolders(ctx); err != nil {
		return "", err
	}
	tracked := make(map[string]indexEntry, len(index))
	for _, entry := range index {
		tracked[entry.path] = entry
	}
	for _, file := range files {
		if file.kind.IsDir() || file.path == ".git" || c.inDisposable(file.path) && !c.addedToVenv(file) {
			continue
		}
		var reason string
		var err error
		if entry, ok := tracked[file.path]; ok {
			reason, err = c.unsavedTracked(ctx, entry)
		} else {
			reason, err = c.unsavedUntracked(file.path, file.kind)
		}
		if reason != "" || err != nil {
			return reason, err
		}
		if err := ctx.Err(); err != nil {
			return "", err
		}
	}
	return "", nil
}

// unsavedTracked checks that a tracked file is, byte for byte, what a checkout would make of it.
func (c *contents) unsavedTracked(ctx context.Context, entry indexEntry) (string, error) {
	own, err := blobID(filepath.Join(c.w.Path, entry.path), len(entry.blob))
	if err != nil || own == entry.blob {
		return "", err
	}
	same, err := c.copiedFromMain(entry.path)
	if same || err != nil {
		return "", err
	}
	// Line endings and smudge filters make a file differ from its blob.
	out, err := c.reader.git(ctx, c.w.Path, worktree.Call{Args: []string{"cat-file", "--filters", "--path=" + entry.path, entry.blob}})
	if err != nil {
		return "", err
	}
	checkedOut, _ := hashBlob(strings.NewReader(out), int64(len(out)), len(entry.blob))
	if checkedOut == own {
		return "", nil
	}
	return entry.path + " has changes that git status does not show", nil
}

// unsavedUntracked checks a file that git does not have. A folder, pipe or socket holds no bytes.
func (c *contents) unsavedUntracked(path string, kind fs.FileMode) (string, error) {
	if !kind.IsRegular() && kind != fs.ModeSymlink {
		return "", nil
	}
	if isCacheFile(path) || c.reader.isClutter(&c.w.Checkout, path) {
		return "", nil
	}
	same, err := c.copiedFromMain(path)
	if same || err != nil {
		return "", err
	}
	reason := "the ignored file " + path + " is no copy of one in the main checkout"
	if folder := outermost(c.ignoredFolders, path); folder != "" {
		reason += fmt.Sprintf("; if all of %s can be rebuilt, add %q to also_disposable under [worktrees]", folder, folder)
	}
	return reason, nil
}

// copiedFromMain reports whether the main checkout has the same bytes at the same path.
func (c *contents) copiedFromMain(path string) (bool, error) {
	folder := c.w.repo.Primary
	if folder == "" || folder == c.w.Path {
		return false, nil
	}
	own, main := filepath.Join(c.w.Path, path), filepath.Join(folder, path)
	// Through a link, the main checkout's file could be this very file, or one that is removed next.
	place := filepath.Join(fileio.RealPath(filepath.Dir(main)), filepath.Base(main))
	if place != main || inNestedCheckout(folder, path) {
		return false, nil
	}
	ownInfo, err := os.Lstat(own)
	if err != nil {
		return false, err
	}
	mainInfo, err := os.Lstat(main)
	if err != nil || ownInfo.Mode().Type() != mainInfo.Mode().Type() || ownInfo.Size() != mainInfo.Size() {
		return false, nil
	}
	ownID, err := blobID(own, 2*sha256.Size)
	if err != nil {
		return false, err
	}
	mainID, err := blobID(main, 2*sha256.Size)
	return err == nil && ownID == mainID, nil
}

// inNestedCheckout reports whether a path of the checkout at root lies in another checkout.
func inNestedCheckout(root, path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if exists(filepath.Join(root, dir, ".git")) {
			return true
		}
	}
	return false
}

// blobID returns the id that git gives a file's exact bytes, or a link's target. digits is the length of an id.
func blobID(path string, digits int) (string, error) {
	if target, err := os.Readlink(path); err == nil {
		return hashBlob(strings.NewReader(target), int64(len(target)), digits)
	}
	file, info, err := fileio.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return hashBlob(file, info.Size(), digits)
}

func hashBlob(data io.Reader, size int64, digits int) (string, error) {
	hash := sha256.New()
	if digits == 2*sha1.Size {
		hash = sha1.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err := io.Copy(hash, data)
	return hex.EncodeToString(hash.Sum(nil)), err
}
