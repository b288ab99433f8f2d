package codex_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/tail"
)

const escalated = `{"cmd": "` + canary + `", "sandbox_permissions": "require_escalated"}`

func TestThreeTerminalsAreThreeRowsThatKeepTheirIDs(t *testing.T) {
	m := newMachine(t)
	other := m.Repo("other", "acme/other")
	d := m.startDaemon()
	a := m.start("proj")
	first := d.open("proj")
	b := m.start("proj")
	second := d.open("proj")
	c := m.start("proj", "-C", "../other")
	third := d.open("other")
	for _, row := range m.expect("before any prompt", first.row(a, "idle"), second.row(b, "idle"), third.row(c, "idle")) {
		if (row.Dir == other) != (row.PID == c.PID) {
			t.Errorf("pid %d is in %s", row.PID, row.Dir)
		}
	}
	third.turn()
	second.prompt()
	m.expect("after prompts", first.row(a, "idle"), second.row(b, "working"), third.row(c, "idle completed"))

	first.turn() // until then, b's leaving would look just like a /new in a
	b.Kill()
	c.Kill()
	m.expect("after two have quit", first.row(a, "idle completed"), second.row(d.process, "working"))
	a.Kill()
	second.event("task_complete")
	m.expect("after the turn in the background")
}

func TestANewTerminalDoesNotReviveTheThreadOfTheLast(t *testing.T) {
	m := newMachine(t)
	d := m.startDaemon()
	left := d.open("proj").prompt()
	left.askApproval()
	left.event("turn_aborted")
	fresh := m.start("proj")
	m.ahead = -time.Minute // however slow this test is, the terminal has only just started
	m.expect("while it starts", fresh.bare())
	resumed := m.start("proj", "resume", "--last")
	m.expect("resumed", fresh.bare(), left.row(resumed, "idle interrupted"))
}

func TestNewReplacesTheTerminalsRow(t *testing.T) {
	for _, args := range [][]string{nil, {"--no-daemon"}} {
		m := newMachine(t)
		terminal := m.start("proj", args...)
		holder := terminal
		if args == nil {
			holder = m.startDaemon().process
		}
		old := holder.open("proj").prompt()
		old.askApproval()
		old.event("task_complete")
		next := holder.open("proj").turn()
		m.expect("after /new", next.row(terminal, "idle completed"))
	}
}

func TestAThreadThatOutlastsTheMinuteIsTheOneShown(t *testing.T) {
	m := newMachine(t)
	d := m.startDaemon()
	stays := m.start("proj")
	shown := d.open("proj").turn()
	quits := m.start("proj")
	background := d.open("proj").prompt()
	quits.Kill()
	m.ahead = 2 * time.Minute
	m.expect("later", shown.row(stays, "idle completed"), background.row(d.process, "working"))
}

func TestALockFileAloneIsNoSession(t *testing.T) {
	m := newMachine(t)
	killed := m.start("proj", "--no-daemon")
	th := killed.open("proj").prompt().call("c", "request_user_input", canary)
	killed.Kill()
	m.expect("after SIGKILL")

	resumed := m.start("proj", "resume", "--no-daemon")
	lock := filepath.Join(m.root, "thread-writer-locks", th.id+".lock")
	resumed.lock(lock)
	resumed.hold(th.path)
	fixture.Must(t, os.Chtimes(lock, time.Now(), time.Now().Add(time.Minute)))
	m.expect("resumed a minute later", th.row(resumed, "idle interrupted"))
}

func TestACodexWithNoLocksIsKnownByItsOpenRollout(t *testing.T) {
	m := newMachine(t)
	p := m.start("proj")
	th := p.open("proj").prompt()
	fixture.Must(t, os.RemoveAll(filepath.Join(m.root, "thread-writer-locks")))
	m.expect("mid-turn", th.row(p, "working"))
}

func TestAnEditorsServerNeedsNoTerminal(t *testing.T) {
	m := newMachine(t)
	server := m.start(".", "app-server")
	th := server.open("proj").turn()
	own := server.open("proj")
	own.meta["source"] = fields{"subagent": "memory_consolidation"}
	own.prompt()
	m.expect("idle", th.row(server, "idle completed"))
}

