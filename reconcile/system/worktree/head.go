package worktree

import (
	"context"
	"os"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

// reftableHead is all that HEAD holds when the real one is in a reftable.
const reftableHead = "refs/heads/.invalid"

// ValidBranch reports whether git accepts name for a branch.
func ValidBranch(name string) bool {
	if isPlainName(name) {
		return name != "HEAD"
	}
	// go-git refuses "@" as any part of a name; git does so only for a whole reference.
	parts := strings.Split(name, "/")
	for i, part := range parts {
		if part == "@" {
			parts[i] = "at"
		}
	}
	return name != "HEAD" && plumbing.NewBranchReferenceName(strings.Join(parts, "/")).Validate() == nil
}

// isPlainName spares the usual branch the regular expression of a full check.
func isPlainName(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '-' || strings.Trim(part, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
			return false
		}
	}
	return true
}

// Operation returns what git is in the middle of: "merge", "rebase",
// "cherry-pick", "revert" or "". In a reftable repository, picking or reverting
// a single commit leaves no file to see, and gives "".
func (c Location) Operation() string {
	has := func(name string) bool {
		_, err := os.Lstat(c.GitDir + "/" + name)
		return err == nil
	}
	switch {
	case c.GitDir == "":
		return ""
	// A rebase comes first, as it merges and picks on its way. git am also uses rebase-apply.
	case has("rebase-merge"), has("rebase-apply/rebasing"):
		return "rebase"
	case has("MERGE_HEAD"):
		return "merge"
	case has("CHERRY_PICK_HEAD"):
		return "cherry-pick"
	case has("REVERT_HEAD"):
		return "revert"
	}
	// Between two commits of a series, only the list of what is left tells.
	todo, _ := readLine(c.GitDir + "/sequencer/todo")
	switch {
	case strings.HasPrefix(todo, "pick "):
		return "cherry-pick"
	case strings.HasPrefix(todo, "revert "):
		return "revert"
	}
	return ""
}

func (r *Resolver) branch(ctx context.Context, found layout) string {
	ref := headTarget(found.head)
	if ref == reftableHead {
		// Each worktree has a stack of tables, and any change to one renames its top.
		tables, _ := readLine(found.gitDir + "/reftable/tables.list")
		ref, _ = r.ask(ctx, found.root, tables, "symbolic-ref", "--quiet", "HEAD")
	}
	if ref == "" {
		ref = rebasedRef(found.gitDir)
	}
	if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok && ValidBranch(name) {
		return name
	}
	return ""
}

// rebasedRef returns the reference that a rebase under way will move, if any.
func rebasedRef(gitDir string) string {
	ref, err := readLine(gitDir + "/rebase-merge/head-name")
	if err != nil {
		ref, _ = readLine(gitDir + "/rebase-apply/head-name")
	}
	return ref
}

// headTarget returns the reference that HEAD names, or "" if it is detached.
func headTarget(head string) string {
	target := plumbing.NewReferenceFromStrings(plumbing.HEAD.String(), head).Target()
	return strings.Trim(target.String(), " \t")
}

// validHead accepts a reference, or an object name in SHA-1 or SHA-256.
func validHead(head string) bool {
	const sha1Digits = 40
	return strings.HasPrefix(headTarget(head), "refs/") || (len(head) >= sha1Digits && plumbing.IsHash(head[:sha1Digits]))
}
