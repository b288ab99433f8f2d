package records

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestWritersKeepTheStoreBoundedWithNoDaemon(t *testing.T) {
	home := fixture.NewHome(t)
	store, now := Open(home.Env.StateDir(), agent.Hooks), time.Now()
	live, dead := home.Start("other", "."), home.Start("other", ".")
	put := func(tool string, record Record) {
		fixture.Must(t, store.Update(tool, "key", func(r *Record) Outcome { *r = record; return Write }))
	}
	killed := dead.Identity()
	dead.Kill()
	put("live", Record{Process: live.Identity()})
	put("dead", Record{Process: killed})
	put("expired", Record{UpdatedAt: now.Add(-2 * time.Hour)})
	put("fresh", Record{UpdatedAt: now})
	put("ended", Record{Process: killed, ExitCode: new(0)})
	put("foreign", Record{Process: agent.Process{PID: 1, Start: 1, Namespace: "another"}})
	home.Write(filepath.Join(store.Dir, fileName("newer", "key")), `{"version": 2}`)
	home.Write(filepath.Join(store.Dir, fileName("empty", "key")), "")
	fixture.Must(t, os.Symlink(os.DevNull, filepath.Join(store.Dir, fileName("unreadable", "key"))))

	for _, step := range []struct {
		after time.Duration
		want  []string
	}{
		{0, []string{"ended", "foreign", "fresh", "live", "newer", "unreadable"}},
		{2 * time.Minute, []string{"foreign", "fresh", "live", "newer", "unreadable"}},
		{8 * 24 * time.Hour, []string{"live"}},
	} {
		store.CollectIfDue(now.Add(step.after), time.Hour)
		if got, err := store.Tools("key"); err != nil || !slices.Equal(got, step.want) {
			t.Errorf("after %s: %q, error %v; want %q", step.after, got, err, step.want)
		}
	}
}
