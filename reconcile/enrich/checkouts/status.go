package checkouts

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// status is what `git status` says. A path that ends in a slash is a whole folder.
type status struct {
	known         bool
	head          string // "" before the first commit
	detached      bool
	ahead, behind *int // against the upstream
	entries       int  // without the ignored ones
	tracked       []string
	deleted       []string // those of tracked that are gone from the folder but not from the index
	untracked     []string
	ignored       []string
}

// statusDetail is a flag of `git status` that only some callers pay for.
type statusDetail []string

var (
	withUpstream = statusDetail{"--ahead-behind"}
	withIgnored  = statusDetail{"--no-ahead-behind", "--ignored=matching"}
)

// open finds a checkout's repository and reads its status.
func (r *Reader) open(ctx context.Context, c *Checkout, detail statusDetail) error {
	if err := r.probe(ctx, c.Path); err != nil {
		return err
	}
	found, err := r.Resolver.Find(ctx, c.Path)
	if err != nil {
		return err
	}
	gitDir := cmp.Or(c.gitDir, fileio.RealPath(found.GitDir))
	if found.Path != c.Path || !fileio.SameFile(found.GitDir, gitDir) {
		return fmt.Errorf("%s now belongs to another checkout, whose git folder is %s", c.Path, found.GitDir)
	}
	c.Repo, c.RepoDir, c.Branch, c.gitDir = found.Repo, found.RepoDir, found.Branch, gitDir
	if c.repo == nil {
		repo, err := r.Resolver.Repository(c.Path)
		if err != nil {
			return err
		}
		c.repo = &repository{Repository: repo, reader: r}
	}
	// Each flag overrides a setting that could hide a change.
	out, err := r.git(ctx, c.Path, worktree.Call{
		// Checkouts are read side by side, so more threads in each would only add work.
		Config: []string{"core.preloadIndex=false"},
		Args:   append([]string{"status", "--porcelain=v2", "-z", "--branch", "--untracked-files=normal", "--ignore-submodules=none"}, detail...),
	})
	if err != nil {
		return err
	}
	c.status, err = parseStatus(out)
	if err != nil {
		return err
	}
	entries := c.status.untracked
	if err := r.expandUntracked(ctx, c); err != nil {
		return err
	}
	r.ignoreClutter(c, entries)
	return nil
}

// expandUntracked replaces each new folder by its files. Another repository stays a folder.
func (r *Reader) expandUntracked(ctx context.Context, c *Checkout) error {
	paths := slices.Clone(c.status.untracked)
	for _, path := range c.status.deleted { // git status leaves out a new folder that has taken a file's name.
		info, err := os.Lstat(filepath.Join(c.Path, path))
		if err == nil && info.IsDir() {
			paths = append(paths, path+"/")
		}
	}
	if !slices.ContainsFunc(paths, isFolder) {
		return nil
	}
	out, err := r.git(ctx, c.Path, limitedTo(paths, "ls-files", "-z", "--others", "--exclude-standard"))
	c.status.untracked = records(out)
	return err
}

func isFolder(path string) bool { return strings.HasSuffix(path, "/") }

// limitedTo returns a call that looks only at some paths. Git compares every file with every path,
// so with many paths it is faster to look at all files. The result must be the same either way.
func limitedTo(paths []string, args ...string) worktree.Call {
	const maxPaths = 64
	if len(paths) <= maxPaths {
		args = slices.Concat(args, []string{"--"}, paths)
	}
	return worktree.Call{Args: args, Env: []string{"GIT_LITERAL_PATHSPECS=1"}}
}

// parseStatus reads porcelain v2. See git-status(1).
func parseStatus(out string) (status, error) {
	s := status{known: true}
	fieldsBeforePath := map[string]int{"1": 7, "2": 8, "u": 9}
	for rest := records(out); len(rest) > 0; rest = rest[1:] {
		kind, text, _ := strings.Cut(rest[0], " ")
		switch kind {
		case "#":
			s.parseHeader(text)
			continue
		case "!":
			s.ignored = append(s.ignored, text)
			continue
		case "?":
			s.untracked = append(s.untracked, text)
		default:
			n := fieldsBeforePath[kind]
			fields := strings.SplitN(text, " ", n+1)
			if n == 0 || len(fields) <= n || kind == "2" && len(rest) < 2 {
				return status{}, fmt.Errorf("git status printed %q, which is not understood", rest[0])
			}
			s.tracked = append(s.tracked, fields[n])
			if strings.HasSuffix(fields[0], "D") {
				s.deleted = append(s.deleted, fields[n])
			}
			if kind == "2" { // The next record is the path before the rename.
				rest = rest[1:]
				s.tracked = append(s.tracked, rest[0])
			}
		}
		s.entries++
	}
	if s.head == "" && !strings.Contains(out, "# branch.oid (initial)") {
		return status{}, fmt.Errorf("git status named no commit")
	}
	return s, nil
}

func (s *status) parseHeader(text string) {
	name, value, _ := strings.Cut(text, " ")
	switch name {
	case "branch.oid":
		if value != "(initial)" {
			s.head = value
		}
	case "branch.head":
		s.detached = value == "(detached)"
	case "branch.ab":
		var ahead, behind int
		if _, err := fmt.Sscanf(value, "+%d -%d", &ahead, &behind); err == nil {
			s.ahead, s.behind = &ahead, &behind
		}
	}
}

// dirty returns the paths that have uncommitted changes.
func (s status) dirty() []string { return slices.Concat(s.tracked, s.untracked) }
