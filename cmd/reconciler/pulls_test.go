package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/system/statedir"
)

// pullHome has ~/app, a clone of a repository on a server for the real gh.
func pullHome(t *testing.T, settings string) (*fixture.Home, *fixture.GitHub) {
	home := daemonHome(t, fixture.GitHubOn+settings)
	github := home.StartGitHub(t)
	home.Git("app", "remote", "set-url", "origin", "git@"+fixture.GitHubHost+":acme/app.git")
	// A list leaves its refresh running, which must not write to a home that is being removed.
	pgrep := fixture.Installed(t, "pgrep")
	t.Cleanup(func() {
		fixture.Eventually(t, "no refresh runs", func() bool {
			return fixture.Finish(t, home.Command(pgrep, "-f", refreshCommandName+" --config="+home.Dir)).Code == 1
		})
	})
	return home, github
}

// pushFailure commits in a worktree, and makes that the commit of a pull request whose check "test" has failed.
func pushFailure(home *fixture.Home, github *fixture.GitHub, number int, branch string) (commit string) {
	commit = home.EmptyCommit(branch, "Try "+branch)
	github.Put(fixture.Pull{Number: number, Head: branch, Commits: []string{commit}, Review: "APPROVED", Checks: []fixture.Fields{fixture.CheckRun("test", "FAILURE")}})
	return commit
}

// failingAgent starts an agent in the new worktree of such a pull request.
func failingAgent(home *fixture.Home, github *fixture.GitHub, number int, branch string) (*fixture.Claude, string) {
	dir := home.Worktree("app", branch, branch)
	commit := pushFailure(home, github, number, branch)
	return home.StartClaude(dir), commit
}

func pullFiles(home *fixture.Home) []string {
	paths, _ := filepath.Glob(filepath.Join(statedir.PullRequests.In(home.Env.StateDir()), "*"))
	return paths
}

// awaitRefresh waits until that many requests have been made and their answers stored.
func awaitRefresh(home *fixture.Home, github *fixture.GitHub, requests int) {
	home.T.Helper()
	fixture.Eventually(home.T, fmt.Sprintf("refresh %d is over", requests), func() bool {
		return len(github.Requests()) >= requests && len(pullFiles(home)) == 1
	})
}

// retime gives every time in the stored answers one value. With a time in the past, a refresh is due.
func retime(home *fixture.Home, to time.Time, fields string) {
	path := pullFiles(home)[0]
	text := regexp.MustCompile(`"(`+fields+`)_at":"[^"]*"`).ReplaceAllString(home.Read(path), `"${1}_at":"`+to.Format(time.RFC3339)+`"`)
	fixture.Must(home.T, statedir.Write(path, []byte(text)))
}

func makeRefreshDue(home *fixture.Home) { retime(home, time.Now().Add(-time.Minute), "next|tried") }

func TestThirtyAgentsCostOneRequestForEachRefreshHoweverManyViewsAreOpen(t *testing.T) {
	home, github := pullHome(t, "hooks = false\ninterval = \"200ms\"\n")
	for i := 1; i <= 30; i++ {
		failingAgent(home, github, i, fmt.Sprint("fix-", i))
	}
	d := home.StartDaemon()
	page, address, token := home.ServePage()
	for refresh := 1; refresh <= 3; refresh++ {
		var lists []*fixture.Job
		for range 4 {
			lists = append(lists, home.Launch("who"), home.Begin(home.Command(fixture.Installed(t, "curl"), "-fsS", "--noproxy", "*", "-H", "Authorization: Bearer "+token, address+"/api/agents")))
		}
		awaitRefresh(home, github, refresh)
		// However slow this machine is, the next refresh is not due until the test says so.
		retime(home, time.Now().Add(time.Hour), "next")
		for _, list := range lists {
			if result := list.Result(); result.Code != 0 {
				t.Fatalf("%v: %+v\n%s", list.Args, result, page.Output())
			}
		}
		d.Passes(2)
		agents := home.Who().Agents
		wrong := slices.DeleteFunc(slices.Clone(agents), func(a agent.Agent) bool {
			return a.PullRequest != nil && a.Worktree.Branch == fmt.Sprint("fix-", a.PullRequest.Number)
		})
		if len(agents) != 30 || len(wrong) > 0 {
			t.Fatalf("want 30 agents with their own pull requests; got %d, and these lack theirs: %s", len(agents), fixture.JSON(t, wrong))
		}
		github.WantRequests(t, refresh, "one for each refresh")
		if refresh < 3 {
			makeRefreshDue(home)
		}
	}
}

