package checkouts_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// Each script makes ~/app from ~/server. It leaves the worktrees done, open and fresh.
var workflows = map[string]string{
	"a bare clone whose default is develop": `git -C server branch -m develop; git -C server branch master
		git clone -q --bare server app; git -C app worktree add -q ../develop develop
		work done develop; work open develop; git -C ~/develop merge -q done; tree fresh develop`,
	"a fork with an upstream": `git clone -q --bare server fork.git; git clone -q fork.git app; main git remote add upstream ~/server
		news; main git fetch -q upstream; work done upstream/main; work open upstream/main
		land done; main git fetch -q upstream; tree fresh upstream/main`,
	"a remote that is not called origin": `git clone -q -o hub server app; work done; work open; land done; main git fetch -q; tree fresh hub/main`,
	"merged and not pushed":              `git clone -q server app; work done; work open; squash done; tree fresh`,
	"merged here while the origin moved": `git clone -q server app; work done; work open; squash done; news; main git fetch -q; tree fresh origin/main`,
	"merged at the origin while main moved": `git clone -q server app; work done; work open; land done; main git fetch -q
		echo x >~/app/local; main commit; tree fresh`,
	"a clone without old files": `git clone -q --filter=blob:none "file://$HOME/server" app; work done; work open; land done
		for n in 1 2; do echo $n >>~/server/done; git -C ~/server commit -qam Later; done; main git fetch -q; tree fresh`,
	"a clone without old trees": `git clone -q --filter=tree:0 "file://$HOME/server" app; work done; work open; news; land done
		main git pull -q; tree fresh`,
	"a shallow clone": `news; git clone -q --depth 1 "file://$HOME/server" app; work done; work open; land done; main git fetch -q; tree fresh`,
	"a shallow clone that a fetch cut off": `git clone -q --depth 1 "file://$HOME/server" app; work done; work open; tree fresh
		land done; news; main git fetch -q --depth 1; main git reset -q --hard origin/main`,
}

func TestWorkflows(t *testing.T) {
	const functions = `mv app server; git -C server config uploadpack.allowFilter true
		work() { tree "$@"; seq 3 >$1; commit; seq 5 >$1; commit; }
		news() { echo x >>~/server/news; (cd ~/server; commit); }
		land() { (cd ~/server; git fetch -q ~/app $1; git merge -q --squash FETCH_HEAD >/dev/null; commit Squash); }
`
	withEachGit(t, func(t *testing.T, git string) {
		for name, script := range workflows {
			t.Run(name, func(t *testing.T) {
				h := newHome(t, git)
				h.sh(functions + script)
				list := h.reader.List(t.Context(), h.query())
				if len(list.Errors)+len(list.Collisions) > 0 {
					t.Errorf("want no error and no collision, got %v and %v", list.Errors, list.Collisions)
				}
				if open := h.row(list, "open"); open.Changes == nil || open.Ahead != 2 || len(open.Files) != 1 {
					t.Errorf("want two commits and one file in open, got %+v", open.Changes)
				}
				got := map[string]string{}
				for _, w := range h.prune().Worktrees {
					if w.Keep == "" || w.Branch == "open" {
						got[w.Branch] = w.Description
					}
				}
				if diff := cmp.Diff(map[string]string{"done": "merged", "fresh": "no commits", "open": "unmerged"}, got); diff != "" {
					t.Errorf("the removed worktrees, and open (-want +got):\n%s", diff)
				}
			})
		}
	})
}

func TestDescriptions(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`for w in forwarded busy working; do tree $w; echo x >$w; commit; [ $w = working ] || main git merge -q $w; done; tree new; tree empty`)
	q := h.query()
	q.Occupancy = occupancyOf(reconcile.Snapshot{Agents: h.agentsIn("busy", "working", "new")})
	got := map[string]string{}
	for _, w := range h.reader.List(t.Context(), q).Worktrees {
		got[w.Branch] = string(w.Verdict) + ": " + w.Description
	}
	want := map[string]string{
		"main": "main: main", "forwarded": "merged: merged", "empty": "merged: no commits",
		"busy": "in_use: in use, merged", "working": "in_use: in use", "new": "in_use: in use",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWorkOnABaseBranchWithNoRemote(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	began := time.Now().Add(time.Hour).Truncate(time.Second)
	h.sh(`cd app; echo x >before; commit; echo x >during; GIT_COMMITTER_DATE=$1 commit; echo x >>a; tree other; edit during 1 y`, began.Format(time.RFC3339))
	agents := h.agentsIn("app", "other")
	agents[0].StartedAt = began
	activity := h.reader.Active(t.Context(), agents)
	want := &checkouts.Changes{Base: "main", Since: began, Uncommitted: 1, Ahead: 1, Added: 2, Merged: true, Files: []checkouts.File{
		{Path: "a", Added: 1, Uncommitted: true}, {Path: "during", Added: 1},
	}}
	if diff := cmp.Diff(want, activity.At(h.Path("app")).Changes); diff != "" {
		t.Error(diff)
	}
	if len(activity.Collisions) > 0 {
		t.Errorf("a commit that both have collides: %v", activity.Collisions)
	}
	agents[0].State = agent.Gone
	if diff := cmp.Diff(want, h.reader.Checkout(t.Context(), h.Path("app"), agents...).Changes); diff != "" {
		t.Errorf("after the agent has ended:\n%s", diff)
	}
}

func TestNamingALinkedWorktree(t *testing.T) {
	t.Parallel()
	h := newHome(t, "git")
	h.sh(`tree one; tree two; tree three`)
	for _, c := range []struct{ dirs, want []string }{
		{[]string{"one/src"}, []string{"one"}},
		{[]string{"one", "two"}, []string{"one", "two"}},
		{[]string{"one", "app"}, []string{"main", "one", "three", "two"}},
	} {
		q := h.query()
		q.Dirs, q.Exact = nil, true
		for _, dir := range c.dirs {
			q.Dirs = append(q.Dirs, h.Path(dir))
		}
		var got []string
		for _, w := range h.reader.Plan(t.Context(), q).Worktrees {
			got = append(got, w.Branch)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("naming %q:\n%s", c.dirs, diff)
		}
	}
}
