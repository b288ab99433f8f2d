package worktree_test

import (
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/system/worktree"
)

// The files are those that jj writes for `git init --colocate` and `workspace add`.
func TestAJujutsuWorkspaceIsACheckoutOfItsRepository(t *testing.T) {
	home := fixture.NewHome(t)
	home.Repo("app", "acme/app")
	home.Write("app/.jj/repo/store/git_target", "../../../.git")
	home.Write("app/inner/.jj/repo", "../../.jj/repo")
	home.Write("outer/.jj/repo", home.Path("app/.jj/repo"))
	resolver := worktree.NewResolver(home.Env)
	for _, dir := range []string{"app/inner", "outer"} {
		home.Write(dir+"/src/main.go", "")
		got, err := resolver.Find(t.Context(), home.Path(dir+"/src"))
		fixture.Must(t, err)
		if want := [3]string{home.Path(dir), "acme/app", ""}; [3]string{got.Path, got.Repo, got.Branch} != want {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
	out, err := resolver.Git(t.Context(), worktree.Call{Dir: home.Path("app/inner"), Args: []string{"status"}, Timeout: time.Minute})
	if err == nil {
		t.Errorf("git answered for the checkout around the workspace: %s", out)
	}
}
