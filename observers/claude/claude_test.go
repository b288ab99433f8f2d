package claude_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/observers/claude"
	"reconciler/observers/hooks"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/worktree"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// world is a home with a repository, and the real pass over Claude's three sources.
type world struct {
	*fixture.Home
	store records.Store
	pass  func(now time.Time) reconcile.Snapshot
}

func newWorld(t *testing.T) *world {
	w := &world{Home: fixture.NewHome(t)}
	w.Repo("repo", "acme/app")
	w.store = records.Open(w.Env.StateDir(), agent.Hooks)
	roots := func() ([]string, []error) { return []string{w.Path(".claude"), w.Path("other")}, nil }
	pass := &reconcile.Pass{
		Observers: []reconcile.Observer{&claude.Sessions{Roots: roots}, &claude.Jobs{Roots: roots}, hooks.Observer{Store: w.store}},
		Worktrees: worktree.NewResolver(w.Env), Deadline: time.Minute,
	}
	w.pass = func(now time.Time) reconcile.Snapshot { return pass.Run(t.Context(), now) }
	return w
}

// only returns the one agent, or one that is Gone.
func (w *world) only(now time.Time) agent.Agent {
	w.T.Helper()
	agents := w.pass(now).Agents
	if len(agents) > 1 {
		w.T.Fatalf("more than one agent: %s", fixture.JSON(w.T, agents))
	}
	return append(agents, agent.Agent{Status: agent.Status{State: agent.Gone}})[0]
}

func (w *world) job(id string, fields fixture.Fields) {
	fields["cwd"] = w.Path("repo")
	w.Write(".claude/jobs/"+id+"/state.json", fixture.JSON(w.T, fields))
}

