package checkouts_test

import (
	"path/filepath"
	"testing"
	"time"

	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
	"reconciler/reconcile/system/worktree"
)

// home has a repository in ~/app, and a Reader with the default settings.
type home struct {
	*fixture.Home
	t      *testing.T
	reader *checkouts.Reader
}

// shellFunctions are what scripts can call.
const shellFunctions = `set -eu
commit() { git add -A; git commit -q -m "${1:-Work}"; }
edit() { sed "$2s/.*/$3/" "$1" >"$1.new"; mv "$1.new" "$1"; }
tree() { git -C "$HOME/app" worktree add -q -b "$1" "$HOME/$1" "${2:-main}"; cd "$HOME/$1"; }
main() { (cd "$HOME/app"; "$@"); }
cargo_target() { mkdir -p target/debug; echo x >target/debug/app; echo '# This file is a cache directory tag created by cargo.' >target/CACHEDIR.TAG; }
venv() (mkdir -p $1/bin $1/lib/python3.13/site-packages/x.dist-info; cd $1; echo '*' >.gitignore; touch pyvenv.cfg bin/x bin/deactivate.csh; ln -s /bin/sh bin/python
	echo 'export PATH' >bin/activate; echo '../../../bin/x,,' >lib/python3.13/site-packages/x.dist-info/RECORD)
squash() { main git merge -q --squash "$1" >/dev/null; main commit Squash; }
`

func newHome(t *testing.T, git string, initFlags ...string) *home {
	t.Helper()
	h := &home{Home: fixture.NewHome(t), t: t}
	h.Link("git", fixture.Installed(t, git))
	h.Write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n[protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n")
	h.sh(`git init -q -b main "$@" app; cd app; mkdir src
		seq 30 >a; seq 30 >b; seq 30 >src/c; printf '.env\n*.log\nnode_modules\nsecrets/\ndist/\ntarget/\n' >.gitignore; commit Start`, initFlags...)
	h.reader = &checkouts.Reader{
		Resolver: worktree.NewResolver(h.Env), Disposable: config.Default(h.Env).Worktrees.Disposable,
		Timeout: 2 * time.Minute, // The machine may be busy.
	}
	return h
}

// withEachGit runs a test with the system's git, and with the oldest and the newest that .ci/run installs.
func withEachGit(t *testing.T, test func(t *testing.T, git string)) {
	t.Parallel()
	for _, git := range []string{"git", "git-oldest", "git-newest"} {
		t.Run(git, func(t *testing.T) {
			t.Parallel()
			test(t, git)
		})
	}
}

// sh runs a script in the home, and returns its output.
func (h *home) sh(script string, args ...string) string {
	h.t.Helper()
	result := fixture.Finish(h.t, h.Command("/bin/sh", append([]string{"-c", shellFunctions + script, "sh"}, args...)...))
	if result.Code != 0 {
		h.t.Fatalf("exit code %d from:\n%s\n%s%s", result.Code, script, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

func nobody() checkouts.Occupancy { return occupancyOf(reconcile.Snapshot{}) }

func occupancyOf(snapshot reconcile.Snapshot) checkouts.Occupancy {
	return checkouts.NewOccupancy(snapshot, snapshot)
}

// query admits worktrees of any age.
func (h *home) query() checkouts.Query {
	return checkouts.Query{Dirs: []string{h.Path("app")}, Occupancy: nobody(), UsedBefore: time.Now().Add(time.Hour)}
}

func (h *home) row(report checkouts.Report, name string) *checkouts.Assessment {
	h.t.Helper()
	for _, w := range report.Worktrees {
		if w.Path == h.Path(name) {
			return w
		}
	}
	h.t.Fatalf("no worktree %s in %s", name, fixture.JSON(h.t, report))
	return nil
}

// prune removes what the plan allows, and returns the plan.
func (h *home) prune() checkouts.Report {
	h.t.Helper()
	q := h.query()
	plan := h.reader.Plan(h.t.Context(), q)
	for _, w := range plan.Worktrees {
		if w.Keep == "" {
			kept, err := h.reader.Remove(h.t.Context(), w, q.UsedBefore, nobody)
			if kept != "" || err != nil {
				h.t.Errorf("%s was in the plan, but was not removed: %s %v", w.Path, kept, err)
			}
		}
	}
	return plan
}

// agentsIn returns a working agent for each checkout.
func (h *home) agentsIn(names ...string) []agent.Agent {
	var agents []agent.Agent
	for _, name := range names {
		agents = append(agents, agent.Agent{
			ID: agent.NewID("bot", filepath.Join(name, string(rune('a'+len(agents))))), Tool: "bot",
			Status: agent.Status{State: agent.Working}, Worktree: agent.Worktree{Path: h.Path(name)},
		})
	}
	return agents
}

// wrapGit puts a script before each run of git. It gets git's arguments.
func (h *home) wrapGit(script string) {
	h.t.Helper()
	h.sh(`mv bin/git bin/real-git`)
	h.Write("bin/git", "#!/bin/sh\n"+script+"\nexec \"$(readlink \"$HOME/bin/real-git\")\" \"$@\"\n")
}
