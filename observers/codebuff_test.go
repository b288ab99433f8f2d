package observers_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// The messages are those of Codebuff 1.0.685 and Freebuff 0.0.142.
const (
	sends     = "[send-message] Sending message with sdk run config"
	stepStart = "Start agent base2 step 1 (p1 - Prompt: " + canary + ")"
	stepEnd   = "End agent base2 step 1 (p1 - Prompt: " + canary + ")"
	finished  = "Main prompt finished"
)

type chat struct {
	log
	dir string
	pid int
}

func (m *machine) chat(p *fixture.StandIn, id string) *chat {
	dir := ".config/manicode/projects/app/chats/2026-01-02T03-04-" + id + ".000Z/"
	return &chat{log{m: m, path: dir + "log.jsonl"}, dir, p.PID}
}

func (m *machine) startCodebuff() (*fixture.StandIn, *chat) {
	p := m.Start("codebuff", "app")
	c := m.chat(p, "05")
	p.Hold(3, c.path)
	return p, c
}

func (c *chat) sayWith(message string, data fields) {
	data["prompt"] = canary
	c.write(fields{"level": "DEBUG", "pid": c.pid, "userEmail": canary, "data": data, "msg": message})
}

func (c *chat) say(messages ...string) {
	for _, message := range messages {
		c.sayWith(message, fields{})
	}
}

func TestCodebuffGoesByTurnMarkersAndNotBySilence(t *testing.T) {
	m := newMachine(t)
	p, c := m.startCodebuff()
	c.say("Loaded " + canary)
	m.expect("before any turn", p, "idle")
	c.say(sends)
	m.expect("prompted", p, "working")
	c.say(stepStart, stepStart)
	c.sayWith(stepEnd, fields{"iteration": 1, "shouldEndTurn": true})
	c.say("Agent execution failed")
	m.ahead = time.Hour
	m.expect("long after a subagent has ended", p, "working")
	m.ahead = 0
	c.sayWith(finished, fields{"outputType": "lastMessage"})
	c.say("Fetched an ad")
	m.expect("an unrelated line follows the turn", p, "idle completed")

	c.say(sends, stepStart, "Agent run cancelled by user (abort error)", stepEnd)
	m.expect("Esc", p, "idle interrupted")
	c.sayWith(finished, fields{"outputType": "error"})
	m.expect("its finish follows", p, "idle interrupted")
	c.say(sends, stepStart, "Agent execution failed")
	c.sayWith(finished, fields{"outputType": "error"})
	m.expect("an error", p, "idle failed")
	c.say(sends, stepStart)
	c.sayWith("Agent execution failed", fields{"error": fields{"message": "user-interrupt"}})
	c.sayWith(finished, fields{"outputType": "error"})
	m.expect("Esc, logged as an error", p, "idle interrupted")
	c.say(sends, "SDK client.run() failed")
	m.expect("no connection", p, "idle failed")

	c.say(sends, stepStart, sends, "Agent run cancelled by user (abort error)", finished, stepStart)
	m.expect("a prompt replaces a turn, which ends late", p, "working")

	next := m.chat(p, "06")
	p.Hold(4, next.path)
	next.say("New chat")
	fixture.Must(t, os.Chtimes(m.Path(c.path), time.Time{}, time.Now().Add(-time.Second)))
	m.expect("/new leaves the old log open", p, "idle")
}

func TestCodebuffsQuestionIsInItsSavedChat(t *testing.T) {
	m := newMachine(t)
	p, c := m.startCodebuff()
	c.say(sends, stepStart)
	save := func(blocks ...fields) {
		m.Write(c.dir+"chat-messages.json", fixture.JSON(t, []fields{{"blocks": blocks}}))
	}
	save(fields{"type": "text", "content": `"toolName":"ask_user"`})
	m.expect("prose that looks like one", p, "working")
	asks := fields{"type": "tool", "toolName": "ask_user", "input": fields{"questions": []string{canary}}}
	save(asks)
	m.expect("asked", p, "needs_input question")
	save(asks, fields{"type": "ask-user", "answers": []string{canary}})
	m.expect("answered", p, "working")
	save(asks)
	c.age = -time.Second
	c.say(stepEnd)
	m.expect("answered, and not yet saved", p, "working")
}

