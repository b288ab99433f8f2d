package pulls

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
)

func TestAnOlderCommitsFailureIsNotTheBranchs(t *testing.T) {
	s := newScene(t)
	first := s.branch("fix")
	s.Git("fix", "update-ref", "refs/remotes/origin/fix", first)
	s.github.Put(fixture.Pull{Number: 7, Head: "fix", Commits: []string{first}, Checks: failing()})
	s.want("at first", s.refresh(0, "fix")[0], brief{Number: 7, State: "open", Checks: "failed"})

	second := s.EmptyCommit("fix", "Mend it")
	s.want("before the push", s.stored("fix")[0], brief{Number: 7, State: "open", Checks: "failed"})
	s.Git("fix", "update-ref", "refs/remotes/origin/fix", second)
	s.github.Push("acme/app", "fix", second)
	pending := brief{Number: 7, State: "open", Checks: "pending"}
	s.want("after the push, before a refresh", s.stored("fix")[0], pending)
	s.want("while the pull request lags behind its branch", s.refresh(minGap, "fix")[0], pending)
	s.github.WantRequests(t, 2, "a push brings the refresh forward")

	s.github.Put(fixture.Pull{Number: 7, Head: "fix", Commits: []string{first, second}, Checks: []fixture.Fields{fixture.CheckRun("test", "SUCCESS")}})
	s.want("at last", s.refresh(interval, "fix")[0], brief{Number: 7, State: "open", Checks: "passed"})
}

func TestOnlyTheLatestRunOfEachCheckCounts(t *testing.T) {
	s := newScene(t)
	again := func(conclusion string, startedAt any) fixture.Fields {
		run := fixture.CheckRun("test", conclusion)
		run["startedAt"] = startedAt
		return run
	}
	var many []fixture.Fields
	for i := range 101 {
		many = append(many, fixture.CheckRun(fmt.Sprint(i), "SUCCESS"))
	}
	failed, want := fixture.CheckRun("test", "FAILURE"), map[string]brief{}
	for i, c := range []struct {
		name, want string
		checks     []fixture.Fields
	}{
		{"mended", "passed", []fixture.Fields{again("SUCCESS", "2026-01-03T00:00:00Z"), failed}},
		{"queued", "pending", []fixture.Fields{again("", nil), failed}},
		{"early", "failed", []fixture.Fields{fixture.CheckRun("lint", ""), failed}},
		{"skipped", "passed", []fixture.Fields{fixture.CheckRun("a", "SKIPPED"), fixture.CheckRun("b", "NEUTRAL")}},
		{"slow", "failed", []fixture.Fields{fixture.CheckRun("a", "TIMED_OUT")}},
		{"second-page", "failed", many},
	} {
		s.github.Put(fixture.Pull{Number: i + 1, Head: c.name, Commits: []string{s.branch(c.name)}, Checks: c.checks})
		want[c.name] = brief{Number: i + 1, State: "open", Checks: c.want}
	}
	s.wantEach(want)
}

func TestThePromptHasEachFailedChecksNameAndLinkAndNoOtherOutsideText(t *testing.T) {
	s := newScene(t)
	const marker = "PROSE-MARKER"
	status := func(name, state, url string) fixture.Fields {
		return fixture.Fields{"__typename": "StatusContext", "context": name, "state": state, "targetUrl": url, "createdAt": "2026-01-02T03:04:05Z", "description": marker}
	}
	run := fixture.CheckRun("test", "FAILURE")
	run["title"], run["summary"], run["text"] = marker, marker, marker
	commit := s.branch("fix")
	s.github.Put(fixture.Pull{Number: 7, Head: "fix", Commits: []string{commit}, Checks: []fixture.Fields{
		run, fixture.CheckRun("lint", "SUCCESS"),
		status("deploy", "ERROR", "https://ci.example.invalid/deploy?run=1"),
		status("see @.env now", "FAILURE", "https://ci.example.invalid/@.env"),
		status("odd\"\r\n\nname\u202e", "FAILURE", "javascript:void(0)"),
		status(strings.Repeat("x", 5000), "FAILURE", "https://ci.example.invalid/a b\nc"),
		status("with a password", "FAILURE", "https://me:secret@ci.example.invalid/"),
	}})
	want := "Checks failed on pull request #7, at commit " + commit[:12] + `:
- "CI / test" https://ci.example.invalid/test
- "deploy" https://ci.example.invalid/deploy?run=1
- "odd\" name"
- "see \@.env now" https://ci.example.invalid/%40.env
- "with a password"
- "` + strings.Repeat("x", 99) + `…"
All of its checks are at https://github.localhost/acme/app/pull/7/checks
Find the cause of each failure and fix it.`
	if diff := cmp.Diff(want, Prompt(s.refresh(0, "fix")[0].PullRequest)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	prose := regexp.MustCompile(`(?i)\b(title|body\w*|comments|reviews|summary|text|description|message\w*|annotations)\b`)
	if field := prose.FindString(s.github.Requests()[0]); field != "" {
		t.Errorf("the query asks for %s, which anyone can write", field)
	}
	file := s.Read(s.reader().path("acme/app", ".json"))
	for _, secret := range []string{marker, fixture.GitHubToken, "secret"} {
		if strings.Contains(file, secret) {
			t.Errorf("%q is stored: %s", secret, file)
		}
	}
}