// The lines are those of Codex 0.177.3's /compact.
func (t *thread) compact() *thread {
	t.write("response_item", fields{"type": "message", "role": "assistant", "content": canary})
	t.write("compacted", fields{"message": canary}).write("world_state", fields{})
	t.write("turn_context", fields{"cwd": t.holder.Dir}).event("thread_settings_applied").event("token_count")
	return t.write("event_msg", fields{"type": "item_completed", "item": fields{"type": "ContextCompaction", "id": "i"}})
}

func TestACompactionIsWorkButNoTurn(t *testing.T) {
	m := newMachine(t)
	p := m.start("proj", "--no-daemon")
	th := p.open("proj").prompt().compact()
	m.expect("within a turn", th.row(p, "working"))
	th.event("task_complete")
	ended := m.expect("after that turn", th.row(p, "idle completed"))[0].Since

	noReply := fields{"type": "task_complete", "last_agent_message": nil}
	th.event("task_started").compact()
	m.expect("during /compact", th.row(p, "working"))
	th.write("event_msg", noReply)
	// An alert takes a turn with the same end for the same turn.
	if since := m.expect("after /compact", th.row(p, "idle completed"))[0].Since; !since.Equal(ended) {
		t.Errorf("the turn ended at %v, and now at %v", ended, since)
	}
	th.prompt().event("turn_aborted").event("task_started").compact().write("event_msg", noReply)
	m.expect("after Esc and /compact", th.row(p, "idle interrupted"))
	th.prompt().write("event_msg", noReply)
	m.expect("after a turn with no reply", th.row(p, "idle completed"))
}

func TestANestedExecIsTheChildOfTheThreadThatRanIt(t *testing.T) {
	m := newMachine(t)
	m.Repo("other", "acme/other")
	d := m.startDaemon()
	a := m.start("other")
	bystander := d.open("other")
	b := m.start("proj")
	outer := d.open("proj").prompt().call("c", "exec_command", canary)
	bystander.prompt()

	nested := &process{&fixture.StandIn{}, m, nil}
	inner := &thread{id: "00000000-0000-7000-8000-999999999999"}
	lock := m.Write(".codex/thread-writer-locks/"+inner.id+".lock", "")
	// As Codex runs it: in a shell, with none of the daemon's files. It ends when the test closes the FIFO.
	fifo := m.Path("input")
	fixture.Must(t, syscall.Mkfifo(fifo, 0o600))
	input, err := os.OpenFile(fifo, os.O_RDWR, 0)
	fixture.Must(t, err)
	defer input.Close()
	script := m.Write("nested", fmt.Sprintf("exec 3>&- 4>&- 5>&- 6>&- 7>&-\n%s exec <%s 9<%s\nexit\n",
		fixture.Quote(m.Path(".stand-ins/codex")), fixture.Quote(fifo), fixture.Quote(lock)))
	d.Do("sh " + fixture.Quote(script) + " &")
	fixture.Eventually(t, "the nested run has its thread", func() bool {
		return slices.ContainsFunc(m.pass().Agents, func(a agent.Agent) bool {
			nested.PID = a.PID
			return a.ID == agent.NewID("codex", inner.id)
		})
	})
	for _, row := range m.expect("while it runs", bystander.row(a, "working"), outer.row(b, "working"), inner.row(nested, "working")) {
		if (row.Parent == agent.NewID("codex", outer.id)) != (row.PID == nested.PID) {
			t.Errorf("got %+v", row)
		}
	}
}

func TestAStoppedTerminalIsSuspended(t *testing.T) {
	m := newMachine(t)
	p := m.start("proj", "--no-daemon")
	p.open("proj").prompt()
	p.Signal(syscall.SIGSTOP)
	fixture.Eventually(t, "it is suspended", func() bool { return m.pass().Agents[0].State == agent.Suspended })
}

