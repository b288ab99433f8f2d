package checkouts_test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// pruneCases are scripts that run in a new worktree, whose name and branch are $W. keep is a part of the
// reason to keep it, or "" if it is to be removed.
var pruneCases = []struct {
	name, script string
	verdict      checkouts.Verdict
	keep         string
}{
	{"fresh", ``, checkouts.Merged, ""},
	{"merged", `seq 3 >$W; commit; main git merge -q --no-ff -m Merge $W`, checkouts.Merged, ""},
	{"squashed", `seq 3 >$W; commit; seq 5 >$W; commit; squash $W`, checkouts.Merged, ""},
	{"squashed-then-changed", `seq 3 >$W; commit; seq 5 >$W; commit; squash $W; main edit $W 2 x; main commit`, checkouts.Merged, ""},
	{"squashed-beside-a-change", `edit a 10 x; commit; main edit a 8 y; main commit; squash $W; main edit a 10 z; main commit`, checkouts.Merged, ""},
	{"squashed-with-other-work", `seq 3 >$W; commit; seq 5 >$W; commit; main git merge -q --squash $W; echo x >~/app/other; main commit`, checkouts.Merged, ""},
	{"squashed-after-update", `seq 3 >$W; commit; echo x >~/app/news; main commit; git merge -q -m Update main; squash $W; main edit $W 1 x; main commit`, checkouts.Merged, ""},
	{"rebased-then-changed", `seq 3 >$W; commit; seq 5 >$W; commit; main git commit -q --allow-empty -m Other
		main git cherry-pick $W~1 $W; main edit $W 4 x; main commit`, checkouts.Merged, ""},
	{"amended", `seq 3 >$W; commit; seq 5 >$W; git commit -qa --amend -m Again; squash $W`, checkouts.Merged, ""},
	{"unmerged", `seq 3 >$W; commit`, checkouts.Unmerged, "not in main"},
	{"commit-after-squash", `seq 3 >$W; commit; squash $W; seq 4 >$W; commit`, checkouts.Unmerged, "not in main"},
	{"indent-after-squash", `seq 3 >$W; commit; squash $W; edit $W 2 '  2'; commit`, checkouts.Unmerged, "not in main"},
	{"revert-after-squash", `seq 3 >$W; seq 3 >$W.2; commit; squash $W; rm $W.2; commit`, checkouts.Unmerged, "not in main"},
	{"mode-after-squash", `seq 3 >$W; commit; squash $W; chmod +x $W; commit`, checkouts.Unmerged, "not in main"},
	{"binary-after-squash", `printf 'a\0' >$W; commit; squash $W; printf 'b\0' >$W; commit`, checkouts.Unmerged, "not in main"},
	{"orphan", `git checkout -q --orphan pages; commit`, checkouts.Unmerged, "not in main"},

	{"edited", `edit a 1 x`, checkouts.Unsaved, "uncommitted changes to a"},
	{"staged-only", `edit a 1 x; git add a; git show HEAD:a >a`, checkouts.Unsaved, "uncommitted changes to a"},
	{"untracked", `mkdir new; echo x >new/file`, checkouts.Unsaved, "new/file"},
	{"assume-unchanged", `git update-index --assume-unchanged a; edit a 1 x`, checkouts.Unsaved, "a has changes"},
	{"skip-worktree", `git update-index --skip-worktree a; edit a 1 x`, checkouts.Unsaved, "a has changes"},
	{"assumed-but-unchanged", `git update-index --assume-unchanged a`, checkouts.Merged, ""},
	{"same-size-and-time", `touch -t 202001010000 b; git status >/dev/null; printf x | dd of=b conv=notrunc 2>/dev/null; touch -t 202001010000 b`, checkouts.Unsaved, "b has changes"},
	{"clean-filter", `echo 'b filter=strip' >.gitattributes; commit; squash $W; echo OUTPUT >>b; git add b`, checkouts.Unsaved, "b has changes"},
	{"line-endings", `echo 'crlf eol=crlf' >>.gitattributes; echo x >crlf; commit; rm crlf; git checkout -q crlf; squash $W; main git rm -qf crlf; main commit`, checkouts.Merged, ""},
	{"sparse", `git sparse-checkout set nothing`, checkouts.Merged, ""},

	{"ignored", `echo only >.env`, checkouts.Unsaved, "ignored file .env"},
	{"ignored-copy", `cp ~/app/.env .env`, checkouts.Merged, ""},
	{"ignored-same-size", `echo KEY=2 >.env`, checkouts.Unsaved, "ignored file .env"},
	{"ignored-link-to-main", `ln -s ~/app/.env .env`, checkouts.Merged, ""},
	{"main-links-to-it", `echo only >own.log; ln -s "$PWD/own.log" ~/app/own.log`, checkouts.Unsaved, "own.log"},
	{"main-links-to-its-folder", `mkdir -p secrets/db; echo only >secrets/db/x; mkdir ~/app/secrets; ln -s "$PWD/secrets/db" ~/app/secrets/db`, checkouts.Unsaved, "secrets/db/x"},
	{"dependencies", `mkdir -p node_modules/x src/node_modules; echo x >node_modules/x/y; echo x >src/node_modules/z`, checkouts.Merged, ""},
	{"self-ignoring-venv", `mkdir -p .venv/bin; echo '*' >.venv/.gitignore; echo x >.venv/bin/python`, checkouts.Merged, ""},
	{"file-with-a-disposable-name", `echo only >node_modules`, checkouts.Unsaved, "node_modules"},
	{"venv-of-any-name", `venv env`, checkouts.Merged, ""},
	{"key-in-activate", `venv .venv; echo 'export API_KEY=only' >>.venv/bin/activate`, checkouts.Unsaved, ".venv/bin/activate"},
	{"script-among-programs", `venv .venv; echo only >.venv/bin/postactivate`, checkouts.Unsaved, ".venv/bin/postactivate"},
	{"project-made-a-venv", `venv backend; echo only >backend/lib/db.py`, checkouts.Unsaved, "backend/lib/db.py"},
	{"script-in-venv", `mkdir -p .venv/bin; echo '*' >.venv/.gitignore; echo only >.venv/run.py`, checkouts.Unsaved, ".venv/run.py"},
	{"only-named-venv", `mkdir -p venv/lib; echo '*' >venv/.gitignore; echo only >venv/lib/x.py`, checkouts.Unsaved, "ignored file venv/"},
	{"source-named-build", `mkdir -p src/dist; echo only >src/dist/x.go`, checkouts.Unsaved, `add "src/dist" to also_disposable`},
	{"cargo", `cargo_target; mkdir -p target/wasm32/fast/.fingerprint; cp target/CACHEDIR.TAG target/wasm32; echo x >target/wasm32/fast/app`, checkouts.Merged, ""},
	{"key-beside-cargo", `cargo_target; mkdir target/deploy; echo only >target/deploy/key.json`, checkouts.Unsaved, "target/deploy/key.json"},
	{"only-named-target", `mkdir -p target/release; echo only >target/release/notes`, checkouts.Unsaved, "target/release/notes"},
	{"finder", `mkdir new; for dir in . new "$(git rev-parse --git-dir)"; do printf '\0\0\0\1Bud1' >"$dir/.DS_Store"; done`, checkouts.Merged, ""},
	{"finder-beside-work", `mkdir new; printf '\0\0\0\1Bud1' >new/.DS_Store; echo only >new/file`, checkouts.Unsaved, "changes to new/file"},
	{"only-named-like-finder", `echo only >.DS_Store`, checkouts.Unsaved, ".DS_Store"},
	{"codex", `touch .codex; echo {} >"$(git rev-parse --git-dir)/codex-thread.json"`, checkouts.Merged, ""},
	{"linked-dependencies", `ln -s ~/app/target target; ln -s ~/app/src .next`, checkouts.Merged, ""},
	{"new-link", `ln -s src latest`, checkouts.Unsaved, "changes to latest"},
	{"cache-not-ignored", `mkdir .next; echo only >.next/.env`, checkouts.Unsaved, ".next/.env"},
	{"cache-inside-ignored", `mkdir -p secrets/.next; echo only >secrets/.next/key`, checkouts.Unsaved, "secrets/.next/key"},
	{"repository-in-dependencies", `git init -q node_modules/dep`, checkouts.Unsaved, "another repository, node_modules/dep"},
	{"mercurial-in-dependencies", `mkdir -p node_modules/dep/.hg; echo only >node_modules/dep/.hg/store`, checkouts.Unsaved, "another repository, node_modules/dep"},
	{"bare-in-dependencies", `git init -q --bare node_modules/dep`, checkouts.Unsaved, "another repository, node_modules/dep"},
	{"repository-in-tracked-folder", `git init -q src`, checkouts.Unsaved, "another repository, src"},
	{"unlisted-submodule", `git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; mkdir sub; commit; squash $W; echo only >sub/file`, checkouts.Unsaved, "sub/file"},
	{"worktree-inside", `git worktree add -q --lock -b inner secrets/inner`, checkouts.Unsaved, "another repository, secrets/inner"},

	{"detached-merged", `git checkout -q --detach`, checkouts.Merged, ""},
	{"detached-commit", `git checkout -q --detach; seq 3 >$W; commit`, checkouts.Unsaved, "detached HEAD"},
	{"detached-squashed", `git checkout -q --detach; seq 3 >$W; commit; squash $(git rev-parse HEAD)`, checkouts.Unsaved, "detached HEAD"},
	{"detached-and-left", `git checkout -q --detach; seq 3 >$W; commit; git checkout -q $W`, checkouts.Unsaved, "reflog"},
	{"private-ref", `git update-ref refs/worktree/x $(git commit-tree -m x HEAD^{tree})`, checkouts.Unsaved, "refs/worktree/x"},
	{"stash", `edit a 1 x; git stash -q`, checkouts.Merged, ""},
	{"bisecting", `git bisect start >/dev/null`, checkouts.Unsaved, "bisection"},
	{"rebasing", `GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD`, checkouts.Unsaved, "rebase"},
	{"merging", `git merge -q --no-commit --no-ff -s ours $(git commit-tree -m x -p HEAD HEAD^{tree})`, checkouts.Unsaved, "MERGE"},
	{"index-lock", `touch "$(git rev-parse --git-dir)/index.lock"`, checkouts.Unsaved, "index.lock"},
	{"note-in-git-folder", `echo only >"$(git rev-parse --git-dir)/notes.md"`, checkouts.Unsaved, "notes.md"},
	{"note-in-info-folder", `info="$(git rev-parse --git-dir)/info"; mkdir -p "$info"; echo only >"$info/notes.md"`, checkouts.Unsaved, "info/notes.md"},
	{"claude", `git rev-parse HEAD >"$(git rev-parse --git-dir)/CLAUDE_BASE"`, checkouts.Merged, ""},
	{"split-index", `git update-index --assume-unchanged a; git update-index --split-index; edit a 1 x`, checkouts.Unsaved, "a has changes"},
	{"locked", `git worktree lock .`, checkouts.Merged, "locked"},
	{"missing", `mv "$PWD" "$PWD.away"`, checkouts.Missing, "missing"},
	{"unmounted", `mv "$PWD" "$PWD.away"; mkdir "$PWD"`, checkouts.Missing, "missing"},
	{"replaced", `cd; mv $W $W.away; git clone -q app $W`, checkouts.Unknown, "another checkout"},
	{"broken-index", `echo junk >"$(git rev-parse --git-dir)/index"`, checkouts.Unknown, "could not be checked"},
	{"submodule", `git init -q ~/lib; git -C ~/lib commit -q --allow-empty -m x; git submodule -q add ~/lib lib; commit; squash $W`, checkouts.Unsaved, "submodule"},
	{"file-in-empty-submodule", `echo only >lib/file`, checkouts.Unsaved, "submodule"},
	{"empty-submodule", ``, checkouts.Merged, ""},
}

