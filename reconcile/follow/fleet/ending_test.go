package fleet

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// relayed joins the host devbox to a watcher, through encoded entries and on a clock of its own.
type relayed struct {
	t         *testing.T
	now       time.Time
	cfg       *config.Config
	tracker   reconcile.Tracker
	published published
	cache     *cache
	view      *view
	listed    []agent.Agent
	seen      []string
}

func (r *relayed) restart() { r.tracker, r.published = reconcile.Tracker{}, published{} }

// pass publishes working agents, each as NAME[#PROCESS], with "!" for a source that fails.
func (r *relayed) pass(agents string, change ...func(*Entry)) {
	var snapshot reconcile.Snapshot
	for word := range strings.FieldsSeq(agents) {
		name, process, _ := strings.Cut(word, "#")
		if name == "!" {
			snapshot.Errors = []reconcile.SourceError{{Source: "codex"}}
			continue
		}
		snapshot.Agents = append(snapshot.Agents, agent.Agent{
			ID: agent.NewID("pi", name), Tool: "pi", Status: agent.Status{State: agent.Working},
			Worktree: agent.Worktree{Repo: "acme/app", Branch: name}, NativeIDs: strings.Fields(process),
		})
	}
	for range 2 {
		entry := r.published.entry(r.cfg, r.tracker.Update(snapshot, r.now))
		for _, change := range change {
			change(&entry)
		}
		r.cache.take(put{key: "devbox", value: fixture.JSON(r.t, entry), at: r.now})
		r.wait(time.Second)
	}
}

func (r *relayed) wait(d time.Duration) {
	for _, step := range []time.Duration{0, d, time.Second} {
		r.now = r.now.Add(step)
		r.cache.advance(r.now, retention)
		update := r.view.update(nil, r.cache.delta(), r.now)
		r.listed = update.Agents
		for _, t := range update.Transitions {
			r.seen = append(r.seen, t.Worktree.Branch+">"+string(t.To))
		}
	}
}

func signOff(e *Entry) {
	*e = Entry{Version: 1, Host: e.Host, Machine: e.Machine, Final: true, Agents: []Row{}}
}

func TestAWatcherReportsAnEndOnlyOnEvidence(t *testing.T) {
	for name, test := range map[string]struct {
		then func(*relayed)
		want string
	}{
		"an exit":                        {func(r *relayed) { r.pass("") }, "a>gone"},
		"an exit while a source fails":   {func(r *relayed) { r.pass("!") }, "a>gone"},
		"a change of id":                 {func(r *relayed) { r.pass("b#1"); r.pass("c#1 !") }, "b>working c>working"},
		"a restart with a failed source": {func(r *relayed) { r.restart(); r.pass("!"); r.pass("a") }, "a>unknown a>working"},
		"an exit during a restart":       {func(r *relayed) { r.restart(); r.pass("!"); r.pass("") }, "a>unknown a>gone"},
		"an older host's failed source":  {func(r *relayed) { r.pass("!", func(e *Entry) { e.Ended = nil }) }, "a>unknown"},
		"an omitted row":                 {func(r *relayed) { r.pass("a#1", func(e *Entry) { e.Agents, e.Omitted = []Row{}, 1 }) }, "a>unknown"},
		"a rival for the name":           {func(r *relayed) { r.pass("a#1", func(e *Entry) { e.Agents, e.Contested = []Row{}, true }) }, "a>unknown"},
		"a repository that is taken out": {func(r *relayed) { r.cfg.Fleet.Repos = nil; r.pass("a#1"); r.pass("") }, "a>unknown a>gone"},
		"a deleted key":                  {func(r *relayed) { r.cache.remove("devbox"); r.wait(time.Hour) }, "a>unknown"},
		"a once that lapses":             {func(r *relayed) { r.pass("a#1", func(e *Entry) { e.Final = true }); r.wait(time.Hour) }, "a>unknown"},
		"a daemon that is off for an hour": {func(r *relayed) {
			r.pass("", signOff)
			r.wait(time.Hour)
			if len(r.listed) > 0 {
				r.t.Errorf("still listed: %+v", r.listed)
			}
			r.restart()
			r.pass("a")
		}, "a>unknown a>working"},
		"a host that never returns": {func(r *relayed) { r.pass("", signOff); r.wait(keepMissingFor) }, "a>unknown a>gone"},
	} {
		t.Run(name, func(t *testing.T) {
			r := &relayed{t: t, now: time.Now(), cfg: config.Default(config.Env{"HOME=/home/other"}), cache: newCache(settings()), view: newView("laptop")}
			r.cfg.Fleet.Host, r.cfg.Fleet.Repos = "devbox", []string{"acme/*"}
			r.pass("a#1")
			test.then(r)
			if got, want := strings.Join(r.seen, " "), "a>working "+test.want; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestAReloadAndAnUpgradeKeepTheHostsAgentsPublished(t *testing.T) {
	server, laptop, devbox := pair(t, "heartbeat = '10m'")
	upgrade := func(name string) { // a new inode each time
		fixture.Must(t, syscall.Rename(devbox.Write(name, "#!/bin/bash\nexec -a \"$0\" "+fixture.Quote(fixture.Binary(t))+` "$@"`+"\n"), devbox.Path("reconciler")))
	}
	upgrade("first")
	daemon := devbox.LaunchDaemon(devbox.Path("reconciler"), "--service", "--interval=100ms")
	daemon.Await("publishing to the fleet")
	laptop.AwaitFleet("devbox=live[working]")
	watcher, err := bucketAt(t, server.URL()).Watch(t.Context(), "devbox")
	fixture.Must(t, err)

	daemon.Signal(syscall.SIGHUP)
	daemon.Await("config reloaded")
	devbox.Configure(fmt.Sprintf("hooks = false\n[fleet]\nurl = %q\nhost = 'devbox'\nrepos = ['acme/*']\nheartbeat = '9m'\n[allow]\npaths = ['~']", server.URL()))
	daemon.Await("publishing to the fleet")
	upgrade("second")
	daemon.Await("publishing to the fleet")
	devbox.Declare("job", agent.Done)
	for stored := range watcher.Updates() {
		if stored == nil {
			continue
		}
		entry := fixture.Decode[Entry](t, string(stored.Value()))
		if len(entry.Agents) != 1 {
			t.Fatalf("it published %s", stored.Value())
		}
		if entry.Agents[0].State == agent.Done {
			return
		}
	}
}
