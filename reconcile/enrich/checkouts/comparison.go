package checkouts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"reconciler/reconcile/system/worktree"
)

// Comparison is a checkout's files at one moment, against the commit that its changes are counted from.
// Close it after use.
type Comparison struct {
	*Checkout
	// Changed holds every changed file, in the order of their paths.
	Changed []ChangedFile

	scratch  *scratch
	from, to string // each a commit or a tree
}

// ChangedFile is a file of a [Comparison].
type ChangedFile struct {
	File
	Status FileStatus
	// OldMode and NewMode are git's, such as 100644. That of a side without the file is 000000.
	OldMode, NewMode string
	Binary           bool
	// Version differs whenever the file's diff does.
	Version string
}

// FileStatus says what happened to a file.
type FileStatus string

// The statuses.
const (
	FileAdded    FileStatus = "added"
	FileDeleted  FileStatus = "deleted"
	FileModified FileStatus = "modified"
	FileRenamed  FileStatus = "renamed"
	// FileUnread is an uncommitted file over 8 MiB, a new file past the first [MaxFiles], or another repository.
	FileUnread FileStatus = "unread"
)

// Compare reads the checkout whose top folder is path, with its uncommitted and new files. On the base
// branch, changes are counted from began, if that is known.
func (r *Reader) Compare(ctx context.Context, path string, began time.Time) (*Comparison, error) {
	c := &Checkout{Path: path, began: began, sinceBegan: true}
	r.read(ctx, []*Checkout{c}, withUpstream)
	return r.newComparison(ctx, c, func(ctx context.Context, s *scratch) (string, error) {
		if c.status.head != "" && len(c.status.dirty()) == 0 {
			return c.status.head, nil
		}
		return s.tree(ctx, c, nil)
	})
}

// ErrNoBranch means that a repository has no branch of that name.
var ErrNoBranch = errors.New("there is no such branch")

// CompareBranch is Compare for the commits of a branch, which needs no checkout.
func (r *Reader) CompareBranch(ctx context.Context, in worktree.Repository, branch string, began time.Time) (*Comparison, error) {
	c := &Checkout{Branch: branch, repo: &repository{Repository: in, reader: r}, began: began, sinceBegan: true}
	head, err := c.repo.git(ctx, "", "rev-parse", "--verify", "--quiet", localPrefix+branch)
	if saidNo(err) {
		return nil, ErrNoBranch
	}
	if err != nil {
		return nil, err
	}
	c.Path, c.status.head = cmp.Or(in.Main, in.CommonDir), strings.TrimSpace(head)
	r.compare(ctx, []*Checkout{c})
	if c.Err == nil {
		c.Err = r.countChanges(ctx, c)
	}
	return r.newComparison(ctx, c, func(context.Context, *scratch) (string, error) { return c.status.head, nil })
}

func (r *Reader) newComparison(ctx context.Context, c *Checkout, store func(context.Context, *scratch) (tree string, err error)) (*Comparison, error) {
	if c.Changes == nil {
		return nil, c.Err
	}
	s, err := c.repo.newScratch()
	if err != nil {
		return nil, err
	}
	comparison := &Comparison{Checkout: c, scratch: s, from: c.since()}
	err = within(ctx, r.timeout(), comparison, func(ctx context.Context, comparison *Comparison) (err error) {
		comparison.to, err = store(ctx, s)
		if err == nil && comparison.from == "" {
			comparison.from, err = s.git(ctx, "mktree")
		}
		if err != nil {
			return err
		}
		return comparison.listFiles(ctx)
	})
	if err != nil {
		s.remove()
		return nil, err
	}
	return comparison, nil
}

// Close removes the temporary files.
func (c *Comparison) Close() { c.scratch.remove() }

// diffTree runs git's plumbing, which follows none of the user's settings for colours, prefixes or diff programs.
func (c *Comparison) diffTree(ctx context.Context, flags []string, paths ...string) (string, error) {
	return c.repo.reader.Resolver.Git(ctx, worktree.Call{
		Dir: c.Path, Timeout: c.repo.reader.timeout(), Concurrent: true,
		Args:   slices.Concat([]string{"diff-tree", "-r", "--find-renames"}, flags, []string{c.from, c.to, "--"}, paths),
		Config: []string{largeFileSetting, "diff.suppressBlankEmpty=false"},
		Env:    append(c.scratch.env(), "GIT_INDEX_FILE="+c.scratch.dir+"/no-index"),
	})
}

