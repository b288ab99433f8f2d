package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// yard is a home whose agent "login" has two commits in ~/login, while main in ~/app has gained one.
// The repository's check is ~/check, and its setup ~/setup.
type yard struct {
	*fixture.Home
	t      *testing.T
	claude *fixture.Claude
	git    string
}

const yardShell = `set -eu; cd "$HOME"
commit() { (cd "$HOME/$1"; echo "${3:-$2}" >"$2"; git add -- "$2"; git commit -qm "Write $2"); }
hook() { printf '#!/bin/sh\n%s\n' "$2" >"$HOME/app/.git/hooks/$1"; chmod +x "$HOME/app/.git/hooks/$1"; }
pause() { [ -e "$HOME/paused" ] || { echo $$ >"$HOME/pid"; mv "$HOME/pid" "$HOME/paused"; until [ -e "$HOME/go" ] || [ ! -e "$HOME/paused" ]; do sleep 0.05; done; }; }
`

func newYard(t *testing.T, git, settings string) *yard {
	t.Helper()
	fixture.Slow(t)
	y := &yard{Home: fixture.NewHome(t), t: t, git: fileio.RealPath(fixture.Installed(t, git))} // git goes by the name that it is run under
	y.Link("git", y.git)
	y.Configure("allow.paths = ['~']\n" + settings + "[[repo]]\npath = '~/app'\nsetup = ['~/setup']\ncheck = ['~/check']\n")
	y.Write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n[maintenance]\nauto = false\n")
	y.Write("functions", strings.TrimPrefix(yardShell, `set -eu; cd "$HOME"`))
	y.script("setup", "")
	y.script("check", "")
	y.sh(`git init -q -b main app; mkdir -p app/.git/hooks; commit app .gitignore "$(printf '*.env\nnode_modules')"; commit app a; commit app b; commit app z
		git -C app worktree add -q -b login ../login; commit login a changed; commit login new; commit app other`)
	y.claude = y.addAgent("login")
	return y
}

func (y *yard) addAgent(dir string) *fixture.Claude {
	standIn, _ := y.StartInTerminal("claude", dir)
	claude := y.AsClaude(standIn)
	claude.WriteTranscript("Title", "Done", 1)
	return claude
}

// withEachGit runs a test with the oldest and the newest git, which .ci/run installs. The other tests use the system's.
func withEachGit(t *testing.T, test func(t *testing.T, git string)) {
	t.Parallel()
	for _, git := range []string{"git-oldest", "git-newest"} {
		t.Run(git, func(t *testing.T) {
			t.Parallel()
			test(t, git)
		})
	}
}

func (y *yard) script(name, body string) {
	y.Write(name, "#!/bin/sh\n. \"$HOME/functions\"\n"+body+"\n")
}