func TestSubagentsFoldIntoTheirParent(t *testing.T) {
	m := newMachine(t)
	terminal, d := m.start("proj"), m.startDaemon()
	parent := d.open("proj").turn()
	child := d.open("proj")
	child.meta["parent_thread_id"] = parent.id
	grandchild := d.open("proj")
	grandchild.meta["parent_thread_id"] = child.id
	child.prompt()
	grandchild.prompt()
	d.set(child.id, active())
	d.set(grandchild.id, active("waitingOnApproval"))
	if row := m.expect("one waits", parent.row(terminal, "needs_input permission"))[0]; row.Subagents != 2 || row.Source != "codex-daemon" {
		t.Errorf("%+v", row)
	}
	grandchild.event("turn_aborted")
	m.expect("one works", parent.row(terminal, "working"))
	child.event("turn_aborted")
	m.expect("both have ended", parent.row(terminal, "idle completed"))
}

func TestTheDaemonIsAskedOnlyDuringATurnAndOnlyToRead(t *testing.T) {
	m := newMachine(t)
	terminal, d := m.start("proj"), m.startDaemon()
	th := d.open("proj").turn()
	d.set(th.id, active("waitingOnApproval"))
	m.expect("between turns", th.row(terminal, "idle completed"))
	th.prompt()
	m.observer.Socket = false
	m.expect("socket = false", th.row(terminal, "working"))
	if said := d.conversation(); said != "" {
		t.Fatalf("the daemon heard %s", said)
	}
	m.observer.Socket = true
	m.expect("during a turn", th.row(terminal, "needs_input permission"))
	want := `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"reconciler","version":"1.2.3"}}}
{"method":"initialized"}
{"id":2,"method":"thread/read","params":{"threadId":"` + th.id + `"}}
StatusNormalClosure`
	if said := d.conversation(); said != want {
		t.Errorf("the daemon heard\n%s\nwant\n%s", said, want)
	}
}

func TestTheRolloutStandsInForADaemonThatFails(t *testing.T) {
	fixture.Slow(t)
	m := newMachine(t)
	terminal, d := m.start("proj"), m.startDaemon()
	th := d.open("proj").prompt()
	for _, step := range []struct {
		note string
		do   func()
	}{
		{"refused thread/read with code -32600", func() {}},
		{`the status "pondering" was not understood`, func() { d.set(th.id, fields{"type": "pondering"}) }},
		{`the flag "waitingOnGodot" was not understood`, func() { d.set(th.id, active("waitingOnGodot")) }},
		{"only the rollout was read", func() {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.hangs, m.observer.Deadline = true, 0
		}},
		{"no such file", func() { _ = os.RemoveAll(filepath.Join(m.root, "app-server-control")) }},
	} {
		step.do()
		if row := m.expect(step.note, th.row(terminal, "working"))[0]; row.Source != "logs" || !strings.Contains(m.notes(), step.note) {
			t.Errorf("source %s, notes %q; want %q", row.Source, m.notes(), step.note)
		}
	}
}

func TestApprovalsWithoutTheDaemon(t *testing.T) {
	m := newMachine(t)
	p := m.start("proj", "--no-daemon")
	th := p.open("proj").prompt().call("1", "exec_command", escalated)
	m.ahead = -time.Minute
	m.expect("an escalated call may yet start", th.row(p, "working"))
	m.ahead = time.Second
	m.expect("it has not started", th.row(p, "needs_input permission"))
	stop := p.RunCommand()
	m.expect("it runs", th.row(p, "working"))
	stop()

	th.result("1", canary).call("2", "apply_patch", canary).call("3", "exec_command", canary)
	m.expect("only a hook tells of other approvals", th.row(p, "working"))
	th.askApproval()
	th.result("3", canary)
	m.expect("a call beside it has ended", th.row(p, "needs_input permission"))
	th.result("2", canary)
	m.expect("answered", th.row(p, "working"))

	fixture.Eventually(t, "a later call has a later time", since(time.Now()))
	th.call("4", "apply_patch", canary)
	m.expect("the old hook is not about the next call", th.row(p, "working"))
	asked := agent.Stamp(time.Now())
	th.askApproval()
	if row := m.expect("asked again", th.row(p, "needs_input permission"))[0]; row.Since.Before(asked) {
		t.Errorf("it waits since %s, but was asked at %s", row.Since, asked)
	}
	th.write("event_msg", fields{"type": "task_complete", "error": fields{"message": canary}})
	m.expect("no hook tells of a failure", th.row(p, "idle failed"))

	th.prompt().write("turn_context", fields{"approvals_reviewer": "auto_review"}).call("5", "exec_command", escalated)
	th.askApproval()
	m.expect("no person is asked", th.row(p, "working"))
}

