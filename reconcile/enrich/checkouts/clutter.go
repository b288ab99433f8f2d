package checkouts

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// isClutter reports whether an untracked path holds nobody's work, whether or not git ignores it.
func (r *Reader) isClutter(c *Checkout, path string) bool {
	full := filepath.Join(c.Path, path)
	info, err := os.Lstat(full)
	switch {
	case err != nil:
		return false
	case info.Mode().Type() == os.ModeSymlink:
		return c.linked() && r.isSpareLink(c, path)
	case !info.Mode().IsRegular():
		return false
	case slices.ContainsFunc(catalogue.All(), func(t *catalogue.Tool) bool { return slices.Contains(t.EmptyFiles, info.Name()) }):
		return info.Size() == 0
	}
	signature := map[string]string{".DS_Store": "\x00\x00\x00\x01Bud1", "Thumbs.db": "\xd0\xcf\x11\xe0"}[info.Name()]
	if signature == "" {
		return false
	}
	data, _ := fileio.Read(full, fileio.Large)
	return bytes.HasPrefix(data, []byte(signature))
}

// isSpareLink reports whether a link only stands in for a disposable folder, or for the main
// checkout's file of the same path. Removal does not follow links.
func (r *Reader) isSpareLink(c *Checkout, path string) bool {
	full := filepath.Join(c.Path, path)
	info, err := fileio.Stat(full)
	if (fileio.Missing(err) || err == nil && info.IsDir()) && len(r.disposableParts(c.Path, path)) > 0 {
		return true
	}
	main := c.repo.Primary
	return main != "" && main != c.Path && fileio.SameFile(full, filepath.Join(main, path))
}

// ignoreClutter treats untracked clutter as ignored, so that it is no change, collision or unsaved
// work. The usual pattern node_modules/ does not match a link, for example. entries are the untracked
// files and folders that git status listed.
func (r *Reader) ignoreClutter(c *Checkout, entries []string) {
	if len(c.status.untracked) > MaxFiles {
		return
	}
	var work []string
	for _, path := range c.status.untracked {
		if r.isClutter(c, path) {
			c.status.ignored = append(c.status.ignored, path)
		} else {
			work = append(work, path)
		}
	}
	if len(work) == len(c.status.untracked) {
		return
	}
	c.status.untracked = work
	for _, entry := range entries {
		if !slices.ContainsFunc(work, func(path string) bool { return fileio.Within(entry, path) }) {
			c.status.entries--
		}
	}
}

// isCacheFile reports whether an ignored file is one that a tool writes again.
func isCacheFile(path string) bool {
	return filepath.Base(path) == ".eslintcache" || strings.HasSuffix(path, ".tsbuildinfo")
}

// isBookkeeping reports whether a name in a worktree's git folder is one that holds no work.
func isBookkeeping(name string) bool {
	known := []string{
		"HEAD", "commondir", "gitdir", "locked", "index", "logs", "config.worktree", "gc.log", "gitk.cache",
		"FETCH_HEAD", "AUTO_MERGE", "MERGE_RR", "MERGE_MODE", "MERGE_MSG", "SQUASH_MSG", ".DS_Store",
	}
	for _, tool := range catalogue.All() {
		known = append(known, tool.GitFiles...)
	}
	return slices.Contains(known, name) || strings.HasSuffix(name, "_EDITMSG") ||
		strings.HasPrefix(name, "sharedindex.") || strings.HasPrefix(name, "fsmonitor--daemon")
}
