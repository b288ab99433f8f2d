package checkouts_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

func TestChanges(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		h := newHome(t, git)
		h.sh(`tree w; edit a 1 x; commit; git mv b renamed; commit; main edit src/c 1 x; main commit
			echo more >>a; mkdir new; printf 'one\ntwo' >'new/a	*'; printf '\0\n' >new/binary; dd if=/dev/null of=new/huge bs=1048576 seek=50000`)
		c := h.reader.Checkout(t.Context(), h.Path("w"))
		fixture.Must(t, c.Err)
		want := &checkouts.Changes{Base: "main", Uncommitted: 2, Ahead: 2, Behind: 1, Added: 4, Removed: 1, Files: []checkouts.File{
			{Path: "a", Added: 2, Removed: 1, Uncommitted: true},
			{Path: "new/a\t*", Added: 2, Uncommitted: true},
			{Path: "new/binary", Uncommitted: true},
			{Path: "new/huge", Uncommitted: true},
			{Path: "renamed", From: "b"},
		}}
		if diff := cmp.Diff(want, c.Changes); diff != "" {
			t.Error(diff)
		}
	})
}

func TestCountsAgreeWithGit(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	names := []string{"early", "updated", "stacked", "level", "landed", "orphan"}
	h.sh(`step() { echo x >$1; commit; }
		tree early; step e1; main step m1; tree updated; step u1; main step m2; git merge -qm Update main; step u2
		tree stacked updated; step s1; tree landed; step l1; main step m3; main git merge -qm Land landed
		tree orphan; git checkout -q --orphan pages; step o1; tree level`)
	activity := h.reader.Active(t.Context(), h.agentsIn(names...))
	for _, name := range names {
		c := activity.At(h.Path(name))
		want := h.sh(`git -C $1 rev-list --left-right --count main...HEAD`, name)
		if got := fmt.Sprintf("%d\t%d\n", c.Behind, c.Ahead); got != want && name != "orphan" {
			t.Errorf("%s: behind and ahead are %q, want %q", name, got, want)
		}
		var got string
		for _, file := range c.Files {
			got += file.Path + "\n"
		}
		if want := h.sh(`git -C $1 diff --name-only main...HEAD || true`, name); got != want {
			t.Errorf("%s: the files are %q, want %q", name, got, want)
		}
	}
}

func TestBase(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`tree w`)
	for _, step := range []struct{ script, setting, want string }{
		{`git branch -m main odd`, "", "odd"},
		{`git branch master`, "", "master"},
		{`git update-ref refs/remotes/origin/main HEAD`, "", "origin/main"},
		{`git update-ref refs/remotes/origin/next HEAD; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/next`, "", "origin/next"},
		{``, "develop", "origin/next"},
		{`git branch develop`, "develop", "develop"},
		{`git update-ref refs/remotes/upstream/v2 HEAD; git config reconciler.base upstream/v2`, "develop", "upstream/v2"},
	} {
		h.sh("cd app; " + step.script)
		h.reader.Base = step.setting
		if got := h.reader.Checkout(t.Context(), h.Path("w")).Base; got != step.want {
			t.Errorf("after %q the base is %q, want %q", step.script, got, step.want)
		}
	}
	h.sh(`git -C app config reconciler.base typo`)
	if w := h.row(h.reader.List(t.Context(), h.query()), "w"); !strings.Contains(w.Keep, `"typo"`) {
		t.Errorf("with a base that does not exist, it is kept because %q", w.Keep)
	}
}

func TestCollisions(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		for name, c := range map[string]struct{ script, want string }{
			"other files":       {`tree x; edit a 1 x; tree y; edit b 1 y`, ""},
			"other lines":       {`tree x; edit a 1 x; commit; tree y; edit a 20 y`, "overlap a"},
			"uncommitted":       {`tree x; edit a 1 x; edit b 1 x; tree y; edit a 1 y; edit b 20 y`, "conflict a"},
			"committed":         {`tree x; edit a 1 x; commit; tree y; edit a 1 y; commit`, "conflict a"},
			"new files":         {`tree x; mkdir n; echo x >n/n; tree y; mkdir n; echo y >n/n`, "conflict n/n"},
			"deleted":           {`tree x; rm a; tree y; edit a 1 y`, "conflict a"},
			"renamed":           {`tree x; git mv a z; edit z 1 x; tree y; edit a 1 y`, "conflict a"},
			"file and folder":   {`tree x; echo x >n; tree y; mkdir n; echo y >n/n`, "conflict n"},
			"stacked":           {`tree x; edit a 1 x; commit; tree y x; edit b 1 y; commit`, ""},
			"stacked, then on":  {`tree x; edit a 1 x; commit; tree y x; edit a 1 y; commit; cd ../x; edit a 1 z`, "conflict a"},
			"already squashed":  {`tree x; edit a 1 x; commit; squash x; tree y; edit a 1 y`, ""},
			"with the base":     {`tree x; edit a 1 x; edit b 1 x; commit; main edit a 1 m; main commit; tree y; edit b 20 y`, "conflict main a overlap b"},
			"first one landed":  {`tree x; edit a 1 x; commit; tree y; edit a 1 y; squash x`, "conflict main a"},
			"base, other lines": {`tree x; edit a 1 x; commit; tree y; main edit a 20 m; main commit`, ""},
			"base moved on":     {`tree x; edit a 1 x; commit; squash x; edit b 1 x; main edit a 1 m; main edit b 20 m; main commit; tree y`, ""},
			"base deleted it":   {`tree x; edit a 1 x; commit; main git rm -q a; main commit; tree y`, "conflict main a"},
			"union merge":       {`cd app; echo 'c merge=union' >src/.gitattributes; commit; tree x; edit src/c 1 x; tree y; edit src/c 1 y`, "overlap src/c"},
			"sparse":            {`tree x; git sparse-checkout set --sparse-index none; edit a 1 x; tree y; edit a 1 y; edit src/c 1 y`, "conflict a"},
			"huge":              {`for w in x y; do tree $w; dd if=/dev/null of=huge bs=1048576 seek=50000; done`, "overlap huge"},
		} {
			t.Run(name, func(t *testing.T) {
				h := newHome(t, git)
				h.sh(c.script)
				activity := h.reader.Active(t.Context(), h.agentsIn("x", "y"))
				var got []string
				for _, collision := range activity.Collisions {
					got = slices.Concat(got, strings.Fields(string(collision.Kind)+" "+collision.Base), collision.Files)
				}
				if strings.Join(got, " ") != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
				if len(activity.Errors) > 0 {
					t.Error(activity.Errors)
				}
			})
		}
	})
}