func TestPrune(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) { testPrune(t, newHome(t, git)) })
}

func TestPruneWithReftableAndSHA256(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git-newest", "--ref-format=reftable", "--object-format=sha256")
	h.Env = append(h.Env, "GIT_DEFAULT_HASH=sha256")
	h.sh(`git config --global worktree.useRelativePaths true`)
	testPrune(t, h)
}

func testPrune(t *testing.T, h *home) {
	// These settings hide changes from a plain git status.
	h.sh(`cd app; echo KEY=1 >.env; mkdir target; echo x >target/shared; git config status.showUntrackedFiles no; git config core.trustctime false
		git config diff.ignoreSubmodules all; git config filter.strip.clean 'grep -v OUTPUT'`)
	for _, c := range pruneCases {
		h.sh(`W=$1; tree $W; commit() { git add -A; git -c diff.ignoreSubmodules=none commit -q -m "${1:-Work}"; }; `+c.script, c.name)
	}
	branches := h.sh(`git -C app for-each-ref`)
	list := h.reader.List(t.Context(), h.query())
	plan := h.prune()
	// The list does not read every file, so only the plan finds these.
	onlyInPlan := []string{
		"same-size-and-time", "clean-filter", "repository-in-dependencies", "bare-in-dependencies", "mercurial-in-dependencies", "repository-in-tracked-folder",
		"key-in-activate", "script-among-programs", "project-made-a-venv", "unlisted-submodule",
	}
	for _, c := range pruneCases {
		if got := h.row(list, c.name).Verdict; got != c.verdict && !slices.Contains(onlyInPlan, c.name) {
			t.Errorf("%s: verdict %s in the list, want %s", c.name, got, c.verdict)
		}
		w := h.row(plan, c.name)
		if w.Verdict != c.verdict {
			t.Errorf("%s: verdict %s (%s), want %s", c.name, w.Verdict, w.Keep, c.verdict)
		}
		if (w.Keep == "") != (c.keep == "") || !strings.Contains(strings.ToLower(w.Keep), strings.ToLower(c.keep)) {
			t.Errorf("%s: kept because %q, want %q", c.name, w.Keep, c.keep)
		}
		if _, err := os.Stat(w.Path); c.verdict != checkouts.Missing && os.IsNotExist(err) != (c.keep == "") {
			t.Errorf("%s: after pruning, stat gives %v", c.name, err)
		}
	}
	if after := h.sh(`git -C app for-each-ref`); after != branches {
		t.Errorf("the references were\n%s\nand now are\n%s", branches, after)
	}
	if list := h.sh(`git -C app worktree list`); !strings.Contains(list, "[missing]") {
		t.Errorf("the entry of the missing worktree is gone:\n%s", list)
	}
	if left := h.sh(`test -f app/target/shared; find . -name '*reconciler-remov*'`); left != "" {
		t.Errorf("the removals left behind:\n%s", left)
	}
}

