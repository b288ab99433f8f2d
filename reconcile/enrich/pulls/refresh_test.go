package pulls

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

var open = brief{Number: 7, State: "open"}

// newFixScene has the open pull request 7, from the worktree ~/fix.
func newFixScene(t *testing.T) *scene {
	s := newScene(t)
	s.github.Put(fixture.Pull{Number: 7, Head: "fix", Commits: []string{s.branch("fix")}})
	return s
}

func oldBecause(cause string) brief { return brief{Number: 7, State: "open", Old: true, Error: cause} }

func (s *scene) answerWith(status int, body string, headers ...string) {
	s.github.Intercept(func(w http.ResponseWriter) bool {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		if status != 0 {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
		return status != 0
	})
}

// wantNextRequestAfter checks that none is made a second sooner.
func (s *scene) wantNextRequestAfter(wait time.Duration) {
	s.t.Helper()
	before := len(s.github.Requests())
	s.refresh(wait-time.Second, "fix")
	s.github.WantRequests(s.t, before, fmt.Sprint("just under ", wait))
	s.refresh(time.Second, "fix")
	s.github.WantRequests(s.t, before+1, fmt.Sprint("after ", wait))
}

func TestViewsWithDifferentListsShareOneRequest(t *testing.T) {
	s := newFixScene(t)
	s.GitHubRepo("clone", "acme/app")
	s.want("before any request", s.stored("fix")[0], brief{Error: NotYet})
	s.want("the first view", s.refresh(0, "fix")[0], open)
	s.want("the second, at once", s.refresh(0, "clone")[0], brief{Error: NotYet})
	s.want("the second, later", s.refresh(minGap, "clone")[0], brief{})
	s.github.WantRequests(t, 2, "once both are known")
	s.wantNextRequestAfter(interval)
	s.want("the second, from the first's request", s.refresh(minGap, "clone")[0], brief{})
	s.github.WantRequests(t, 3, "a minute later")

	s.refresh(askedFor, "fix")
	if last := s.github.Requests()[3]; strings.Contains(last, "refs/heads/main") {
		t.Errorf("it still asks about a branch that no view has: %s", last)
	}
}

func TestAnAnswerThatHasAgedSaysSoEvenIfItWasNone(t *testing.T) {
	s := newFixScene(t)
	s.refresh(0, "fix", "app")
	s.now = s.now.Add(oldAfter + time.Second)
	got := s.stored("fix", "app")
	s.want("a pull request", got[0], oldBecause(Lapsed))
	s.want("none", got[1], brief{Error: Lapsed})
	s.want("after the clock was set back", s.refresh(-24*time.Hour, "fix")[0], open)
}

func TestFailuresBackOffAndKeepTheLastAnswer(t *testing.T) {
	s := newFixScene(t)
	s.refresh(0, "fix")
	s.answerWith(http.StatusBadGateway, "<html>")
	for _, minutes := range []time.Duration{1, 1, 2, 4, 8, 15, 15} {
		s.wantNextRequestAfter(minutes * time.Minute)
		s.want("while it fails", s.stored("fix")[0], oldBecause("github.localhost answered with HTTP 502"))
	}
	s.github.Intercept(nil)
	s.want("once it works", s.refresh(maxBackoff, "fix")[0], open)
	s.wantNextRequestAfter(interval)
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	s := newFixScene(t)
	quota := func(remaining string) []string {
		return []string{"X-RateLimit-Limit", "5000", "X-RateLimit-Remaining", remaining, "X-RateLimit-Reset", fmt.Sprint(s.now.Add(40 * time.Minute).Unix())}
	}
	s.answerWith(0, "", quota("499")...)
	s.want("with little quota left", s.refresh(0, "fix")[0], open)
	s.github.Intercept(nil)
	s.now = s.now.Add(10 * time.Minute)
	s.want("while that is left to the user", s.stored("fix")[0], oldBecause(postponed(s.now.Add(30*time.Minute), s.now)))
	s.wantNextRequestAfter(30 * time.Minute)

	for _, refuse := range []func(){
		func() {
			s.answerWith(http.StatusOK, `{"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}`, quota("0")...)
		},
		func() {
			s.answerWith(http.StatusForbidden, `{"message": "secondary rate limit"}`, "Retry-After", "2400")
		},
	} {
		s.now = s.now.Add(interval)
		refuse()
		s.want("when refused", s.refresh(0, "fix")[0], oldBecause("github.localhost has a rate limit on your account until "+agent.Clock(s.now.Add(40*time.Minute), s.now)))
		s.github.Intercept(nil)
		s.wantNextRequestAfter(40 * time.Minute)
	}
}

func TestAUserWhoWaitsIsHeldUpOnlyByARateLimit(t *testing.T) {
	s := newFixScene(t)
	s.await(0, "app")
	s.want("just after another branch", s.await(0, "fix"), open)
	s.await(interval-time.Second, "fix")
	s.github.WantRequests(t, 2, "while the answer is current")

	s.answerWith(http.StatusUnauthorized, `{"message": "Bad credentials"}`)
	s.want("with an expired login", s.refresh(interval, "fix")[0], oldBecause("github.localhost did not accept gh's login; run `gh auth login`"))
	s.github.Intercept(nil)
	s.want("just after logging in", s.await(0, "fix"), open)

	s.answerWith(http.StatusForbidden, `{"message": "secondary rate limit"}`, "Retry-After", "2400")
	s.await(interval, "fix")
	s.github.Intercept(nil)
	s.await(39*time.Minute, "fix")
	s.github.WantRequests(t, 5, "during a rate limit")
	s.want("after it", s.await(time.Minute, "fix"), open)
}

func TestAPushBringsOnlyOneRequestForward(t *testing.T) {
	s := newScene(t)
	s.github.Put(fixture.Pull{Number: 7, Head: "fix", Commits: []string{s.branch("fix")}, Checks: failing()})
	s.refresh(0, "app", "fix")
	s.Git("fix", "update-ref", "refs/remotes/origin/fix", s.EmptyCommit("fix", "Mend it"))
	s.answerWith(http.StatusOK, `{"data": {"b0": {"id": "x"}}, "errors": [{"path": ["b1"], "message": "Something went wrong"}]}`)
	s.refresh(minGap, "fix")
	s.github.WantRequests(t, 2, "after the push")
	s.wantNextRequestAfter(interval)
}

func TestNoFailureReadsAsNoPullRequest(t *testing.T) {
	s := newFixScene(t)
	wantError := func(want string) {
		t.Helper()
		got := s.refresh(maxBackoff, "fix")[0]
		if got.PullRequest != nil || !strings.Contains(got.PullRequestError, want) {
			t.Errorf("got %+v, want only an error with %q", got, want)
		}
	}
	setOrigin := func(url string) { s.Git("app", "remote", "set-url", "origin", url) }
	env := s.Env

	// gh would send this token to any host that it is pointed at.
	s.Env = append(slices.Clone(env), "GH_ENTERPRISE_TOKEN=made-up")
	setOrigin("https://me:secret@other.invalid/acme/app.git")
	wantError("other.invalid is not GitHub, or gh is not logged in to it")
	setOrigin(s.Path("elsewhere.git"))
	wantError("the remote is not a repository on GitHub")
	setOrigin("https://github.localhost/acme/app")
	s.Env = append(slices.Clone(env), "GH_HOST=github.localhost", "GH_CONFIG_DIR="+s.Path("logged-out"))
	wantError("gh is not logged in to it")
	_, err := newClient(append(slices.Clone(env), "GH_CONFIG_DIR="+s.Path("logged-out")), time.Now).post(t.Context(), fixture.GitHubHost, "{}")
	if !strings.Contains(fmt.Sprint(err), "gh is not logged in; run `gh auth login`") {
		t.Errorf("with no login to any host: got %v, want the advice to log in", err)
	}
	s.Write("only-git/git", "#!/bin/sh\nexec "+fixture.Installed(t, "git")+` "$@"`)
	s.Env = append(slices.Clone(env), "PATH="+s.Path("only-git"))
	wantError("gh is not installed")
	s.github.WantRequests(t, 0, "with nobody to ask")

	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dropping.Close()
	s.Env = append(slices.Clone(env), "HTTP_PROXY="+dropping.URL)
	wantError("github.localhost did not answer")
	s.Env = env
	s.answerWith(http.StatusUnauthorized, `{"message": "Bad credentials"}`)
	wantError("did not accept gh's login")
	s.answerWith(http.StatusOK, "<html>Sign in to this network", "Content-Type", "text/html")
	wantError("is not GitHub's JSON")
	s.answerWith(http.StatusOK, `{}`)
	wantError("lacks the repository")
	s.answerWith(http.StatusOK, `{"data": {"b0": {"id": "x", "ref": null}}, "errors": [{"path": ["b0", "ref"], "message": "Resource not accessible"}]}`)
	wantError("GitHub says: Resource not accessible")
	s.github.Intercept(nil)
	setOrigin("https://github.localhost/acme/private")
	wantError("Could not resolve to a Repository")
}

func TestAProcessWithoutALoginDoesNotHoldUpOneThatHasIt(t *testing.T) {
	s := newFixScene(t)
	s.refresh(0, "fix")
	shell := s.Env
	s.Env = append(slices.Clone(shell), "GH_CONFIG_DIR="+s.Path("logged-out"))
	s.want("in the service", s.refresh(interval, "fix")[0], oldBecause("github.localhost is not GitHub, or gh is not logged in to it"))
	s.Env = shell
	s.want("in the shell", s.stored("fix")[0], open)
	s.wantNextRequestAfter(minGap)
}

func TestAnSSHAliasAndGHsOutputSettingsChangeNothing(t *testing.T) {
	s := newFixScene(t)
	s.Write("ssh-config", "Host work\n  HostName github.localhost\n")
	s.Write("bin/ssh", "#!/bin/sh\nexec "+fixture.Installed(t, "ssh")+` -F ~/ssh-config "$@"`)
	s.Git("app", "remote", "set-url", "origin", "work:acme/app.git")
	s.Env = append(s.Env, "GH_FORCE_TTY=80", "CLICOLOR_FORCE=1", "GH_DEBUG=api", "GH_PAGER=false", "GH_REPO=other/repo")
	s.want("through the alias", s.refresh(0, "fix")[0], open)
}

func TestATokenInTheEnvironmentIsALogin(t *testing.T) {
	s := newFixScene(t)
	s.Env = append(s.Env, "GH_CONFIG_DIR="+s.Path("logged-out"), "GH_HOST="+fixture.GitHubHost, "GH_TOKEN="+fixture.GitHubToken)
	s.want("with GH_HOST", s.refresh(0, "fix")[0], open)
}

func TestTheStoredSampleOpensAndADamagedFileIsReplaced(t *testing.T) {
	s := newFixScene(t)
	sample, err := os.ReadFile("testdata/v1.json")
	fixture.Must(t, err)
	path := s.reader().path("acme/app", ".json")
	s.Write(path, strings.ReplaceAll(string(sample), "/home/me", s.Dir))
	s.now = time.Date(2026, 1, 2, 3, 5, 0, 0, time.UTC)
	got := s.stored("fix")[0]
	s.want("the sample", got, brief{Number: 7, State: "open", Checks: "failed", Review: "approved"})
	if prompt := Prompt(got.PullRequest); !strings.Contains(prompt, `"CI / test" https://ci.example.invalid/test`) {
		t.Errorf("the sample's failed check is not in %q", prompt)
	}
	for _, damaged := range []string{string(sample[:50]), `{"version": 2, "next_at": "2026-01-02T04:00:00Z"}`} {
		s.Write(path, damaged)
		s.want(damaged, s.stored("fix")[0], brief{Error: NotYet})
		s.want("after "+damaged, s.refresh(0, "fix")[0], open)
	}
}

func TestNothingIsAskedIfTheAnswerCannotBeStored(t *testing.T) {
	s := newFixScene(t)
	s.Write(".local/state/reconciler/pull-requests", "not a folder")
	r, trees := s.reader(), s.trees([]string{"fix"})
	r.RefreshInBackground(t.Context(), trees)
	fixture.Eventually(t, "the row says why", func() bool {
		statuses, _ := r.Statuses(t.Context(), trees)
		return strings.Contains(statuses[0].PullRequestError, "not a directory")
	})
	s.github.WantRequests(t, 0, "with nowhere to note the time of the next")
}

func TestAnAddressGivesItsHostAndRepository(t *testing.T) {
	for address, want := range map[string]remote{
		"git@github.com:acme/app.git":                  {"github.com", "acme", "app", true},
		"ssh://git@ssh.github.com:443/acme/app":        {"github.com", "acme", "app", true},
		"https://me:secret@GHE.example.com/acme/app/":  {"ghe.example.com", "acme", "app", false},
		"-oOption=x:acme/app":                          {},
		"/srv/git/acme/app.git":                        {},
		"https://git.example.com/only-one-segment.git": {},
	} {
		got, _ := parseRemote(address)
		if got.host = canonicalHost(got.host); got != want {
			t.Errorf("%s: got %+v, want %+v", address, got, want)
		}
	}
}
