package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/observers"
	"reconciler/observers/declared"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
)

func TestDeclareRefreshAndEnd(t *testing.T) {
	home := fixture.NewHome(t)
	app := home.Repo("app", "acme/app")
	const id = "../../fix the 'login' bug\n/é"
	home.OK("declare", "--id", id, "--tool", "codex", "--worktree", "app", "--state", "working", "--branch", "eng-612", "--pr", "637")
	first := home.Only()
	want := agent.Worktree{Path: app, Repo: "acme/app", Branch: "eng-612"}
	switch {
	case first.ID != agent.NewID("codex", id):
		t.Errorf("declared: got %+v, want the id %s", first, agent.NewID("codex", id))
	case first.State != agent.Working:
		t.Errorf("declared: got %+v, want the state working", first)
	case first.Source != "declared":
		t.Errorf("declared: got %+v, want the source declared", first)
	case first.Worktree != want:
		t.Errorf("declared: got %+v, want the worktree %+v", first, want)
	}
	if output := home.OK("who", "--json") + home.OK("who", "--long"); strings.Contains(output, "login") {
		t.Errorf("the id is shown: %s", output)
	}

	home.OK("declare", "--id", id, "--state", "needs_input")
	second := home.Only()
	switch {
	case second.ID != first.ID:
		t.Errorf("refreshed from another folder, with no tool: got %+v; want the same id, %s", second, first.ID)
	case !second.NeedsPerson():
		t.Errorf("refreshed from another folder, with no tool: got %+v; want it to need a person", second)
	case !second.StartedAt.Equal(first.StartedAt):
		t.Errorf("refreshed from another folder, with no tool: got %+v; want the same start, %s", second, first.StartedAt)
	case second.Worktree != want:
		t.Errorf("refreshed from another folder, with no tool: got %+v; want the worktree %+v", second, want)
	case second.PR != 637:
		t.Errorf("refreshed from another folder, with no tool: got %+v; want pull request 637", second)
	}
	home.OK("declare", "--id", id)
	switch third := home.Only(); {
	case third.Status != second.Status:
		t.Errorf("after a bare refresh: got %+v, want the same status, %+v", third, second.Status)
	case !third.Since.Equal(second.Since):
		t.Errorf("after a bare refresh: got %+v, want the same time of its last change, %s", third, second.Since)
	}

	home.OK("declare", "--id", "child", "--worktree", app, "--parent", id)
	switch child := home.Only("--tool", "declared"); {
	case child.Parent != first.ID:
		t.Errorf("the child: got %+v, want the parent %s", child, first.ID)
	case child.State != agent.Working:
		t.Errorf("the child: got %+v, want the state working", child)
	}
	home.OK("declare", "--id", id, "--tool", "other", "--worktree", app)
	for _, step := range []struct {
		args []string
		left int
	}{
		{[]string{"--id", "child", "--tool", "codex"}, 3},
		{[]string{"--id", id}, 1},
		{[]string{"--id", id}, 1},
		{[]string{"--id", "child", "--tool", "declared"}, 0},
	} {
		home.OK(append([]string{"declare", "--end"}, step.args...)...)
		switch got := home.Who(); {
		case len(got.Agents) != step.left:
			t.Errorf("after --end %q: got %+v, want %d agents", step.args, got, step.left)
		case got.Dropped != 0:
			t.Errorf("after --end %q: got %+v, want none dropped", step.args, got)
		}
	}
}

func TestADeclaredAgentLivesByTheTTLInForceOrByItsProcess(t *testing.T) {
	home := fixture.NewHome(t)
	app, worker := home.Repo("app", "acme/app"), home.Start("worker", ".")
	longAgo := time.Now().Add(-time.Hour)
	for _, d := range []declared.Declaration{{ID: "timed", Details: agent.Details{Dir: app}}, {ID: "tied", Details: agent.Details{Dir: app}, Process: worker.Identity()}} {
		_, err := observers.Declared(home.Config()).Declare(d, longAgo)
		fixture.Must(t, err)
	}
	if got := home.Only(); got.PID != worker.PID {
		t.Errorf("an hour on: %+v", got)
	}
	worker.Kill()
	home.Configure("declared.ttl_secs = 7200")
	if got := home.Only(); got.ID != agent.NewID("declared", "timed") {
		t.Errorf("with a longer TTL, and the process gone: %+v", got)
	}
	home.Configure("")
	home.OK("declare", "--id", "timed", "--worktree", app)
	if got := home.Only(); got.StartedAt.Before(longAgo.Add(time.Minute)) {
		t.Errorf("a run that had lapsed lent its start time to the next: %+v", got)
	}
}

func TestDeclareOutsideGitWarns(t *testing.T) {
	home := fixture.NewHome(t)
	result := home.Run("declare", "--id", "a")
	switch got := home.Who(); {
	case result.Code != 0:
		t.Errorf("got %+v, then %+v; want exit 0", result, got)
	case !strings.Contains(result.Stderr, "is not listed"):
		t.Errorf("got %+v, then %+v; want a warning that it is not listed", result, got)
	case len(got.Agents) != 0:
		t.Errorf("got %+v, then %+v; want no agent", result, got)
	case got.Dropped != 1:
		t.Errorf("got %+v, then %+v; want one dropped", result, got)
	}
	result = home.Run("declare", "--id", "a", "--pid", strconv.Itoa(os.Getpid()))
	switch got := home.Only(); {
	case !strings.Contains(result.Stderr, "with no worktree"):
		t.Errorf("got %+v, then %+v; want a warning that it has no worktree", result, got)
	case got.PID != os.Getpid():
		t.Errorf("got %+v, then %+v; want the pid %d", result, got, os.Getpid())
	}
}

