package checkouts_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
)

// The scripts leave what a removal leaves when it is killed at each step, in version 1 of its record.
func TestRecover(t *testing.T) {
	t.Parallel()
	const (
		noted    = `tree w; cd; R=app/.git/reconciler-removals/X; M=.reconciler-removing-X; mkdir -p $R; printf '1\0%s\0w\0' "$HOME/w" >$R/paths; `
		gitMoved = noted + `mv app/.git/worktrees/w $R/git; `
		moved    = gitMoved + `mv w $M; `
		marked   = moved + `find $M -exec touch -t 201901010000 {} +; touch -t 202001010000 $R/deleting; `
	)
	for name, c := range map[string]struct{ script, folders, worktrees, failure string }{
		"before the record was written": {noted + `: >$R/paths`, "w", "w", ""},
		"before anything moved":         {noted, "w", "w", ""},
		"between the two moves":         {gitMoved, "w", "w", ""},
		"during the last check":         {moved + `echo only >$M/late`, "w w/late", "w", ""},
		"with the name taken since":     {moved + `echo only >$M/late; main git worktree add -q -b again ../w`, "w w-kept w-kept/late", "w w-kept", "is now"},
		"while deleting":                {marked + `rm -r $M/src $M/.git`, "", "", ""},
		"while deleting, and written":   {marked + `rm $M/a; echo only >$M/late`, "w w/late", "", "stay in"},
		"before the record went":        {marked + `rm -r $M $R/git/HEAD`, "", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, "git")
			h.sh(c.script)
			if errs := h.reader.List(t.Context(), h.query()).Errors; len(errs) != 1 && !strings.Contains(name, "record was") {
				t.Errorf("want the list to tell of the removal, got %v", errs)
			}
			errs := h.reader.Recover(t.Context(), h.query())
			if (len(errs) > 0) != (c.failure != "") || len(errs) > 0 && !strings.Contains(errs[0].Error, c.failure) {
				t.Errorf("the errors are %v, want %q", errs, c.failure)
			}
			report := h.reader.List(t.Context(), h.query())
			var worktrees []string
			for _, w := range report.Worktrees[1:] {
				worktrees = append(worktrees, filepath.Base(w.Path))
			}
			folders := strings.Fields(h.sh(`ls -d w* w*/late .reconciler* app/.git/reconciler* 2>/dev/null | LC_ALL=C sort`))
			if diff := cmp.Diff([]string{c.folders, c.worktrees}, []string{strings.Join(folders, " "), strings.Join(worktrees, " ")}); diff != "" {
				t.Errorf("the folders and the worktrees (-want +got):\n%s", diff)
			}
			if len(report.Errors) > 0 {
				t.Errorf("afterwards the list has errors: %v", report.Errors)
			}
		})
	}
}

// A write that succeeds must survive, at whichever step of the removal it lands.
func TestWritingDuringARemoval(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ once, writeIn string }{
		"by path, as it begins":          {"app/.git/reconciler-removals.lock", "w"},
		"by path, after the move":        {".reconciler-removing-*", "w"},
		"in the folder, after the move":  {".reconciler-removing-*", ".reconciler-removing-*"},
		"in the folder, during deletion": {"app/.git/reconciler-removals/*/deleting", ".reconciler-removing-*"},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t, "git")
			h.sh(`tree w; mkdir node_modules; cd node_modules; seq 3000 | xargs touch`)
			q := h.query()
			planned := h.row(h.reader.Plan(t.Context(), q), "w")
			done, written := make(chan struct{}), false
			var writer sync.WaitGroup
			writer.Go(func() {
				if !h.awaitPath(c.once, done) {
					return
				}
				folder := h.Path("w")
				if found, _ := filepath.Glob(h.Path(c.writeIn)); len(found) > 0 {
					folder = found[0]
				}
				_ = os.MkdirAll(h.Path("w"), 0o700) // as an agent's tool does before it writes
				written = os.WriteFile(folder+"/late", []byte("only"), 0o600) == nil
			})
			kept, err := h.reader.Remove(t.Context(), planned, q.UsedBefore, nobody)
			close(done)
			writer.Wait()
			t.Logf("written: %v; kept: %q; error: %v", written, kept, err)
			if got := h.sh(`cat w*/late 2>/dev/null || true`); written && got != "only" {
				t.Errorf("the file is lost")
			}
			h.expectWholeWorktrees()
		})
	}
}

// awaitPath returns as soon as something matches a pattern, and false if done closes first.
func (h *home) awaitPath(pattern string, done <-chan struct{}) bool {
	for {
		if found, _ := filepath.Glob(h.Path(pattern)); len(found) > 0 {
			return true
		}
		select {
		case <-done:
			return false
		case <-time.After(200 * time.Microsecond):
		}
	}
}

// expectWholeWorktrees fails if a worktree that git lists lacks its folder or a file of the first commit.
func (h *home) expectWholeWorktrees() {
	h.t.Helper()
	missing := h.sh(`git -C app worktree list --porcelain | sed -n 's/^worktree //p' | while read -r dir; do
		for file in .git .gitignore a b src/c; do [ -e "$dir/$file" ] || echo "$dir/$file"; done; done`)
	if missing != "" {
		h.t.Errorf("git lists worktrees that lack:\n%s", missing)
	}
}

// killPrune runs the command, and kills it as soon as something matches a pattern.
func (h *home) killPrune(pattern string) (killed bool) {
	cmd := h.Command(fixture.Binary(h.t), "worktrees", "prune", "--yes", "--older-than", "0s", "app")
	fixture.Must(h.t, cmd.Start())
	done := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It may be killed.
		close(done)
	}()
	killed = h.awaitPath(pattern, done) && cmd.Process.Kill() == nil
	<-done
	return killed
}