func since(t time.Time) func() bool {
	return func() bool { return time.Since(t) > 2*time.Millisecond }
}

func TestATurnThatBeganOutOfReach(t *testing.T) {
	m := newMachine(t)
	p := m.start(".", "--no-daemon")
	th := p.open("proj").turn().prompt()
	for range 20 {
		th.call("c", "exec_command", canary).result("c", strings.Repeat(canary, tail.Reach/100))
	}
	m.expect("many lines", th.row(p, "working"))
	huge := strings.Repeat(canary, 10<<20/len(canary))
	th.result("c", huge).result("c", huge)
	m.expect("lines of 10 MB", th.row(p, "working"))
	th.call("q", "request_user_input", canary)
	m.expect("a question", th.row(p, "needs_input question"))
	th.write("event_msg", fields{"type": "task_complete", "last_agent_message": huge})
	if row := m.expect("its end", th.row(p, "idle completed"))[0]; row.Dir != m.Path("proj") {
		t.Errorf("it is in %q", row.Dir)
	}
}

func TestAThreadFollowsItsFolder(t *testing.T) {
	m := newMachine(t)
	p := m.start("proj", "--no-daemon")
	feature := m.Worktree("proj", "feature", "feature")
	th := p.open("proj").turn().prompt().write("turn_context", fields{"cwd": feature}).event("task_complete")
	if row := m.expect("moved", th.row(p, "idle completed"))[0]; row.Worktree.Branch != "feature" {
		t.Errorf("%+v", row)
	}
}

func TestAFormatThatChangedIsUnknownAndNamed(t *testing.T) {
	for note, change := range map[string]func(*machine, *thread){
		`the event "turn_finished" was not understood`: func(_ *machine, th *thread) { th.prompt().event("turn_finished") },
		"not a JSON object with a type":                func(m *machine, th *thread) { m.Append(th.prompt().path, `{"kind":"`+canary+`"}`) },
		`a line of type "happening" was not understood`: func(_ *machine, th *thread) {
			th.write("happening", fields{"text": canary})
		},
		"no event says that its turn started": func(_ *machine, th *thread) { th.event("begun").call("c", "shell", canary) },
	} {
		m := newMachine(t)
		p := m.start("proj", "--no-daemon")
		th := p.open("proj")
		change(m, th)
		m.expect(note, th.row(p, "unknown"))
		if notes := m.notes(); !strings.Contains(notes, note) || !strings.Contains(notes, th.path) {
			t.Errorf("notes %q; want %q", notes, note)
		}
	}
}

func TestTheCommandHonoursALinkedCodexHomeAndTheConfig(t *testing.T) {
	m := newMachine(t)
	m.root = filepath.Dir(m.Write("elsewhere/config.toml", ""))
	fixture.Must(t, os.Symlink(m.root, m.Path("link")))
	m.Env = append(m.Env, "CODEX_HOME="+m.Path("link"))
	m.Configure("[codex]\nsocket = false\n")
	m.start("proj")
	d := m.startDaemon()
	th := d.open("proj").prompt()
	if row := m.Only(); row.ID != agent.NewID("codex", th.id) || row.State != agent.Working || d.conversation() != "" {
		t.Errorf("%+v; the daemon heard %q", row, d.conversation())
	}
	th.event("task_paused")
	if report := m.Run("doctor").Stdout; !strings.Contains(report, `"task_paused" was not understood`) || strings.Contains(report, canary) {
		t.Error(report)
	}
}
