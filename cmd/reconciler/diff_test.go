package main

import (
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func wantInDiff(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}

func TestDiffShowsAllThatAnAgentChanged(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Declare("a", agent.Idle, "--worktree", home.Worktree("app", "login", "login"))
	if got := home.Run("diff", "login"); got.Code != 0 || got.Stdout != "" || !strings.Contains(got.Stderr, "Nothing has changed against main.") {
		t.Errorf("with no change, got %+v", got)
	}
	home.Write("login/auth.go", "committed\n")
	home.Git("login", "add", ".")
	home.Git("login", "commit", "-qm", "Add auth")
	home.Write("login/résumé.md", "untracked\n")
	fixture.Must(t, os.Truncate(home.Write("login/huge", ""), 9<<20))
	index := home.Read("app/.git/worktrees/login/index")

	got := home.Run("diff", "login")
	wantInDiff(t, got.Stdout, "+committed\n", "+++ b/résumé.md\n", "+untracked\n")
	wantInDiff(t, got.Stderr, "left out", ": huge")
	wantInDiff(t, home.Run("diff", "login", "--stat").Stdout, "2 files changed, 2 insertions")
	if home.Read("app/.git/worktrees/login/index") != index {
		t.Error("the index has changed")
	}
	home.Tmux(t, "diff").Session(80, 24, `GIT_PAGER='sed s/^/paged:/' reconciler diff login; cat`).Await("paged:", "untracked")
	if got := home.Run("diff", "nobody"); got.Code != 2 {
		t.Errorf("for no agent, got %+v, want exit 2", got)
	}
}

func TestDiffOfAnEndedAgentIsOfItsBranch(t *testing.T) {
	w := newWorkshop(t, "")
	a := w.start("login")
	w.do(a, "turn; echo its own >auth.go")
	w.OK("stop", "login", "--yes")
	id, dir := string(a.ID), a.Worktree.Path
	wantInDiff(t, w.OK("diff", id), "+its own\n")

	w.Git(dir, "add", ".")
	w.Git(dir, "commit", "-qm", "Add auth")
	w.Git(dir, "switch", "-qc", "other", "main")
	wantInDiff(t, w.OK("diff", id), "+its own\n")

	w.Git("app", "worktree", "remove", dir)
	wantInDiff(t, w.OK("diff", id), "+its own\n")

	w.Git("app", "branch", "-D", "login")
	wantInDiff(t, w.Run("diff", id).Stderr, "its branch login has been deleted")
}