func TestBadDeclarationsWriteNothing(t *testing.T) {
	home := fixture.NewHome(t)
	for _, args := range [][]string{
		{"--id", ""}, {"--id", strings.Repeat("é", 129)}, {"--id", "\xff"}, {"--parent", strings.Repeat("x", 257)},
		{"--tool", "../x"}, {"--tool", ""}, {"--state", "busy"}, {"--state", "unknown"}, {"--state", ""},
		{"--state", "done", "--end"}, {"--worktree", ""}, {"--branch", "a b"}, {"--pr", "0"}, {"--pr", "x"},
		{"--pid", "0"}, {"--pid", "-1"}, {"--pid", "99999999"}, {"stray"},
	} {
		result := home.Run(append([]string{"declare", "--id", "a"}, args...)...)
		switch {
		case result.Code != 2:
			t.Errorf("%q: got %+v, want exit 2", args, result)
		case !strings.Contains(result.Stderr, args[0]):
			t.Errorf("%q: got %+v, want an error that names %s", args, result, args[0])
		}
	}
	home.OK("declare", "--id", "a", "--end")
	if files, _ := os.ReadDir(home.Dir); len(files) > 0 {
		t.Errorf("wrote %v", files)
	}
}

func TestFiftyParallelDeclaresLoseNothing(t *testing.T) {
	home := fixture.NewHome(t)
	app, binary := home.Repo("app", "acme/app"), fixture.Binary(t)
	const writers = 50
	var group sync.WaitGroup
	declare := func(args ...string) {
		if output, err := home.Command(binary, append([]string{"declare", "--worktree", app}, args...)...).CombinedOutput(); err != nil {
			t.Errorf("%q: %v: %s", args, err, output)
		}
	}
	// Each field of the shared record is given by one writer alone, so a lost update would show.
	fields := map[int][]string{10: {"--pr", "637"}, 25: {"--branch", "eng-612"}, 40: {"--state", "idle"}}
	for i := range writers {
		group.Go(func() { declare("--id", strconv.Itoa(i)) })
		group.Go(func() { declare(append([]string{"--id", "shared"}, fields[i]...)...) })
	}
	group.Wait()
	switch got := home.Who(); {
	case len(got.Agents) != writers+1:
		t.Errorf("got %d agents, %d dropped; want %d agents", len(got.Agents), got.Dropped, writers+1)
	case got.Dropped != 0:
		t.Errorf("got %d agents, %d dropped; want none dropped", len(got.Agents), got.Dropped)
	}
	switch got := home.Only("--native-id", "shared"); {
	case got.PR != 637:
		t.Errorf("the shared record: got %+v, want pull request 637", got)
	case got.Worktree.Branch != "eng-612":
		t.Errorf("the shared record: got %+v, want the branch eng-612", got)
	case got.State != agent.Idle:
		t.Errorf("the shared record: got %+v, want the state idle", got)
	}
}

// placeSample copies a committed record into the home, with some of its text replaced.
func placeSample(home *fixture.Home, source string, replacements ...string) {
	samples, _ := filepath.Glob("testdata/records/" + source + "/*.json")
	data, err := os.ReadFile(samples[0])
	fixture.Must(home.T, err)
	text := strings.NewReplacer(append(replacements, "/home/user", home.Dir)...).Replace(string(data))
	home.Write(filepath.Join(records.Open(home.Env.StateDir(), agent.Source{Name: source}).Dir, filepath.Base(samples[0])), text)
}

func TestVersion1OfADeclaredRecordIsRead(t *testing.T) {
	home := fixture.NewHome(t)
	app := home.Repo("app", "acme/app")
	home.Configure("declared.ttl_secs = 3000000000")
	placeSample(home, "declared")
	want := `{"id":"` + string(agent.NewID("codex", "run-7")) + `","tool":"codex","label":"eng-612","state":"needs_input",` +
		`"since":"2026-01-02T03:05:00Z","source":"declared","started_at":"2026-01-02T03:04:05.678Z","dir":"` + app + `","pr":637,` +
		`"worktree":{"path":"` + app + `","repo":"acme/app","branch":"eng-612"},"parent":"` + string(agent.NewID("codex", "run-1")) + `"}`
	if got := fixture.JSON(t, home.Only()); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	home.OK("declare", "--id", "run-7", "--end")
	if got := home.Who().Agents; len(got) > 0 {
		t.Errorf("--end does not find it by its file's name: %+v", got)
	}

	placeSample(home, "declared", "2026-01-02T03:04:05.678Z", "9999-12-31T23:59:59-12:00")
	if got := home.Only(); !got.StartedAt.IsZero() {
		t.Errorf("started in the year 10000: %+v", got)
	}
}