func TestSharedCheckouts(t *testing.T) {
	in := func(id, parent agent.ID, path string, state agent.State) agent.Agent {
		return agent.Agent{ID: id, Parent: parent, Status: agent.Status{State: state}, Worktree: agent.Worktree{Path: path}}
	}
	got := checkouts.SharedCheckouts([]agent.Agent{
		in("child", "boss", "/family", agent.Working), in("boss", "", "/family", agent.Working), in("grandchild", "child", "/family", agent.Idle),
		in("over", "", "/family", agent.Done),
		in("sent", "boss", "/mixed", agent.Working), in("stranger", "", "/mixed", agent.Idle),
		in("outside", "", "", agent.Idle), in("outside too", "", "", agent.Idle),
	})
	want := []checkouts.Collision{{Kind: checkouts.Shared, Worktrees: []string{"/mixed"}, Files: []string{}, Agents: []agent.ID{"sent", "stranger"}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestPairsThatShareNoFileCostNoMerge(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`for w in x y z; do tree $w; echo x >$w; commit; echo y >>$w; done; edit a 1 z; cd ../y; edit a 20 y`)
	h.wrapGit(`echo "$*" >>"$HOME/calls"`)
	h.reader.Active(t.Context(), h.agentsIn("x", "y", "z"))
	if merges := strings.Count(h.Read("calls"), " merge-tree "); merges != 1 {
		t.Errorf("%d merges for one pair that shares a file", merges)
	}
}

func TestReadingChangesNothing(t *testing.T) {
	withEachGit(t, func(t *testing.T, git string) {
		h := newHome(t, git)
		h.sh(`cd app; git config core.splitIndex true; echo 'new filter=store' >.gitattributes; commit
			tree x; edit a 1 x; echo x >new; tree y; edit a 1 y; git add a; touch b
			tree z; seq 3 >z; commit; seq 4 >z; commit; main git merge -q --squash z; echo x >~/app/other; main commit
			git config filter.store.clean 'tee "$HOME/app/.git/stored"'; git config filter.store.required true
			printf '#!/bin/sh\ntouch "$HOME/hooked"\n' >~/app/.git/hooks/post-index-change; chmod +x ~/app/.git/hooks/post-index-change`)
		const checksums = `find . -type f -exec cksum {} + | sort; find . | sort`
		before := h.sh(checksums)
		q := h.query()
		q.Occupancy.Agents = h.agentsIn("x", "y")
		report := h.reader.List(t.Context(), q)
		if len(report.Collisions) != 1 || len(report.Errors) > 0 {
			t.Errorf("want one conflict and no error, got %s", fixture.JSON(t, report))
		}
		h.reader.Plan(t.Context(), q)
		comparison, err := h.reader.Compare(t.Context(), h.Path("x"), time.Time{})
		fixture.Must(t, err)
		h.diffs(comparison)
		cmd, err := comparison.DiffCommand(nil)
		fixture.Must(t, err)
		fixture.Finish(t, cmd)
		comparison.Close()
		if diff := cmp.Diff(before, h.sh(checksums)); diff != "" {
			t.Error(diff)
		}
	})
}

func TestOneBadCheckoutCostsOnlyItsRow(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`tree good; echo x >x; commit; tree hung; index=$(git rev-parse --git-path index); rm "$index"; mkfifo "$index"
		tree damaged; echo lost >lost; commit; rm -f ~/app/.git/objects/$(git rev-parse HEAD:lost | sed 's,..,&/,')`)
	h.reader.Timeout = 5 * time.Second
	report := h.reader.List(t.Context(), h.query())
	for name, want := range map[string]checkouts.Verdict{"good": checkouts.Unmerged, "hung": checkouts.Unknown, "damaged": checkouts.Unknown} {
		if w := h.row(report, name); w.Verdict != want {
			t.Errorf("%s is %s (%s), want %s", name, w.Verdict, w.Keep, want)
		}
	}
	if len(report.Errors) != 2 {
		t.Errorf("want two errors, got %v", report.Errors)
	}
}