func TestCodebuffAndFreebuffInOneFolderAreToldApartByPid(t *testing.T) {
	m := newMachine(t)
	codebuff, freebuff := m.Start("codebuff", "app"), m.Start("freebuff", "app")
	m.Start("codebuff", "app", "--terminal-command-broker")
	m.chat(codebuff, "05").say(sends)
	m.chat(freebuff, "06").say(sends, finished)
	m.expect("codebuff", codebuff, "working")
	m.expect("freebuff", freebuff, "idle completed")

	codebuff.Kill()
	continued := m.Start("codebuff", "app", "--continue")
	m.expect("its first line is yet to come", continued, "unknown")
	m.chat(continued, "05").say("Loaded")
	m.expect("the open turn was another process's", continued, "idle")
	if rows := m.Who().Agents; len(rows) != 2 {
		t.Errorf("%+v", rows)
	}
}

func TestTheCommandHonoursFreebuffsFolderAndExplainsAChangedFormat(t *testing.T) {
	m := newMachine(t)
	m.Env = append(m.Env, "FREEBUFF_CONFIG_DIR="+m.Path("elsewhere"))
	p := m.Start("freebuff", "app")
	c := m.chat(p, "05")
	c.path = strings.Replace(c.path, ".config/manicode", "elsewhere", 1)
	p.Hold(3, c.path)
	c.say(sends)
	if row := m.Only(); row.State != agent.Working || row.Tool != "freebuff" || row.Worktree.Repo != "acme/app" {
		t.Errorf("%+v", row)
	}
	for note, line := range map[string]fields{
		"no line is a JSON object with a pid": {"process": p.PID, "msg": stepStart},
		"in words that are known":             {"pid": p.PID, "data": fields{"iteration": 1}, "msg": "Begin " + canary},
	} {
		m.Write(c.path, "")
		c.write(line)
		report := m.Run("doctor").Stdout
		if m.Only().State != agent.Unknown || !strings.Contains(report, note) || !strings.Contains(report, c.path) || strings.Contains(report, canary) {
			t.Errorf("want %q in\n%s", note, report)
		}
	}
}

func TestAFreebuffThatIsKilledInATurnHasDied(t *testing.T) {
	m := newMachine(t)
	busy, idle := m.Start("freebuff", "app"), m.Start("codebuff", "app")
	c := m.chat(busy, "05")
	c.sayWith(sends, fields{"runConfig": fields{"costMode": "free"}})
	m.Write(c.dir+"run-state.json", fixture.JSON(t, fields{"sessionState": fields{"fileContext": fields{"projectRoot": busy.Dir}}}))
	m.chat(idle, "06").say(sends, finished)
	busy.Kill()
	idle.Kill()
	if got := m.Who().Ended; len(got) != 1 || !got[0].Died || got[0].Tool != "freebuff" || got[0].Dir != busy.Dir {
		t.Errorf("got %+v as ended, want one freebuff that died in %s", got, busy.Dir)
	}
}

func TestASecondFreebuffAsksToTakeOver(t *testing.T) {
	m := newMachine(t)
	first := m.Start("freebuff", "app")
	second := m.Start("freebuff", "app")
	for second.Identity().Start == first.Identity().Start {
		second.Kill()
		second = m.Start("freebuff", "app")
	}
	m.chat(first, "05").say("Loaded")
	m.chat(second, "06").say("Loaded")
	m.Write(".config/manicode/freebuff-instance-owner.json", fixture.JSON(t, fields{"pid": first.PID}))
	m.expect("the owner", first, "idle")
	m.expect("the other", second, "needs_input question")
	m.ahead = time.Hour
	m.expect("the owner's session has run out", second, "idle")
}