func TestRemoveChecksAgain(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	changes := map[string]string{
		"ignored":  `echo only >.env`,
		"commit":   `echo x >new; commit`,
		"detached": `git checkout -q --detach; echo x >new; commit`,
		"hidden":   `git update-index --assume-unchanged a; edit a 1 x`,
		"lock":     `git worktree lock .`,
		"unnamed":  `mkdir node_modules; echo x >node_modules/x`,
	}
	// Remove looks for agents twice: before it checks the files, and after.
	for _, look := range []int{1, 2} {
		for name, script := range changes {
			name += strings.Repeat("-", look)
			h.sh(`tree $1`, name)
			q := h.query()
			planned := h.row(h.reader.Plan(t.Context(), q), name)
			if planned.Keep != "" {
				t.Fatalf("%s is not in the plan: %s", name, planned.Keep)
			}
			looks := 0
			kept, err := h.reader.Remove(t.Context(), planned, q.UsedBefore, func() checkouts.Occupancy {
				if looks++; looks == look {
					h.sh(`cd $1; `+script, name)
				}
				return nobody()
			})
			fixture.Must(t, err)
			if kept == "" {
				t.Errorf("%s was removed", name)
			}
		}
	}
}

func TestWhoKeepsAWorktree(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`tree one; tree one-more; tree shell; tree reader; ln -s one ~/link`)
	h.Start("sh", "shell/src")
	h.Start("editor", ".").Do("exec 7<reader/a")
	plan := func(p checkouts.Occupancy) checkouts.Report {
		q := h.query()
		q.Occupancy = p
		return h.reader.Plan(t.Context(), q)
	}
	for _, name := range []string{"shell", "reader"} {
		if w := h.row(plan(nobody()), name); w.Verdict != checkouts.InUse {
			t.Errorf("%s has a process, and is %s", name, w.Verdict)
		}
	}
	working := reconcile.Snapshot{Agents: h.agentsIn("one")}
	unresolved := reconcile.Snapshot{Agents: []agent.Agent{{ID: agent.NewID("bot", "x"), Details: agent.Details{Dir: h.Path("link/src")}}}}
	for name, p := range map[string]checkouts.Occupancy{
		"an agent":                           occupancyOf(working),
		"an agent that [allow] hides":        checkouts.NewOccupancy(reconcile.Snapshot{}, working),
		"an agent whose checkout is unknown": occupancyOf(unresolved),
	} {
		report := plan(p)
		if w := h.row(report, "one"); w.Verdict != checkouts.InUse {
			t.Errorf("with %s, it is %s", name, w.Verdict)
		}
		if w := h.row(report, "one-more"); w.Keep != "" {
			t.Errorf("with %s, another worktree is kept: %s", name, w.Keep)
		}
	}
	failed := reconcile.Snapshot{Errors: []reconcile.SourceError{{Source: "codex", Error: "timeout"}}}
	if w := h.row(plan(occupancyOf(failed)), "one"); !strings.Contains(w.Keep, "codex failed") {
		t.Errorf("while a source fails, it is kept because %q", w.Keep)
	}
}

