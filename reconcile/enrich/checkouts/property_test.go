package checkouts_test

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of TestPruneLosesNothing")
	seeds     = flag.Uint64("seeds", 5, "how many seeds TestPruneLosesNothing tries")
)

// actions are what may happen in a worktree. $N is text that no other action gets, and $F is a tracked
// file. They run in any order, and one that fails leaves whatever it had done. The tidy ones are
// listed apart and chosen more often, so that many worktrees come close to being removable.
var (
	tidyActions = []string{
		`echo $N >file$N; commit; squash $(git rev-parse HEAD)`,
		`echo $N >file$N; commit; main git merge --no-ff -m $N $(git rev-parse HEAD)`,
		`echo $N >file$N; commit; main git cherry-pick $(git rev-parse HEAD)`,
		`echo $N >>$F; commit; squash $(git rev-parse HEAD); echo later >>~/app/$F; main commit`,
		`mkdir -p node_modules/p; echo $N >node_modules/p/index.js`,
		`mkdir -p src/__pycache__; echo '*' >src/__pycache__/.gitignore; echo $N >src/__pycache__/c.pyc`,
		`cargo_target`,
		`echo $N >"$N copy.log"; cp "$N copy.log" ~/app/`,
		`echo $N >>$F; git stash`,
		`echo $N >file$N; commit; git reset --hard HEAD~`,
		`git checkout $W`,
		`git reset --hard main`,
		`git rebase main`,
	}
	riskyActions = []string{
		`echo $N >file$N; commit`,
		`echo $N >>$F`,
		`echo $N >>$F; git add $F; git show HEAD:$F >$F`,
		`mkdir -p "new dir"; echo $N >"new dir/$(printf 'é\n"x')"`,
		`echo $N >.env`,
		`echo $N >.env; echo other$N >~/app/.env`,
		`echo $N >$N.log; ln -s "$PWD/$N.log" ~/app/`,
		`echo $N >twin.log; cp twin.log ../w0/`,
		`mkdir -p secrets/dist; echo $N >secrets/dist/key`,
		`mkdir -p build; echo $N >build/run.log`,
		`mkdir -p src/dist; echo $N >src/dist/version.go`,
		`cargo_target; mkdir -p target/deploy; echo $N >target/deploy/key.json`,
		`mkdir -p target/release; echo $N >target/notes`,
		`mkdir -p venv/lib; echo '*' >venv/.gitignore; touch venv/pyvenv.cfg; echo $N >venv/script.py`,
		`echo $N >.DS_Store`,
		`git update-index --assume-unchanged $F; echo $N >>$F`,
		`git update-index --skip-worktree $F; echo $N >>$F`,
		`touch -t 202001010000 $F; git update-index --refresh; printf $N | dd of=$F conv=notrunc; touch -t 202001010000 $F`,
		`echo "OUTPUT $N" >>b; git add b`,
		`git checkout --detach; echo $N >file$N; commit`,
		`git checkout --detach; echo $N >file$N; commit; squash $(git rev-parse HEAD)`,
		`git checkout --detach; echo $N >file$N; commit; git checkout $W`,
		`git update-ref refs/worktree/$N $(git commit-tree -m $N HEAD^{tree})`,
		`git merge --no-commit --no-ff -s ours $(git commit-tree -m $N -p HEAD HEAD^{tree})`,
		`echo $N >>$F; GIT_SEQUENCE_EDITOR='echo break >' git rebase -i --autostash HEAD`,
		`git init node_modules/dep$N; cd node_modules/dep$N; echo $N >file; commit`,
		`git init --bare node_modules/$N.git; git push node_modules/$N.git $(git commit-tree -m $N HEAD^{tree}):refs/heads/x`,
		`git submodule update --init; cd lib; test -e .git; echo $N >file; commit; git checkout HEAD~`,
		`git submodule update --init; (cd lib; test -e .git; echo $N >file; commit); git submodule deinit -f lib`,
		`echo $N >lib/stray`,
	}
)

// TestPruneLosesNothing builds random repositories, kills prune in them, and prunes again. Every commit
// that anything led to must still be reachable, and every file's content must still be in a file or in such a commit.
func TestPruneLosesNothing(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		fixture.Installed(t, git)
		var removed, kept int
		for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
			t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
				r, k := pruneAtRandom(t, git, seed)
				removed, kept = removed+r, kept+k
			})
		}
		t.Logf("%d worktrees were removed and %d kept", removed, kept)
		if min(removed, kept) < (removed+kept)/8 {
			t.Errorf("too few were removed, or too few kept, for this to show anything")
		}
	})
}