func (c *Comparison) listFiles(ctx context.Context) error {
	out, err := c.diffTree(ctx, []string{"-z", "--raw", "--numstat"})
	if err != nil {
		return err
	}
	c.Changed, err = parseChangedFiles(records(out))
	if err != nil {
		return err
	}
	_, _, leftOut := c.sortDirty(nil)
	dirty, unread := setOf(c.status.dirty()), setOf(leftOut)
	c.Changed = slices.DeleteFunc(c.Changed, func(file ChangedFile) bool { return unread[file.Path] })
	for i, file := range c.Changed {
		c.Changed[i].Uncommitted = dirty[file.Path] || dirty[file.From]
	}
	for path := range unread {
		c.Changed = append(c.Changed, ChangedFile{File: File{Path: path, Uncommitted: true}, Status: FileUnread})
	}
	slices.SortFunc(c.Changed, func(a, b ChangedFile) int { return cmp.Compare(a.Path, b.Path) })
	return nil
}

// parseChangedFiles reads `--raw --numstat -z`, which lists the same files twice in the same order.
func parseChangedFiles(rest []string) (files []ChangedFile, err error) {
	statuses := map[byte]FileStatus{'A': FileAdded, 'D': FileDeleted, 'R': FileRenamed}
	for len(rest) > 1 && strings.HasPrefix(rest[0], ":") {
		fields := strings.Fields(rest[0][1:]) // two modes, two objects and a letter
		if len(fields) != 5 {
			break
		}
		file := ChangedFile{
			File: File{Path: rest[1]}, Status: cmp.Or(statuses[fields[4][0]], FileModified),
			OldMode: fields[0], NewMode: fields[1], Version: fmt.Sprintf("%.12s..%.12s", fields[2], fields[3]),
		}
		rest = rest[2:]
		if file.Status == FileRenamed && len(rest) > 0 {
			file.From, file.Path, rest = file.Path, rest[0], rest[1:]
		}
		files = append(files, file)
	}
	for i := range files {
		length := 1
		if files[i].Status == FileRenamed {
			length = 3
		}
		counted, _ := parseNumstat(rest[:min(length, len(rest))])
		if len(counted) != 1 || counted[0].Path != files[i].Path {
			return nil, fmt.Errorf("git diff-tree did not count the lines of %q", files[i].Path)
		}
		files[i].File, files[i].Binary = counted[0], strings.HasPrefix(rest[0], "-")
		rest = rest[length:]
	}
	if len(rest) > 0 {
		return nil, fmt.Errorf("git diff-tree printed %q, which is not understood", rest[0])
	}
	return files, nil
}

// Commit is one of the commits that the base lacks.
type Commit struct {
	// ID is abbreviated.
	ID, Author, Subject string
	Time                time.Time
}

// Commits returns the newest of the commits that [Changes.Ahead] counts, the newest first.
func (c *Comparison) Commits(ctx context.Context, most int) (commits []Commit, err error) {
	if c.Ahead == 0 {
		return nil, nil
	}
	var ids []string
	for _, commit := range c.tip.ahead[:min(c.Ahead, most)] {
		ids = append(ids, commit.id)
	}
	out, err := c.repo.git(ctx, terminated(ids, "\n"), "rev-list", "--no-walk=unsorted", "--encoding=UTF-8", "--format=%h%x00%ct%x00%an%x00%s", "--stdin")
	for line := range strings.SplitSeq(out, "\n") {
		fields := strings.SplitN(line, "\x00", 4)
		if len(fields) == 4 { // Each follows a line that has only the commit's id.
			seconds, _ := strconv.ParseInt(fields[1], 10, 64)
			commits = append(commits, Commit{ID: fields[0], Time: time.Unix(seconds, 0).UTC(), Author: fields[2], Subject: fields[3]})
		}
	}
	return commits, err
}
