package checkouts_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/enrich/checkouts"
)

func (h *home) needNamespaces() {
	if result := fixture.Finish(h.t, h.Command("unshare", "--mount", "--pid", "--fork", "--mount-proc", "mount", "--bind", "app", "app")); result.Code != 0 {
		h.t.Skipf("this user cannot make namespaces: %s", result.Stderr)
	}
}

func TestProgramsAndMountsKeepAWorktree(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.needNamespaces()
	python := fixture.Installed(t, "python3")
	const wait = `touch ~/$W.ready; exec sleep 600`
	users := map[string]string{
		"script":   `echo 'import sys, time; open(sys.argv[1], "w"); time.sleep(600)' >$W/node_modules/s.py; exec ` + python + ` $W/node_modules/s.py $W.ready`,
		"library":  `cp "$(grep -om1 '/.*/libc\.so.*' /proc/self/maps)" $W/node_modules; touch $W.ready; LD_LIBRARY_PATH=$W/node_modules exec sleep 600`,
		"mounted":  `exec unshare --mount sh -c "mount --bind $W/src elsewhere; ` + wait + `"`,
		"spelling": `exec unshare --mount sh -c "mount --bind ~ elsewhere; cd elsewhere/$W; ` + wait + `"`,
	}
	h.sh(`mkdir elsewhere; tree free`)
	for name, script := range users {
		h.sh(`tree $1; mkdir node_modules`, name)
		cmd := h.Command("/bin/sh", "-ec", "W="+name+"; "+script)
		fixture.Must(t, cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		fixture.Eventually(t, name+" runs", func() bool {
			_, err := os.Stat(h.Path(name + ".ready"))
			loaded, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", cmd.Process.Pid))
			return err == nil && (name != "library" || strings.Contains(string(loaded), "node_modules/libc"))
		})
	}
	for _, w := range h.reader.Plan(t.Context(), h.query()).Worktrees[1:] {
		if inUse := w.Verdict == checkouts.InUse; inUse != (users[w.Branch] != "") {
			t.Errorf("%s is %s: %s", w.Branch, w.Verdict, w.Keep)
		}
	}
}

func TestATmuxServerDoesNotKeepTheWorktreeOfAWindowThatHasClosed(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`tree w`)
	tmux := h.Tmux(t, "first")
	first := tmux.Open("exec cat", "new-session", "-s", "first", "-c", h.Path("w"))
	tmux.Session(80, 24, "exec cat")
	tmux.Run("kill-pane", "-t", first.ID)
	fixture.Eventually(t, "the worktree is not in use", func() bool {
		return h.row(h.reader.Plan(t.Context(), h.query()), "w").Verdict != checkouts.InUse
	})
}

func TestAnAgentUnderAnotherSpellingKeepsAWorktree(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.needNamespaces()
	got := h.sh(`mkdir Code code; exec unshare --mount sh -ec '
		mount --bind Code code; git -C app worktree add -q -b fix ~/code/fix
		"$0" declare --id job --state working --worktree Code/fix >/dev/null
		"$0" who --worktree code/fix; "$0" worktrees prune --yes --older-than 0s app' "$1"`, fixture.Binary(t))
	if !strings.Contains(got, "working") || !strings.Contains(got, "is in it") || !strings.Contains(got, "Nothing to remove") {
		t.Errorf("want the agent listed and its worktree kept, got:\n%s", got)
	}
}

func TestNothingIsRemovedFromInsideASandbox(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.needNamespaces()
	h.sh(`tree w; ln -s /bin/sh ~/codex-linux-sandbox`)
	// A user namespace denies a look at the processes outside it, as Landlock does.
	for _, sandbox := range []string{"unshare --pid --fork --mount-proc ./codex-linux-sandbox", "setpriv --no-new-privs unshare --user --map-root-user sh"} {
		got := h.sh(sandbox+` -c '"$0" worktrees prune --yes --older-than 0s app; true' "$1"; test -d w`, fixture.Binary(t))
		if !strings.Contains(got, "processes cannot be seen") {
			t.Errorf("under %s, want the reason, got:\n%s", sandbox, got)
		}
	}
}