func (y *yard) sh(script string) string {
	y.t.Helper()
	result := fixture.Finish(y.t, y.Command("/bin/sh", "-c", yardShell+script))
	if result.Code != 0 {
		y.t.Fatalf("exit code %d from:\n%s\n%s%s", result.Code, script, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

func (y *yard) want(script, want string) {
	y.t.Helper()
	if diff := cmp.Diff(want, y.sh(script)); diff != "" {
		y.t.Errorf("%s (-want +got):\n%s", script, diff)
	}
}

// state is the branches, the worktrees, the main checkout's files, and whatever a land may leave behind.
func (y *yard) state() string {
	return y.sh(`git -C app for-each-ref; git -C app worktree list --porcelain; git -C app status --porcelain --ignored; git -C app diff HEAD
		find . -name 'reconciler-land*' -o -name '*reconciler-remov*' -o -path './app/.git/*.lock'`)
}

func (y *yard) isRunning() bool {
	return slices.ContainsFunc(y.Who().Agents, func(a agent.Agent) bool { return a.PID == y.claude.PID })
}

// wantLanded requires that all is done, and that the main checkout has only the given changes.
func (y *yard) wantLanded(status string) {
	y.t.Helper()
	y.want(`git -C app show main:a main:new main:other login:new`, "changed\nnew\nother\nnew")
	y.want(`git -C app status --porcelain`, status)
	y.want(`git -C app worktree list | grep -c .; find . -name login -type d -o -name 'reconciler-land*' -o -name '*reconciler-remov*' -o -path './app/.git/*.lock'`, "1")
	if y.isRunning() {
		y.t.Error("the agent is still running")
	}
}

func (y *yard) wantRefusal(want string, args ...string) fixture.Result {
	y.t.Helper()
	result := y.Run(args...)
	if result.Code != 1 || !strings.Contains(result.Stderr, want) {
		y.t.Errorf("%v: got %+v, want exit 1 with %q", args, result, want)
	}
	return result
}

func (y *yard) journal() (actions []string) {
	for line := range strings.Lines(y.Read(y.Env.StateDir() + "/actions.jsonl")) {
		entry := fixture.Decode[map[string]any](y.t, line)
		actions = append(actions, fmt.Sprint(entry["action"], " ", entry["confirmed"]))
	}
	return actions
}

func TestLandChecksTheMergedResultAndFinishesTheTask(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		y := newYard(t, git, "")
		y.script("setup", `cat copied.env >node_modules`)
		y.script("check", `cat a new other node_modules >~/checked; git -C ~/app rev-parse main >>~/checked`)
		y.sh(`echo copied.env >app/.worktreeinclude; echo key >app/copied.env; echo mine >>app/b; git -C app add b; echo mine >>app/z
			mkdir login/node_modules; touch login/node_modules/x`)
		old, commit, before := y.sh("git -C app rev-parse main"), y.sh("git -C app rev-parse --short login"), y.Tree()

		wantTexts(t, y.OK("land", "login", "--dry-run"), "Merge login at "+commit+" into the local main", "Write new", "/check` on the merged", "Stop login", "Remove ~/login", "node_modules")
		if result := y.Run("land", "login"); result.Code != 2 {
			t.Errorf("with no terminal and no --yes: got %+v, want exit 2", result)
		}
		if diff := cmp.Diff(before, y.Tree()); diff != "" {
			t.Errorf("the plan changed files:\n%s", diff)
		}

		wantTexts(t, y.OK("land", "login", "--yes"), "Landed login", "Stopped login", "Removed ~/login")
		y.wantLanded("M  b\n M z\n?? .worktreeinclude")
		y.want("cat checked", "changed\nnew\nother\nkey\n"+old)
		y.want("git -C app log -1 --format=%s; git -C app rev-parse main^1", "Merge branch 'login'\n"+old)
		if diff := cmp.Diff([]string{"land true", "stop true", "remove-worktree true"}, y.journal()); diff != "" {
			t.Error(diff)
		}
		wantTexts(t, y.OK("land", "login", "--yes"), "already", "Nothing is left to do")
	})
}

func TestLandRefusesAndChangesNothing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ prepare, check, want, prompt string }{
		"uncommitted work":       {prepare: "echo x >login/draft", want: "uncommitted changes to draft"},
		"a conflict":             {prepare: "commit app a theirs", want: "conflicts with main in a", prompt: `in these files: - "a"`},
		"a conflict, no trial":   {prepare: "commit app a theirs; git -C app switch -qc side", want: "conflicts with main in a", prompt: `- "a"`},
		"a failed check":         {check: "echo printed-by-the-check; exit 3", want: "failed on the merged result (exit status 3)", prompt: "/check` fails (exit status 3)"},
		"an edit":                {prepare: "echo mine >>app/a", want: "in the way: a"},
		"a staged edit":          {prepare: "echo mine >>app/a; git -C app add a", want: "in the way: a"},
		"a hidden edit":          {prepare: "git -C app update-index --assume-unchanged a; echo mine >>app/a", want: "main could not be moved"},
		"a hidden, emptied file": {prepare: "git -C app update-index --skip-worktree a; : >app/a", want: "main could not be moved"},
		"a locked index":         {prepare: "touch -t 202001010000 app/.git/index.lock", want: "main could not be moved"},
		"an untracked file":      {prepare: "echo mine >app/new", want: "in the way: new"},
		"an untracked folder":    {prepare: "mkdir app/new; echo mine >app/new/x", want: "in the way: new/x"},
		"an ignored file":        {prepare: "echo mine >app/x.env; touch login/x.env; git -C login add -f x.env; git -C login commit -qm Add", want: "in the way: x.env"},
		"an unfinished merge":    {prepare: "git -C app merge -q --no-commit login", want: "unfinished in"},
		"a rebase of the base":   {prepare: "git -C app rebase -qx false HEAD~ || true", want: "being rebased"},
		"a hook":                 {prepare: "hook pre-merge-commit 'exit 1'", want: "refused the merge"},
		"a hook on the branch":   {prepare: `hook reference-transaction '! { [ $1 = prepared ] && grep -q refs/heads/main; }'`, want: "main could not be moved"},
		"merge.ff = only":        {prepare: "git -C app config merge.ff only", want: "refused the merge"},
		"a failure to sign":      {prepare: "git -C app config commit.gpgSign true; git -C app config gpg.program false", want: "refused the merge"},
		"a branch with no work":  {prepare: "git -C login switch -qc login2 main; rm app/.git/worktrees/login/logs/HEAD app/.git/worktrees/login/COMMIT_EDITMSG", want: "no commits to land"},
		"an agent on the base":   {prepare: "git -C app switch -qc side; git -C login switch -q main", want: "works on main itself"},
		"a second base checkout": {prepare: "git -C app worktree add -qf ../again main", want: "more than once"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			y := newYard(t, "git", "")
			y.sh(c.prepare)
			y.script("check", c.check)
			files := "cat app/a; cat app/new app/new/x app/x.env 2>/dev/null || true"
			before, content := y.state(), y.sh(files)
			result := y.wantRefusal(c.want, "land", "--yes", y.Only().ID.Short())
			if diff := cmp.Diff(before, y.state()); diff != "" || !y.isRunning() {
				t.Errorf("the agent runs: %v; the repository changed:\n%s", y.isRunning(), diff)
			}
			y.want(files, content)
			if strings.Contains(result.Stdout, "reconciler send") != (c.prompt != "") || !strings.Contains(result.Stdout, c.prompt) || strings.Contains(result.Stdout, "printed-by") {
				t.Errorf("want an offer with %q, got:\n%s", c.prompt, result.Stdout)
			}
		})
	}
}

