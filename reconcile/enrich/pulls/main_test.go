package pulls

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/worktree"
)

// scene is a clone of acme/app in ~/app, the real gh, a server for it, and a clock that the test moves.
type scene struct {
	*fixture.Home
	t      *testing.T
	github *fixture.GitHub
	now    time.Time
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	s := &scene{Home: fixture.NewHome(t), t: t, now: time.Now().Truncate(time.Second)}
	s.github = s.StartGitHub(t)
	s.GitHubRepo("app", "acme/app")
	return s
}

// reader returns a new one each time, as another process would have.
func (s *scene) reader() *Reader {
	r := NewReader(s.Env, worktree.NewResolver(s.Env))
	r.now = func() time.Time { return s.now }
	return r
}

func (s *scene) tree(dir string) agent.Worktree {
	s.t.Helper()
	found, err := worktree.NewResolver(s.Env).Find(s.t.Context(), s.Path(dir))
	fixture.Must(s.t, err)
	return agent.Worktree{Path: found.Path, Repo: found.Repo, RepoDir: found.RepoDir, Branch: found.Branch}
}

// branch makes a worktree of that name with one commit, and returns the commit.
func (s *scene) branch(name string) string {
	s.Worktree("app", name, name)
	return s.EmptyCommit(name, name)
}

func (s *scene) trees(dirs []string) (trees []agent.Worktree) {
	for _, dir := range dirs {
		trees = append(trees, s.tree(dir))
	}
	return trees
}

func (s *scene) stored(dirs ...string) []agent.PullStatus {
	statuses, _ := s.reader().Statuses(s.t.Context(), s.trees(dirs))
	return statuses
}

// refresh moves the clock, and refreshes what is due then.
func (s *scene) refresh(after time.Duration, dirs ...string) []agent.PullStatus {
	s.t.Helper()
	s.now = s.now.Add(after)
	fixture.Must(s.t, s.reader().Refresh(s.t.Context(), s.trees(dirs)))
	return s.stored(dirs...)
}

// await is refresh for a user who waits.
func (s *scene) await(after time.Duration, dir string) agent.PullStatus {
	s.t.Helper()
	s.now = s.now.Add(after)
	fixture.Must(s.t, s.reader().RefreshNow(s.t.Context(), s.trees([]string{dir})))
	return s.stored(dir)[0]
}

// brief is the part of a status that most tests compare.
type brief struct {
	Number                int
	State, Checks, Review string
	Old                   bool
	Error                 string
}

func briefOf(status agent.PullStatus) brief {
	pr := status.PullRequest
	if pr == nil {
		return brief{Error: status.PullRequestError}
	}
	return brief{pr.Number, pr.State, pr.Checks, pr.Review, pr.Old, status.PullRequestError}
}

func (s *scene) want(what string, got agent.PullStatus, want brief) {
	s.t.Helper()
	if diff := cmp.Diff(want, briefOf(got)); diff != "" {
		s.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func failing() []fixture.Fields {
	return []fixture.Fields{fixture.CheckRun("test", "FAILURE")}
}
