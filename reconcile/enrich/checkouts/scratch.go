package checkouts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// scratch is a temporary folder that takes the objects and index files that git would otherwise
// write into a repository.
type scratch struct {
	repo *repository
	dir  string
}

func (repo *repository) newScratch() (*scratch, error) {
	dir, err := os.MkdirTemp("", "reconciler-git-")
	if err != nil {
		return nil, err
	}
	s := &scratch{repo, dir}
	if err := os.Mkdir(dir+"/objects", 0o700); err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (s *scratch) remove() { _ = os.RemoveAll(s.dir) }

func (s *scratch) env() []string {
	objects := s.repo.CommonDir + "/objects"
	if strings.Contains(objects, ":") { // The variable is a list.
		objects = strconv.Quote(objects)
	}
	return []string{"GIT_OBJECT_DIRECTORY=" + s.dir + "/objects", "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + objects}
}

// gitIn runs git with an empty folder as its work tree, since a merge driver puts its files there.
func (s *scratch) gitIn(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := s.repo.reader.git(ctx, dir, worktree.Call{
		Args: args, Concurrent: true,
		Config: []string{"user.name=reconciler", "user.email=reconciler@localhost", "merge.renormalize=false"},
		Env:    append(s.env(), "GIT_DIR="+s.repo.CommonDir, "GIT_INDEX_FILE="+s.dir+"/no-index"),
	})
	return strings.TrimSuffix(out, "\n"), err
}

func (s *scratch) git(ctx context.Context, args ...string) (string, error) {
	return s.gitIn(ctx, s.dir, args...)
}

func (s *scratch) commit(ctx context.Context, tree, parent string) (string, error) {
	return s.git(ctx, "commit-tree", "--no-gpg-sign", "-m", "Trial", "-p", parent, tree)
}

// mergeIntoBase merges a commit, which is the tip's or follows it, into the tip's base on trial.
func (s *scratch) mergeIntoBase(ctx context.Context, t *tip, commit string, attributes map[string][]byte) (tree string, conflicts []string, err error) {
	onto := t.base.tipID
	if t.cut {
		onto, err = s.commit(ctx, onto+"^{tree}", t.fork)
		if err != nil {
			return "", nil, err
		}
	}
	return s.merge(ctx, onto, commit, attributes)
}

// merge merges two commits on trial. attributes has the text of the .gitattributes files, by path,
// that the merge is to follow.
func (s *scratch) merge(ctx context.Context, ours, theirs string, attributes map[string][]byte) (tree string, conflicts []string, err error) {
	dir, err := os.MkdirTemp(s.dir, "merge-")
	if err != nil {
		return "", nil, err
	}
	for path, text := range attributes {
		path = filepath.Join(dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, text, 0o600)); err != nil {
			return "", nil, err
		}
	}
	out, err := s.gitIn(ctx, dir, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories", ours, theirs)
	fields := records(out)
	exit, _ := errors.AsType[*exec.ExitError](err)
	switch {
	case exit != nil && exit.ExitCode() == 129: // It does not know the flags.
		return "", nil, errors.New("a trial merge needs git 2.38 or later")
	case len(fields) == 0 && s.repo.partial:
		return "", nil, fmt.Errorf("this partial clone may lack a file, which `git diff ...%.12s` there would fetch: %w", ours, err)
	case len(fields) == 0 || err != nil && !saidNo(err):
		return "", nil, fmt.Errorf("the trial merge failed: %w", err)
	case err != nil && len(fields) == 1: // A conflict between folders names no file.
		return fields[0], []string{"."}, nil
	}
	return fields[0], fields[1:], nil
}

// attributesFor reads the .gitattributes files of a checkout that bear on paths.
func attributesFor(c *Checkout, paths []string) map[string][]byte {
	attributes, seen := map[string][]byte{}, map[string]bool{}
	for _, path := range paths {
		for dir := filepath.Dir(path); !seen[dir]; dir = filepath.Dir(dir) {
			seen[dir] = true
			name := filepath.Join(dir, ".gitattributes")
			if text, err := fileio.Read(filepath.Join(c.Path, name), fileio.Small); err == nil {
				attributes[name] = text
			}
		}
	}
	return attributes
}

// sortDirty divides the uncommitted paths by what [scratch.tree] does with them. It leaves out large
// files, other repositories, and untracked files past the first [MaxFiles] unless wanted has them.
func (c *Checkout) sortDirty(wanted map[string]bool) (gone, present, leftOut []string) {
	for i, path := range c.status.dirty() {
		if i >= len(c.status.tracked)+MaxFiles && !wanted[path] || isFolder(path) {
			leftOut = append(leftOut, path)
			continue
		}
		info, err := os.Lstat(filepath.Join(c.Path, path))
		switch {
		case fileio.Missing(err) || err == nil && info.IsDir() && !exists(filepath.Join(c.Path, path, ".git")):
			gone = append(gone, path)
		case err == nil && info.Size() <= largeFile:
			present = append(present, path)
		default:
			leftOut = append(leftOut, path)
		}
	}
	return gone, present, leftOut
}

// tree stores a checkout's files as they are now, and returns the tree's id.
func (s *scratch) tree(ctx context.Context, c *Checkout, wanted map[string]bool) (string, error) {
	gone, present, _ := c.sortDirty(wanted)
	config, err := s.indexConfig(ctx)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(s.dir, "index-")
	if err != nil {
		return "", err
	}
	start := c.status.head
	if start == "" {
		start = "--empty"
	}
	calls := []worktree.Call{{Args: []string{"read-tree", start}}}
	if len(gone) > 0 {
		calls = append(calls, worktree.Call{Args: []string{"update-index", "--force-remove", "-z", "--stdin"}, Stdin: terminated(gone, "\x00")})
	}
	if len(present) > 0 {
		calls = append(calls, worktree.Call{Args: []string{"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}, Stdin: terminated(present, "\x00")})
	}
	var out string
	for _, call := range append(calls, worktree.Call{Args: []string{"write-tree", "--missing-ok"}}) {
		call.Config, call.Env = config, append(s.env(), "GIT_INDEX_FILE="+dir+"/index")
		out, err = s.repo.reader.git(ctx, c.Path, call)
		if err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(out), nil
}

// indexConfig returns the settings under which writing an index changes nothing else: no hook runs,
// no shared index is written, and no filter (Git LFS has one) stores a file in the repository.
func (s *scratch) indexConfig(ctx context.Context) ([]string, error) {
	config := []string{"core.hooksPath=" + os.DevNull, "core.splitIndex=false", "core.sparseCheckout=false", "index.sparse=false", "core.safecrlf=false"}
	filters, err := s.repo.config(ctx, `^filter\..*\.(clean|process|required)$`)
	for name := range filters {
		config = append(config, name+"=")
	}
	slices.Sort(config)
	return config, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !fileio.Missing(err)
}