func TestLandWaitsForEveryAgentInTheWorktree(t *testing.T) {
	t.Parallel()
	y := newYard(t, "git", "")
	id := y.Only().ID.Short()
	y.claude.SetStatus("busy", "")
	y.wantRefusal("login is in the middle of a turn", "land", "--yes", id)
	y.claude.SetStatus("idle", "")
	second := y.addAgent("login")
	second.SetStatus("waiting", "permission prompt")
	y.wantRefusal("turn in the same worktree", "land", "--yes", id)
	second.SetStatus("idle", "")
	wantTexts(t, y.OK("land", "--yes", id), "Landed login", "Kept ~/login: claude")
	if a := y.Only(); a.PID != second.PID {
		t.Errorf("want only the second agent left, got %+v", a)
	}
}

func TestLandMovesTheBaseWhereverItIs(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		y := newYard(t, git, "")
		y.sh("git -C app switch -qc side")
		y.OK("land", "login", "--yes", "--keep")
		y.want("git -C app show main:new; cat app/a; git -C app status --porcelain", "new\na")

		y.sh("git -C app worktree add -q ../elsewhere main; git -C login merge -q main; commit login more")
		y.OK("land", "login", "--yes", "--keep")
		y.want("cat elsewhere/more; git -C elsewhere status --porcelain; git -C app rev-list main...login", "more")
		if !y.isRunning() {
			t.Error("--keep stopped the agent")
		}
	})
}

func TestLandTakesAnEndedAgentAndKeepsWhatExistsNowhereElse(t *testing.T) {
	t.Parallel()
	y := newYard(t, "git", "")
	y.OK("stop", "login", "--yes")
	y.Write("login/own.env", "KEY=1")
	wantTexts(t, y.OK("land", "login", "--yes", "--squash"), "Keep ~/login: the ignored file own.env", "Landed login")
	y.want("git -C app log -1 --format=%B main", "Write a\n\nWrite new\n\nSquashed-from: "+y.sh("git -C app rev-parse login"))
	y.sh("rm login/own.env; commit app a later; commit app a changed")
	tip := y.sh("git -C app rev-parse main")
	y.OK("land", "login", "--yes", "--squash")
	y.wantLanded("")
	y.want("git -C app rev-parse main", tip)
}

func TestLandTakesTheBranchOfAnAgentThatLeftNoRecord(t *testing.T) {
	t.Parallel()
	y := newYard(t, "git", "")
	y.claude.Kill()
	y.sh("cd app; " + fixture.Quote(fixture.Binary(t)) + " land login --yes")
	y.wantLanded("")
}

func TestLandTakesABranchWhoseWorktreeWasRemoved(t *testing.T) {
	t.Parallel()
	y := newYard(t, "git", "")
	y.OK("stop", "login", "--yes")
	y.OK("worktrees", "remove", "login", "--yes")
	y.sh("git -C app worktree add -q ../again login")
	y.wantRefusal("not this agent's worktree", "land", "login", "--yes")
	y.sh("git -C app worktree remove ../again")
	y.OK("land", "login", "--yes")
	y.wantLanded("")
}

func TestLandPutsBackEveryKindOfChange(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		y := newYard(t, git, "")
		y.sh(`mkdir app/dir; commit app dir/x; cd login; git merge -q --no-edit main; git rm -rq b z dir .gitignore
			mkdir b; echo x >'b/é *'; echo x >dir; ln -s a z; chmod +x other; git add -A; git commit -qm Kinds
			hook reference-transaction '! { [ $1 = prepared ] && grep -q refs/heads/main; }'`)
		before := y.state()
		y.wantRefusal("main could not be moved", "land", "login", "--yes")
		if diff := cmp.Diff(before, y.state()); diff != "" {
			t.Errorf("the repository changed:\n%s", diff)
		}
		y.sh("rm app/.git/hooks/reference-transaction")
		y.OK("land", "login", "--yes")
		y.wantLanded("")
	})
}

