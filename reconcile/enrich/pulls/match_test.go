package pulls

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// unfetched is a commit that only GitHub has.
var unfetched = strings.Repeat("a", 40)

// wantEach reads all the checkouts in one refresh.
func (s *scene) wantEach(want map[string]brief) {
	s.t.Helper()
	dirs := slices.Sorted(maps.Keys(want))
	for i, status := range s.refresh(interval, dirs...) {
		s.want(dirs[i], status, want[dirs[i]])
	}
}

func TestEachStateAndReviewIsRead(t *testing.T) {
	s := newScene(t)
	passed := []fixture.Fields{fixture.CheckRun("test", "SUCCESS")}
	for i, pull := range []fixture.Pull{
		{Head: "draft", Draft: true, Review: "REVIEW_REQUIRED", Checks: []fixture.Fields{fixture.CheckRun("test", "")}},
		{Head: "approved", Review: "APPROVED", Checks: passed},
		{Head: "changes", Review: "CHANGES_REQUESTED", Checks: failing()},
		{Head: "unchecked"},
		{Head: "merged", State: "MERGED", MergeCommit: unfetched, Review: "APPROVED", Checks: failing()},
		{Head: "closed", State: "CLOSED", Draft: true},
		{Head: `ü/"quoted"#$x`},
	} {
		pull.Number, pull.Commits = i+1, []string{s.branch(pull.Head)}
		s.github.Put(pull)
	}
	s.branch("none")
	s.wantEach(map[string]brief{
		"draft":         {Number: 1, State: "draft", Checks: "pending"},
		"approved":      {Number: 2, State: "open", Checks: "passed", Review: "approved"},
		"changes":       {Number: 3, State: "open", Checks: "failed", Review: "changes_requested"},
		"unchecked":     {Number: 4, State: "open"},
		"merged":        {Number: 5, State: "merged"},
		"closed":        {Number: 6, State: "closed"},
		`ü/"quoted"#$x`: {Number: 7, State: "open"},
		"none":          {},
		"app":           {},
	})
}

func TestAReusedNameInheritsNoPullRequest(t *testing.T) {
	s := newScene(t)
	for i, how := range []string{"--no-ff", "--ff-only", "--squash", "unmerged"} {
		name := strings.TrimPrefix(how, "--")
		pull := fixture.Pull{Number: i + 1, Head: name, Commits: []string{s.branch(name)}}
		if how != "unmerged" {
			s.Git("app", "merge", "-q", "--no-edit", how, name)
			pull.State, pull.MergeCommit = "MERGED", s.EmptyCommit("app", "After "+name)
		}
		if how == "--ff-only" {
			pull.MergeCommit = pull.Commits[0]
		}
		s.github.Put(pull)
		s.Git("app", "worktree", "remove", s.Path(name))
		s.Git("app", "branch", "-q", "-D", name)
		s.Worktree("app", name, name)
		s.EmptyCommit(name, "Other work")
	}
	s.github.Put(fixture.Pull{Number: 8, Head: "main", State: "MERGED", MergeCommit: unfetched, Commits: []string{s.EmptyCommit("app", "Released")}})
	s.EmptyCommit("app", "Since the release")
	s.wantEach(map[string]brief{"no-ff": {}, "ff-only": {}, "squash": {}, "unmerged": {}, "app": {}})

	s.github.Put(fixture.Pull{Number: 9, Head: "squash", Commits: []string{s.EmptyCommit("squash", "Pushed")}})
	s.wantEach(map[string]brief{"squash": {Number: 9, State: "open"}})
}

func TestABranchKeepsItsPullRequestWhileTheTwoSidesDiffer(t *testing.T) {
	s := newScene(t)
	s.github.Put(fixture.Pull{Number: 1, Head: "ahead", Commits: []string{s.branch("ahead")}})
	s.EmptyCommit("ahead", "Not pushed")
	s.github.Put(fixture.Pull{Number: 2, Head: "behind", Commits: []string{s.branch("behind"), unfetched}})
	s.github.Put(fixture.Pull{Number: 3, Head: "amended", Commits: []string{s.branch("amended")}})
	s.Git("amended", "commit", "-q", "--amend", "--allow-empty", "-m", "Amended")
	s.github.Put(fixture.Pull{Number: 4, Head: "continued", State: "MERGED", MergeCommit: unfetched, Commits: []string{s.branch("continued")}})
	s.EmptyCommit("continued", "After the merge")

	s.github.Put(fixture.Pull{Number: 5, Head: "there", Commits: []string{s.branch("here")}})
	s.Git("here", "update-ref", "refs/remotes/origin/there", "HEAD")
	s.Git("here", "branch", "-q", "--set-upstream-to", "origin/there")
	// A branch that only began at another's does not have that one's pull request.
	s.Git("app", "update-ref", "refs/remotes/origin/ahead", "ahead~")
	s.Git("app", "worktree", "add", "-q", "--track", "-b", "stacked", s.Path("stacked"), "origin/ahead")
	s.wantEach(map[string]brief{
		"ahead": {Number: 1, State: "open"}, "behind": {Number: 2, State: "open"}, "amended": {Number: 3, State: "open"},
		"continued": {Number: 4, State: "merged"}, "here": {Number: 5, State: "open"}, "stacked": {},
	})
}

func TestAForkHasItsOwnPullRequestsAndNoStrangers(t *testing.T) {
	s := newScene(t)
	s.github.AddRepo("me/app", "acme/app")
	s.github.AddRepo("stranger/app", "acme/app")
	shared := s.EmptyCommit("app", "In every fork")
	s.github.Push("me/app", "main", shared)
	for i, state := range []string{"OPEN", "CLOSED", "MERGED"} {
		s.github.Put(fixture.Pull{Number: i + 1, HeadRepo: "stranger/app", Head: "main", State: state, Commits: []string{shared}})
	}
	s.wantEach(map[string]brief{"app": {}})

	s.Git("app", "remote", "rename", "origin", "upstream")
	s.Git("app", "remote", "add", "origin", "https://"+fixture.GitHubHost+"/me/app")
	s.Git("app", "update-ref", "refs/remotes/upstream/main", "main")
	s.github.Put(fixture.Pull{Number: 4, HeadRepo: "me/app", Head: "fix", Commits: []string{s.branch("fix")}})
	s.Git("fix", "branch", "-q", "--set-upstream-to", "upstream/main")
	s.github.Put(fixture.Pull{Number: 5, HeadRepo: "me/app", Head: "done", State: "MERGED", Commits: []string{s.branch("done")}})
	// This is how `gh pr checkout` leaves a stranger's branch.
	s.github.Put(fixture.Pull{Number: 6, HeadRepo: "stranger/app", Head: "theirs", Commits: []string{s.branch("theirs")}})
	for _, key := range []string{"remote", "pushRemote"} {
		s.Git("app", "config", "branch.theirs."+key, "https://"+fixture.GitHubHost+"/stranger/app.git")
	}
	s.Git("app", "config", "branch.theirs.merge", "refs/heads/theirs")
	s.wantEach(map[string]brief{"app": {}, "fix": {Number: 4, State: "open"}, "done": {Number: 5, State: "merged"}, "theirs": {Number: 6, State: "open"}})
}