func TestLastUse(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`for name in old built visited; do tree $name; mkdir -p node_modules/x; echo x >node_modules/x/y; done; cd
		find old built visited app/.git/worktrees -exec touch -t 202001010000 {} +; touch built/node_modules/x/y`)
	q := h.query()
	q.UsedBefore = time.Now().Add(-24 * time.Hour)
	q.Occupancy.Saw(h.Path("visited"), time.Now().Add(-time.Hour))
	plan := h.reader.Plan(t.Context(), q)
	for name, want := range map[string]string{"old": "", "built": "it was used too recently to prune", "visited": "it was used too recently to prune"} {
		if got := h.row(plan, name).Keep; got != want {
			t.Errorf("%s is kept because %q, want %q", name, got, want)
		}
	}
}

func TestThePlanNamesIgnoredFolders(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`tree w; cargo_target; mkdir -p src/node_modules .venv/bin; echo '*' >.venv/.gitignore; seq 100000 >src/node_modules/big`)
	w := h.row(h.reader.Plan(t.Context(), h.query()), "w")
	large := map[string]bool{}
	for _, folder := range w.IgnoredFolders {
		large[folder.Path] = folder.Bytes > w.Bytes/2
	}
	if diff := cmp.Diff(map[string]bool{".venv": false, "src/node_modules": true, "target": false}, large); diff != "" {
		t.Errorf("the folders, and whether each holds most of the bytes (-want +got):\n%s", diff)
	}
}

