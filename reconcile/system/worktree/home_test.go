package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// home is a temporary home with a repository in app/, on main, with one commit
// and the origin acme/app. Its resolver finds a git that logs each call.
type home struct {
	*testing.T
	dir      string
	git      string
	resolver *Resolver
}

// shellFunctions are there for every script. "needs" skips what the installed git cannot do.
const shellFunctions = `set -e
commit() { echo "$2" >"$1"; git add "$1"; git commit -qm "$1 $2"; }
repo() { d=$1; shift; git init -q -b main "$@" "$d" && (cd "$d"; git remote add origin "https://example.com/acme/$d.git"; mkdir web; commit web/file one); }
diverge() { git checkout -qb topic; commit web/file topic; git checkout -q main; commit web/file main; git checkout -q topic; }
needs() { "$@" || exit 77; }
`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHome(t *testing.T) *home {
	t.Helper()
	git, err := exec.LookPath("git")
	must(t, err)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	h := &home{T: t, dir: dir, git: git}
	h.sh(`mkdir bin; : >calls; repo app`)
	h.fakeGit(`exec "$REAL_GIT" "$@"`)
	// The variables that a git hook inherits must not lead the resolver astray.
	h.resolver = NewResolver([]string{
		"HOME=" + dir, "PATH=" + dir + "/bin:/usr/bin:/bin", "REAL_GIT=" + git, "GIT_DIR=/nowhere", "GIT_INDEX_FILE=/nowhere",
	})
	h.resolver.askTimeout = time.Minute // The machine may be busy.
	return h
}

// fakeGit has a shell write the script: had we held it open while another test forked, it could not be run.
func (h *home) fakeGit(script string) {
	h.Helper()
	h.sh("cat >bin/git <<'END'\n#!/bin/sh\necho \"$*\" >>\"$HOME/calls\"\n" + script + "\nEND\nchmod +x bin/git")
}

// gitCalls counts the subprocesses that the resolver has started.
func (h *home) gitCalls() int {
	data, err := os.ReadFile(h.dir + "/calls")
	must(h, err)
	return strings.Count(string(data), "\n")
}

// sh runs a script in the home with the real git, and returns its output.
func (h *home) sh(script string) string {
	h.Helper()
	cmd := exec.Command("/bin/sh", "-c", shellFunctions+script)
	cmd.Dir = h.dir
	cmd.Env = []string{
		"HOME=" + h.dir, "PATH=" + filepath.Dir(h.git) + ":/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true",
		"GIT_AUTHOR_NAME=A", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=A", "GIT_COMMITTER_EMAIL=a@example.com",
		"GIT_ALLOW_PROTOCOL=file",
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() == 77 {
		h.Skip("the installed git cannot make this kind of checkout")
	}
	if err != nil {
		h.Fatalf("%s\n%v: %s", script, err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

func (h *home) find(dir string) Location {
	h.Helper()
	checkout, err := h.resolver.Find(h.Context(), h.dir+"/"+dir)
	must(h, err)
	return checkout
}

// expect checks the repository and branch of app/.
func (h *home) expect(repo, branch string) {
	h.Helper()
	if got := h.find("app"); got.Repo != repo || got.Branch != branch {
		h.Fatalf("got %q on %q, want %q on %q", got.Repo, got.Branch, repo, branch)
	}
}

func (h *home) expectCalls(want int) {
	h.Helper()
	if got := h.gitCalls(); got != want {
		h.Fatalf("git ran %d times, want %d", got, want)
	}
}

func write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}