func TestAListNeverWaitsForGitHubAndTheNextHasItsAnswer(t *testing.T) {
	home, github := pullHome(t, "")
	_, commit := failingAgent(home, github, 7, "fix")
	release := github.Hold()
	fixture.WantIn(t, home.OK("worktrees"), "not read", "Pull requests not read: GitHub has not answered yet")
	fixture.Eventually(t, "the request is under way", func() bool { return len(github.Requests()) > 0 })
	fixture.WantIn(t, home.OK("who"), "PR?", "Pull requests not read: GitHub has not answered yet")
	release()
	awaitRefresh(home, github, 1)

	got := home.Only().PullRequest
	want := &agent.PullRequest{
		Number: 7, URL: "https://github.localhost/acme/app/pull/7", State: "open", Checks: "failed", Review: "approved", Commit: commit, ReadAt: got.ReadAt,
		FailedChecks: []agent.FailedCheck{{Name: "CI / test", URL: "https://ci.example.invalid/test"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("who --json (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(want, fixture.Decode[checkouts.Report](t, home.OK("worktrees", "--json")).Worktrees[1].PullRequest); diff != "" {
		t.Errorf("worktrees --json (-want +got):\n%s", diff)
	}
	fixture.WantIn(t, home.OK("who"), "#7 ✗")
	fixture.WantIn(t, home.OK("who", "--long"), "#7 checks failed, approved")
	fixture.WantIn(t, home.OK("worktrees"), "#7 checks failed, approved")
	fixture.WantIn(t, home.Run("doctor").Stdout, "read through gh")

	fixture.Must(t, os.Remove(home.Path(".config/gh/hosts.yml")))
	makeRefreshDue(home)
	const cause = "github.localhost is not GitHub, or gh is not logged in to it"
	result := home.Run("checks", "fix")
	if result.Code != 1 || !strings.Contains(result.Stderr, cause) {
		t.Errorf("checks: got %+v, want exit 1 and the cause", result)
	}
	fixture.WantIn(t, home.OK("who", "--long"), "#7 checks failed, approved (old)", cause)
	fixture.WantIn(t, home.Run("doctor").Stdout, "acme/app: "+cause)

	home.OK("uninstall", "--purge", "--yes")
	if left := pullFiles(home); len(left) > 0 {
		t.Errorf("a purge left %q", left)
	}
}

func TestWithGitHubOffNothingIsAskedShownOrStored(t *testing.T) {
	const settings = "hooks = false\ninterval = \"100ms\"\nnotify.on = [\"checks_failed\"]\n"
	home := daemonHome(t, settings)
	home.Write("bin/gh", "#!/bin/sh\necho \"$*\" >>~/gh-calls\n")
	home.Git("app", "remote", "set-url", "origin", "git@"+fixture.GitHubHost+":acme/app.git")
	home.StartClaude(home.Worktree("app", "fix", "fix"))
	d := home.StartDaemon()
	output := home.OK("who", "--long", "--json") + home.OK("worktrees", "--json")
	fixture.WantIn(t, home.Run("checks", "fix").Stderr, "set enabled = true under [github]")
	fixture.WantIn(t, home.Run("doctor").Stdout, "no checks_failed alert is sent")
	d.Passes(3)
	_, err := os.Stat(home.Path("gh-calls"))
	if err == nil || strings.Contains(output, "pull_request") || len(pullFiles(home)) > 0 {
		t.Errorf("gh ran: %t; stored: %q; output:\n%s", err == nil, pullFiles(home), output)
	}
}

func TestChecksFailedFiresOnceForEachCommit(t *testing.T) {
	home, github := pullHome(t, "interval = \"100ms\"\n"+keepAlerts+"on = [\"checks_failed\"]\n")
	_, first := failingAgent(home, github, 7, "fix")
	home.StartClaude("fix")
	wantCommits := func(want ...string) {
		t.Helper()
		awaitAlerts(t, home, slices.Repeat([]string{"claude acme/app "}, len(want))...)
		var got []string
		for line := range strings.Lines(home.Read("alerts")) {
			got = append(got, fixture.Decode[struct {
				Checks agent.PullRequest `json:"checks_failed"`
			}](t, line).Checks.Commit)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("the alerts' commits (-want +got):\n%s", diff)
		}
	}
	home.OK("checks", string(home.Who("--branch", "fix").Agents[0].ID)) // they are red before any daemon runs
	d := home.StartDaemon()
	wantCommits(first)

	awaitStoredAlerts(home, first)
	d.Stop(syscall.SIGKILL)
	makeRefreshDue(home)
	d = home.StartDaemon()
	awaitRefresh(home, github, 2)
	d.Passes(2)
	second := pushFailure(home, github, 7, "fix")
	makeRefreshDue(home)
	wantCommits(first, second)
}

func TestChecksPrintsOrSendsTheFailedChecksAndRefusesOnceTheyAreReplaced(t *testing.T) {
	home, github := pullHome(t, fixture.ControlOn)
	session, commit := failingAgent(home, github, 7, "fix")
	failingAgent(home, github, 8, "other")
	fixture.WantIn(t, home.OK("checks", "other"), "pull request #8")
	printed := home.OK("checks", "fix")
	fixture.WantIn(t, printed, "pull request #7, at commit "+commit[:12], "\n- \"CI / test\" https://ci.example.invalid/test\n")
	if result := home.Run("checks", "--send", "fix"); result.Code != 1 {
		t.Errorf("to an agent that takes no prompts: got %+v, want exit 1", result)
	}
	plugin := session.StartControl()
	home.OK("checks", "--send", "fix")

	github.Push("acme/app", "fix", home.EmptyCommit("fix", "Mend it"))
	home.Git("fix", "update-ref", "refs/remotes/origin/fix", "HEAD")
	fixture.WantIn(t, home.Run("checks", "--send", "fix").Stderr, "no check has failed on the newest commit of #7")
	fixture.WantIn(t, home.OK("checks", "fix"), "#7 checks pending, approved  https://")
	wantPrompt(t, plugin, printed)
}
