package worktree

import "testing"

func TestOperation(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	for _, c := range []struct{ script, want string }{
		{``, ""},
		{`! git merge -q main`, "merge"},
		{`! git merge -q main; git merge --abort`, ""},
		{`! git rebase -q main`, "rebase"},
		{`! git rebase -q --apply main`, "rebase"},
		{`git format-patch -1 --stdout main >../patch; ! git am ../patch`, ""},
		{`! git cherry-pick main`, "cherry-pick"},
		{`git checkout -q main; commit other x; git checkout -q topic; ! git cherry-pick ..main; commit web/file both`, "cherry-pick"},
		{`commit web/file later; ! git revert HEAD~`, "revert"},
		{`commit web/file later; ! git revert HEAD~ HEAD; commit web/file both`, "revert"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.sh(`cd app; diverge; git checkout -q --detach; git worktree add -q ../w topic; cd ../w; ` + c.script)
			if got := h.find("w").Operation(); got != c.want {
				t.Errorf("after %s: got %q", c.script, got)
			}
			if got := h.find("app").Operation(); got != "" {
				t.Errorf("the main checkout is in a %s too", got)
			}
		})
	}
}

func TestValidBranchAgreesWithGit(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	h := newHome(t)
	for _, name := range []string{
		"main", "eng/612", "é", "a.b", "a@b", "a/@/b", "a/-b", "a./b", "refs/heads/x", "a$b",
		"", "HEAD", "-a", "a b", "a..b", "a/", "/a", "a//b", "a.", ".a", "a/.b", "a.lock", "a@{b", "a~", "a:b", `a\b`, "a\x1b[2J", "a\nb", "a\x7f",
	} {
		want := h.sh(`git check-ref-format --branch '`+name+`' || true`) != ""
		if got := ValidBranch(name); got != want {
			t.Errorf("ValidBranch(%q) = %t", name, got)
		}
	}
}