func TestAWorktreesOwnSettings(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`main git config extensions.worktreeConfig true; main git config --worktree my.setting shared
		tree copied; git config --worktree my.setting shared; git sparse-checkout set src; tree own; git config --worktree my.setting only`)
	plan := h.prune()
	if copied, own := h.row(plan, "copied").Keep, h.row(plan, "own").Keep; copied != "" || !strings.Contains(own, "setting of its own") {
		t.Errorf("want only own kept, got the reasons %q and %q", copied, own)
	}
}

func TestBareRepository(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`mv app source; git clone -q --bare source app; git -C app worktree add -q ../trunk main; tree done; tree env; echo x >.env
		echo shared >~/trunk/.env; tree copy; cp ~/trunk/.env .`)
	plan := h.prune()
	for name, want := range map[string]string{"done": "", "copy": "", "trunk": "it has the base branch checked out", "env": "the ignored file .env is no copy of one in the main checkout"} {
		if got := h.row(plan, name).Keep; got != want {
			t.Errorf("%s is kept because %q, want %q", name, got, want)
		}
	}
}

// Whichever git command fails, nothing is removed.
func TestFailingGitKeepsTheWorktree(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`tree w; seq 3 >w; git add w; git commit -qm x; seq 5 >w; git commit -qa --amend -m y; seq 6 >w; commit
		main git merge -q --squash w; echo x >~/app/other; main commit; mkdir .venv; echo '*' >.venv/.gitignore`)
	h.wrapGit(`echo >>"$HOME/calls"; [ $(wc -l <"$HOME/calls") != "$(cat "$HOME/failing")" ] || exit 128`)
	plan := func(failing int) string {
		h.Write("calls", "")
		h.Write("failing", strconv.Itoa(failing))
		q := h.query()
		return h.row(h.reader.Plan(t.Context(), q), "w").Keep
	}
	h.sh(`git -C app config core.bare true`) // With one worktree, the calls come in one order.
	if keep := plan(0); keep != "" {
		t.Fatalf("with a working git it is kept: %s", keep)
	}
	for call := range len(h.Read("calls")) {
		if plan(call+1) == "" {
			t.Errorf("call %d failed, and the worktree would be removed", call+1)
		}
	}
}
