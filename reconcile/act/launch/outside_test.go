package launch

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

func TestCodexStartsOutsideALinkedWorktree(t *testing.T) {
	home := fileio.RealPath(t.TempDir())
	git := exec.Command("sh", "-ec", `git init -q app; cd app
git -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m first
git worktree add -q ../task; git worktree add -q inner`)
	git.Dir, git.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	out, err := git.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, c := range []struct{ tool, dir, argv, want string }{
		{"codex", "~/task", "codex -- -Cx", "~/app: codex -C ~/task -- -Cx"},
		{"codex", "~/app/inner", "codex", "~/app: codex -C ~/app/inner"},
		{"codex", "~/task", "codex resume id -C ~/task", "~/app: codex resume id -C ~/task"},
		{"codex", "~/task", "codex --cd=sub", ": codex --cd=sub"},
		{"codex", "~/task", "sandbox codex", ": sandbox codex"},
		{"codex", "~/app", "codex", ": codex"},
		{"codex", "~", "codex", ": codex"},
		{"claude", "~/task", "claude", ": claude"},
	} {
		var spec Spec
		spec.Session.Tool, spec.Session.Dir = c.tool, strings.ReplaceAll(c.dir, "~", home)
		for word := range strings.FieldsSeq(c.argv) {
			spec.Argv = append(spec.Argv, strings.ReplaceAll(word, "~", home))
		}
		spec.StartOutsideWorktree(t.Context(), worktree.NewResolver(nil))
		got := strings.ReplaceAll(spec.StartDir+": "+strings.Join(spec.Argv, " "), home, "~")
		if got != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.argv, c.dir, got, c.want)
		}
	}
}