func TestLandWorksInABareRepository(t *testing.T) {
	t.Parallel()
	y := newYard(t, "git-newest", "")
	y.sh(`git clone -q --bare --ref-format=reftable app bare.git; git -C bare.git remote remove origin
		git -C bare.git worktree add -q ../trunk main; git -C bare.git worktree add -q -b task ../task login`)
	y.addAgent("task")
	wantTexts(t, y.OK("land", "task", "--yes"), "Run no check", "Removed ~/task")
	y.want("cat trunk/new; git -C trunk status --porcelain", "new")
}

func TestLandMergesAsTheOwnerWould(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		y := newYard(t, git, "")
		y.Env = append(y.Env, "GIT_AUTHOR_NAME=From the environment")
		y.script("setup", "touch node_modules")
		y.script("sign", `cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED \n' >&2; printf -- '-----BEGIN PGP SIGNATURE-----\nmade up\n-----END PGP SIGNATURE-----\n'`)
		y.sh(`commit app .gitattributes 'a merge=mine'; commit app a theirs; cd app; git config merge.mine.driver 'echo by the driver >%A'
			git config commit.gpgSign true; git config gpg.program ~/sign; git config core.hooksPath hooks.env; git config branch.main.mergeoptions --signoff`)
		y.script("app/hooks.env/pre-merge-commit", "test -e node_modules")
		y.script("app/hooks.env/commit-msg", `echo Hooked >>"$1"`)
		y.script("app/hooks.env/post-merge", "pwd >>~/announced")
		y.OK("land", "login", "--yes")
		y.want("cat app/a announced", "by the driver\n"+y.Path("app"))
		wantTexts(t, y.sh("git -C app cat-file commit main"), "gpgsig", "author From the environment", "Signed-off-by", "Hooked")
	})
}

func TestLandAsksAndOffersToTellTheAgent(t *testing.T) {
	t.Parallel()
	y := newYard(t, "git", fixture.ControlOn)
	plugin := y.claude.StartControl()
	y.script("check", "echo printed-by-the-check; test -e fixed")
	tmux, line := y.Tmux(t, "main"), "reconciler land login; echo exit $?; exec cat"

	pane := tmux.Session(160, 40, line)
	pane.Await("Land login at " + y.sh("git -C app rev-parse --short login") + " on main? [y/N]")
	pane.Press("y", "Enter")
	pane.Await("printed-by-the-check", "Send this to login?")
	pane.Press("y", "Enter")
	pane.Await("Sent.", "exit 1")
	if taken := plugin.Taken(); len(taken) != 1 || !strings.Contains(taken[0].Text, "exit status 1") || strings.Contains(taken[0].Text, "printed") {
		t.Errorf("want one prompt with the status and without the output, got %+v", taken)
	}

	y.claude.SetStatus("idle", "")
	pane = tmux.Session(160, 40, line)
	pane.Await("[y/N]")
	y.sh("commit login fixed")
	pane.Press("y", "Enter")
	pane.Await("which was shown", "exit 1")
	y.want("cat app/a", "a")
}

func TestWorktreesRemoveLosesNothing(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		y := newYard(t, git, "")
		remove := []string{"worktrees", "remove", "--yes", "login"}
		save := append(slices.Clone(remove), "--save")
		y.wantRefusal("stop it first", save...)
		y.claude.Kill()
		y.wantRefusal("main checkout", "worktrees", "remove", "--yes", "app")

		y.sh(`cd login; echo staged >a; git add a; echo edited >a; git mv b moved; rm z; mkdir dir; echo x >'dir/*'; echo KEY >own.env`)
		before := y.state()
		y.wantRefusal("the ignored file own.env", save...)
		y.sh("rm login/own.env")
		y.wantRefusal("with --save", remove...)
		y.sh("hook pre-commit 'exit 1'")
		y.wantRefusal("refused the commit", save...)
		y.sh("rm app/.git/hooks/pre-commit")
		if diff := cmp.Diff(before, y.state()); diff != "" {
			t.Errorf("a refusal changed the repository:\n%s", diff)
		}

		wantTexts(t, y.OK(save...), "Saved the work on login", "Removed ~/login")
		wantFolder(t, y.Home, "login", false)
		y.want("git -C app show login~:a login:a; git -C app ls-tree -r --name-only login", "staged\nedited\n.gitignore\na\ndir/*\nmoved\nnew")
	})
}
