package checkouts

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reconciler/reconcile/system/fileio"
)

// countChanges fills in a checkout's Changes.
func (r *Reader) countChanges(ctx context.Context, c *Checkout) error {
	changes := &Changes{Uncommitted: c.status.entries}
	var files []File
	if t := c.tip; t != nil {
		changes.Base, changes.Since = t.base.name(), t.base.since
		changes.Ahead, changes.Behind, changes.Merged, files = len(t.ahead), len(t.behind), t.merged, t.files
	}
	if len(c.status.tracked) > 0 && c.since() != "" {
		// Unlike `git diff`, diff-index never rewrites the index.
		call := limitedTo(append(pathsOf(files), c.status.tracked...), "diff-index", "-z", "--numstat", "--find-renames", c.since())
		call.Config = []string{largeFileSetting}
		out, err := r.git(ctx, c.Path, call)
		if err == nil {
			files, _ = parseNumstat(records(out))
		} else if !c.repo.partial {
			return err
		}
	}
	files = c.withUncommitted(files)
	for _, file := range files {
		changes.Added += file.Added
		changes.Removed += file.Removed
	}
	changes.Files = files[:min(len(files), MaxFiles)]
	changes.MoreFiles = len(files) - len(changes.Files)
	c.Changes = changes
	return nil
}

// since returns the commit that changes are counted from, or "" before the first commit.
func (c *Checkout) since() string {
	if c.tip == nil {
		return c.status.head
	}
	return cmp.Or(c.tip.fork, c.status.head)
}

// withUncommitted marks the uncommitted files, adds those that the diff lacks, and sorts them all.
func (c *Checkout) withUncommitted(diff []File) []File {
	dirty, listed := setOf(c.status.dirty()), setOf(pathsOf(diff))
	files := slices.Clone(diff)
	for i, file := range files {
		files[i].Uncommitted = dirty[file.Path] || dirty[file.From]
	}
	untracked, counted := setOf(c.status.untracked), 0
	for _, path := range slices.Sorted(maps.Keys(dirty)) {
		if listed[path] {
			continue
		}
		file := File{Path: path, Uncommitted: true}
		if (untracked[path] || c.status.head == "") && counted < MaxFiles {
			file.Added = countLines(filepath.Join(c.Path, path))
			counted++
		}
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return files
}

// countLines returns 0 for all but a text file. As in git, a NUL near the start makes a file binary.
func countLines(path string) int {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > largeFile {
		return 0
	}
	data, _ := fileio.Read(path, largeFile)
	if len(data) == 0 || bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0 {
		return 0
	}
	return bytes.Count(data[:len(data)-1], []byte("\n")) + 1
}

// parseNumstat reads the records of `--numstat -z` up to the first that is none.
func parseNumstat(all []string) (files []File, rest []string) {
	for rest = all; len(rest) > 0; rest = rest[1:] {
		fields := strings.SplitN(rest[0], "\t", 3)
		if len(fields) < 3 {
			break
		}
		file := File{Path: fields[2]}
		// A binary file has "-" for both numbers.
		file.Added, _ = strconv.Atoi(fields[0])
		file.Removed, _ = strconv.Atoi(fields[1])
		if file.Path == "" && len(rest) > 2 {
			file.From, file.Path, rest = rest[1], rest[2], rest[2:]
		}
		files = append(files, file)
	}
	return files, rest
}

// pathsOf returns the files' paths, and both paths of a rename.
func pathsOf(files []File) []string {
	var paths []string
	for _, file := range files {
		if file.From != "" {
			paths = append(paths, file.From)
		}
		paths = append(paths, file.Path)
	}
	return paths
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