func pruneAtRandom(t *testing.T, git string, seed uint64) (removed, kept int) {
	h := newHome(t, git)
	script := h.scramble(seed)
	before, branches := h.everything(), h.sh(`git -C app for-each-ref`)
	all := len(h.reader.List(t.Context(), h.query()).Worktrees)
	steps := []string{"app/.git/reconciler-removals/*", ".reconciler-removing-*", "app/.git/reconciler-removals/*/deleting"}
	step := steps[seed%uint64(len(steps))]
	t.Logf("killed at %s: %v", step, h.killPrune(step))
	h.expectWholeWorktrees()
	if errs := h.reader.Recover(t.Context(), h.query()); len(errs) > 0 {
		t.Errorf("the killed removal was neither finished nor undone: %v", errs)
	}
	h.prune()
	kept = len(h.reader.List(t.Context(), h.query()).Worktrees) - 1
	removed = all - 1 - kept
	if left := h.sh(`find . -name '*reconciler-remov*'`); left != "" {
		t.Errorf("the removals left behind:\n%s", left)
	}
	after := h.everything()
	for id, place := range before {
		if after[id] == "" {
			t.Errorf("lost %s, which was in %s", id, place)
		}
	}
	if h.sh(`git -C app for-each-ref`) != branches {
		t.Errorf("a reference has changed")
	}
	if t.Failed() {
		t.Log(script)
	}
	return removed, kept
}

// scramble makes worktrees, does random things in them, and returns the script that did it.
func (h *home) scramble(seed uint64) string {
	const worktrees, singles = 9, 6
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	script := `git init -q lib; (cd lib; echo x >x; commit); cd app; git submodule -q add ../lib lib; echo 'b filter=strip' >.gitattributes
		git config filter.strip.clean 'grep -v OUTPUT'; git config core.trustctime false; commit` + "\n"
	for range 2 {
		script += "git config " + pick("status.showUntrackedFiles no", "diff.ignoreSubmodules all", "core.splitIndex true",
			"core.untrackedCache true", "index.version 4", "core.ignoreStat true", "core.fileMode false", "core.quotePath false") + "\n"
	}
	for i := range worktrees {
		script += fmt.Sprintf("tree w%d\n", i)
	}
	script += "set +e\n"
	for n := range 3 * worktrees {
		action := pick(tidyActions...)
		if random.IntN(3) == 0 {
			action = pick(riskyActions...)
		}
		script += fmt.Sprintf("(set -e; W=w%d N=n%d F=%s; cd ~/$W; %s); main git reset --hard\n", random.IntN(worktrees), 100+n, pick("a", "b", "src/c"), action)
	}
	// One risk can hide another by keeping the worktree. So each also occurs alone, once in five seeds.
	for i := range uint64(singles) {
		script += fmt.Sprintf("(set -e; W=single%d N=n%d F=a; tree $W; %s)\n", i, 900+i, riskyActions[(seed*singles+i)%uint64(len(riskyActions))])
	}
	h.sh(script + "true")
	return script
}

// everything returns the ids of all that the home holds, each with one place where it is. It knows
// nothing of how prune decides: it asks git what is reachable in every git folder, and hashes every file.
func (h *home) everything() map[string]string {
	found := map[string]string{}
	var files []string
	fixture.Must(h.t, filepath.WalkDir(h.Dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "HEAD" && !strings.Contains(path, "/logs/") && !strings.Contains(path, "/refs/"):
			objects := h.sh(`cd "$1"; export GIT_DIR=$PWD GIT_WORK_TREE=$PWD
				{ cat MERGE_HEAD rebase-merge/autostash 2>/dev/null || true; } |
				git rev-list --objects --no-object-names --single-worktree --all --reflog --indexed-objects --stdin`, filepath.Dir(path))
			for id := range strings.FieldsSeq(objects) {
				found[id] = filepath.Dir(path)
			}
		case strings.Contains(path+"/", ".git/"), strings.Contains(path, "/node_modules/p/"), strings.Contains(path, "/__pycache__/"):
		case strings.Contains(path, "/target/debug/"), entry.Name() == "CACHEDIR.TAG":
		case entry.Type().IsRegular():
			files = append(files, path)
		}
		return nil
	}))
	for i, id := range strings.Fields(h.sh(`git hash-object --no-filters -- "$@"`, files...)) {
		found[id] = files[i]
	}
	return found
}