func TestJobWithNoProcess(t *testing.T) {
	w, now := newWorld(t), time.Now()
	for _, c := range []struct {
		state, tempo string
		age          time.Duration
		want         string
	}{
		{"working", "active", 0, "working"},
		{"working", "idle", 0, "idle"},
		{"working", "blocked", 0, "needs_input"},
		{"blocked", "idle", 23 * time.Hour, "needs_input"},
		{"blocked", "idle", 25 * time.Hour, "gone"},
		{"done", "idle", 14 * time.Minute, "done completed"},
		{"done", "idle", 16 * time.Minute, "gone"},
		{"failed", "idle", 0, "done failed"},
		{"crashed", "active", 0, "done failed"},
		{"stopped", "blocked", 0, "done"},
		{"hibernating", "idle", 0, "unknown"},
	} {
		w.job("03eeb98b", fixture.Fields{"state": c.state, "tempo": c.tempo, "updatedAt": now.Add(-c.age)})
		if got := describe(w.only(now).Status); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAJobThatNeedsOnlyAPromptIsIdle(t *testing.T) {
	w := newWorld(t)
	w.job("03eeb98b", fixture.Fields{"state": "working", "tempo": "blocked", "needs": "send a prompt to start", "updatedAt": time.Now()})
	if got := describe(w.only(time.Now()).Status); got != "idle" {
		t.Errorf("got %s, want idle", got)
	}
}

func TestJobIsOneRowWithOneIDThroughItsLife(t *testing.T) {
	w := newWorld(t)
	w.job("03eeb98b", fixture.Fields{"state": "working", "tempo": "active", "updatedAt": time.Now()})
	id := w.only(time.Now()).ID

	session := w.StartClaude("repo")
	session.Set(fixture.Fields{"jobId": "03eeb98b", "kind": "bg"})
	session.Event("Stop", nil)
	if a := w.only(time.Now()); a.ID != id || a.Source != "claude-session" || describe(a.Status) != "idle completed" || a.PID != session.PID {
		t.Errorf("with its session: %+v", a)
	}
	session.Kill()
	if a := w.only(time.Now()); a.ID != id || a.Source != "claude-job" || a.PID != 0 {
		t.Errorf("after its process died: %+v", a)
	}
}

func TestClearKeepsTheIDAndForgetsTheTurn(t *testing.T) {
	w := newWorld(t)
	session := w.StartClaude("repo")
	session.Event("Stop", nil)
	before := w.only(time.Now())
	session.Event("SessionEnd", fixture.Fields{"reason": "clear"})
	session.Set(fixture.Fields{"sessionId": "another"})
	if after := w.only(time.Now()); after.ID != before.ID || before.LastTurn != agent.Completed || after.LastTurn != "" {
		t.Errorf("before %+v, after %+v", before, after)
	}
}

func TestOneSessionResumedInTwoProcessesIsTwoAgents(t *testing.T) {
	w := newWorld(t)
	first, second := w.StartClaude("repo"), w.StartClaude("repo")
	second.Set(fixture.Fields{"sessionId": first.SessionID})
	second.Event("Stop", nil)
	got := map[int]string{}
	for _, a := range w.pass(time.Now()).Agents {
		got[a.PID] = describe(a.Status)
	}
	if len(got) != 2 || got[first.PID] != "idle" || got[second.PID] != "idle completed" {
		t.Errorf("got %v", got)
	}
}

func TestOlderVersionIsDecidedByStartedAtAndHooks(t *testing.T) {
	w := newWorld(t)
	session := w.StartClaude("repo")
	session.Set(fixture.Fields{"procStart": nil, "pidDomain": nil, "status": nil, "version": "2.1.50"})
	id := w.only(time.Now()).ID
	for _, step := range [][2]string{{"", "unknown"}, {"UserPromptSubmit", "working"}, {"PreToolUse", "needs_input"}, {"Stop", "idle completed"}} {
		if step[0] != "" {
			session.Event(step[0], fixture.Fields{"tool_name": "AskUserQuestion"})
		}
		if a := w.only(time.Now()); describe(a.Status) != step[1] || a.ID != id {
			t.Errorf("after %q: %+v", step[0], a)
		}
	}
	fixture.Must(t, os.RemoveAll(w.store.Dir))
	session.Set(fixture.Fields{"startedAt": time.Now().Add(-5 * time.Minute).UnixMilli()})
	if a := w.only(time.Now()); a.State != agent.Gone {
		t.Errorf("a process younger than its session file is listed: %+v", a)
	}
}

func TestInterruptIsInferredOnlyWithoutItsHookAndOnceSettled(t *testing.T) {
	for version, want := range map[string]agent.LastTurn{"2.1.200": agent.Interrupted, "2.1.358": ""} {
		w := newWorld(t)
		session := w.StartClaude("repo")
		session.Set(fixture.Fields{"version": version, "promptedAt": time.Now().UnixMilli()})
		prompted := time.Now()
		session.Event("UserPromptSubmit", nil)
		if got := w.only(prompted).LastTurn; got != "" {
			t.Errorf("%s: as the turn starts: %s", version, got)
		}
		if got := w.only(time.Now().Add(time.Second)).LastTurn; got != want {
			t.Errorf("%s: a second later: %q, want %q", version, got, want)
		}
	}
}

func TestSessionsThatAreNotRunningHere(t *testing.T) {
	for reason, fields := range map[string]fixture.Fields{
		"pid was reused":         {"procStart": "1"},
		"before the last reboot": {"startedAt": time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()},
		"no such process":        {"pidDomain": "linux::pid:[1]"},
		"spare":                  {"spare": true},
		"moved into":             {"parkedJobId": "cefb21f9"},
	} {
		if reason == "before the last reboot" && !hasProc() {
			reason = "pid was reused" // macOS has wall-clock start times, which already differ
		}
		w := newWorld(t)
		w.StartClaude("repo").Set(fields)
		snapshot := w.pass(time.Now())
		if len(snapshot.Agents) != 0 || !strings.Contains(snapshot.Verdicts[0].Reason, reason) {
			t.Errorf("%v: agents %v, verdict %+v", fields, snapshot.Agents, snapshot.Verdicts[0])
		}
	}
}

func hasProc() bool {
	_, err := os.Stat("/proc/self/stat")
	return err == nil
}

func TestAStepOfTheClockEndsNoSession(t *testing.T) {
	if !hasProc() {
		t.Skip("only Linux counts start times from boot")
	}
	w := newWorld(t)
	t.Chdir(w.Dir) // a socket's path must be short
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	fixture.Must(t, err)
	defer syscall.Close(fd)
	fixture.Must(t, syscall.Bind(fd, &syscall.SockaddrUnix{Name: "s.sock"}))
	session := w.StartClaude("repo")
	for _, step := range []time.Duration{time.Hour, -10 * 365 * 24 * time.Hour} {
		session.Set(fixture.Fields{"startedAt": time.Now().Add(step).UnixMilli(), "messagingSocketPath": w.Path("s.sock")})
		if a := w.only(time.Now()); a.State != agent.Idle {
			t.Errorf("after a step of %s: %+v", -step, a)
		}
	}
}

func TestABadFileCostsOnlyItsRow(t *testing.T) {
	w := newWorld(t)
	good := w.StartClaude("repo")
	w.Write(good.File, "\ufeff"+strings.ReplaceAll(w.Read(good.File), `,"`, ",\r\n\t\""))
	want := map[string]string{}
	for i, c := range [][2]string{
		{`{"pid": 1, "cwd"`, "not the JSON"}, {"", "not the JSON"}, {"[]", "not the JSON"}, {"{}", "no pid"},
		{strings.Repeat("[", 100_000), "not the JSON"}, {strings.Repeat(" ", 1<<20+1), "1 MiB"},
	} {
		want[w.Write(fmt.Sprintf(".claude/sessions/900%d.json", i), c[0])] = c[1]
	}
	fifo, loop, device := w.Path(".claude/sessions/9010.json"), w.Path(".claude/sessions/9011.json"), w.Path(".claude/sessions/9012.json")
	fixture.Must(t, syscall.Mkfifo(fifo, 0o600))
	fixture.Must(t, os.Symlink(loop, loop))
	fixture.Must(t, os.Symlink("/dev/zero", device))
	want[fifo], want[loop], want[device] = "not a regular file", "link", "not a regular file"
	w.Write(".claude/sessions/9013.abc.key", "a token")

	snapshot := w.pass(time.Now())
	if len(snapshot.Agents) != 1 || len(snapshot.Errors) != 0 || snapshot.Dropped != len(want) {
		t.Fatalf("got %s", fixture.JSON(t, snapshot))
	}
	for _, v := range snapshot.Verdicts {
		if v.Ruling == reconcile.Dropped && (!strings.Contains(v.Reason, v.NativeID) || !strings.Contains(v.Reason, want[v.NativeID])) {
			t.Errorf("%s: %q does not say %q", v.NativeID, v.Reason, want[v.NativeID])
		}
	}
}

func TestAChangedFormatShowsAsUnknownWithANote(t *testing.T) {
	w := newWorld(t)
	session := w.StartClaude("repo")
	for _, status := range []any{"pondering", fixture.Fields{"kind": "busy"}} {
		session.Set(fixture.Fields{"status": status})
		if a := w.only(time.Now()); a.State != agent.Unknown {
			t.Errorf("%v: the state is %s", status, a.State)
		}
		if note := w.pass(time.Now()).Verdicts[0].Note; !strings.Contains(note, "not understood") {
			t.Errorf("%v: the note is %q", status, note)
		}
	}
}

func TestOnlyTheNewestExpiredJobsAreReportedOneByOne(t *testing.T) {
	w, now := newWorld(t), time.Now().Add(time.Minute)
	for i := range 100 {
		w.job(fmt.Sprint("job", i), fixture.Fields{"state": "done", "updatedAt": now.Add(-time.Duration(i+1) * time.Hour)})
	}
	if got := len(w.pass(now).Verdicts); got != 21 {
		t.Errorf("%d observations, want 20 and a count of the rest", got)
	}

	w.job("job99", fixture.Fields{"state": "working", "updatedAt": now})
	if got := w.only(now.Add(10 * time.Second)).State; got != agent.Working {
		t.Errorf("an old job that was resumed is %s", got)
	}
}

func TestATurnThatEndsBehindADialogIsShown(t *testing.T) {
	w := newWorld(t)
	session := w.StartClaude("repo")
	expect := func(when, want string, finished bool) {
		t.Helper()
		a := w.only(time.Now())
		if got := fixture.Words(a.Status); got != want || a.Finished != finished {
			t.Errorf("%s: %q, finished %t; want %q, %t", when, got, a.Finished, want, finished)
		}
	}
	session.Event("UserPromptSubmit", nil)
	session.SetStatus("waiting", "dialog open")
	expect("mid-turn", "needs_input dialog", false)
	session.Event("Stop", fixture.Fields{"background_tasks": []fixture.Fields{{"id": "a", "type": "subagent"}}})
	expect("while a subagent runs", "needs_input dialog", false)
	session.Event("UserPromptSubmit", nil)
	session.Event("Stop", nil)
	session.SetStatus("waiting", "dialog open")
	expect("after the turn", "idle completed", true)
	session.Set(fixture.Fields{"statusUpdatedAt": time.Now().Add(2 * time.Second).UnixMilli()})
	expect("in a dialog that was opened later", "needs_input dialog", true)
}
