package checkouts

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// findDisposable finds the folders that have a disposable name, hold no tracked file, and are ignored
// as a whole. A folder inside some other ignored folder does not count: secrets/build is no build.
func (c *contents) findDisposable(ctx context.Context) error {
	doubtful := map[string]bool{}
	for _, ignored := range c.w.status.ignored {
		path := strings.TrimSuffix(ignored, "/")
		if isFolder(ignored) && c.reader.isDisposable(path) {
			c.disposable[path] = true
		}
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			if c.reader.isDisposable(dir) {
				doubtful[dir] = true
			}
		}
	}
	// With a rule such as build/*, git lists what is in the folder. That rule, unlike *.env,
	// ignores a file of any name.
	const probe = "/any-name-at-all"
	var probes []string
	for dir := range doubtful {
		index, err := c.index()
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(index, func(entry indexEntry) bool { return fileio.Within(dir, entry.path) }) {
			probes = append(probes, "./"+dir+probe)
		}
	}
	if len(probes) == 0 {
		return nil
	}
	out, err := c.reader.git(ctx, c.w.Path, worktree.Call{Args: []string{"check-ignore", "-z", "--stdin"}, Stdin: terminated(probes, "\x00")})
	if err != nil && !saidNo(err) {
		return err
	}
	for _, path := range records(out) {
		c.disposable[filepath.Dir(path)] = true
	}
	return nil
}

// isDisposable matches a pattern with a slash against the whole path, and any other against its name.
func (r *Reader) isDisposable(path string) bool {
	return slices.ContainsFunc(r.Disposable, func(pattern string) bool {
		subject := filepath.Base(path)
		if strings.Contains(pattern, "/") {
			subject = path
		}
		matches, _ := filepath.Match(strings.TrimPrefix(pattern, "/"), subject)
		return matches
	})
}

func (c *contents) inDisposable(path string) bool {
	for ; path != "."; path = filepath.Dir(path) {
		if c.disposable[path] {
			return true
		}
	}
	return false
}
