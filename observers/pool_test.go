package observers_test

import (
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
)

type trajectory struct{ log }

func (m *machine) trajectory(id, dir string) *trajectory {
	j := &trajectory{log{m: m, path: trajectories + "/trajectory-standalone_" + id + ".ndjson"}}
	j.record("session.start", fields{"working_directories": []string{m.Path(dir)}})
	return j
}

func (j *trajectory) record(kind string, body fields) {
	body["prompt"] = canary
	j.write(fields{"type": kind, strings.ReplaceAll(kind, ".", "_"): body})
}

func (j *trajectory) add(kinds ...string) {
	for _, kind := range kinds {
		j.record(kind, fields{})
	}
}

func TestPoolWithoutHooks(t *testing.T) {
	m := newMachine(t)
	p := m.Start("pool", "app")
	m.expect("with no trajectory", p, "unknown")
	j := m.trajectory("1", "app")
	m.trajectory("2", "other").add("session.input")
	m.expect("started", p, "idle")
	j.add("session.input", "session.input.processed", "tool_call.inference.start")
	m.expect("prompted", p, "working")

	j.record("tool_call.parsed", fields{"id": "c1", "name": "shell", "args": fields{"cmd": canary}})
	j.add("tool_call.approval.request")
	m.ahead = -time.Minute
	m.expect("it may yet be allowed automatically", p, "working")
	m.ahead = time.Minute
	m.expect("it was not", p, "needs_input permission")
	j.add("tool_call.approval")
	m.expect("a long command", p, "working")

	j.record("tool_call.parsed", fields{"id": "c2", "name": "question"})
	j.record("tool_call.result", fields{"id": "c1", "observation": canary})
	m.expect("a question, beside a call that has ended", p, "needs_input question")
	j.record("tool_call.result", fields{"id": "c2", "observation": canary})
	m.expect("answered", p, "working")

	j.add("assistant_message.end", "tool_call.inference.end")
	m.expect("a message, and no call after it", p, "idle completed")
	m.ahead = -time.Minute
	m.expect("a call may yet follow", p, "working")
	j.record("session.exit", fields{"reason": "exit_tool_called"})
	m.expect("its end", p, "idle completed")
	j.add("session.input")
	j.record("session.exit", fields{"reason": "cancelled"})
	m.expect("Esc", p, "idle interrupted")
	j.add("session.input", "session.error", "session.exit")
	m.expect("an error", p, "idle failed")
}

func TestTwoPoolsInOneFolderAreToldApartOnlyByTheirOpenFiles(t *testing.T) {
	m := newMachine(t)
	a, b := m.Start("pool", "app"), m.Start("pool", "app")
	first, second := m.trajectory("1", "app"), m.trajectory("2", "app")
	first.add("session.input")
	m.expect("either could be its own", a, "unknown")
	a.Hold(3, first.path)
	b.Hold(3, second.path)
	m.expect("the first", a, "working")
	m.expect("the second", b, "idle")
}

func TestAResumedPoolDoesNotInheritAnOpenTurn(t *testing.T) {
	m := newMachine(t)
	j := m.trajectory("1", "app")
	j.age = time.Hour
	j.add("session.input", "tool_call.approval.request")
	p := m.Start("pool", "app")
	p.Hold(3, j.path)
	m.expect("resumed", p, "idle")
}

func TestPoolsTrajectoryTellsWhatItsHooksMiss(t *testing.T) {
	m := newMachine(t)
	m.ahead = time.Minute
	p, j := m.Start("pool", "app"), m.trajectory("1", "app")
	fire := func(event string) { j.hook(p, "pool", event, fields{"tool_name": "shell"}) }
	prompt := func() { fire("UserPromptSubmit"); j.add("session.input") }
	prompt()
	j.add("tool_call.approval.request")
	fire("PreToolUse")
	m.expect("an approval", p, "needs_input permission")
	j.add("tool_call.approval")
	m.expect("granted", p, "working")
	j.add("assistant_message.end")
	m.expect("silence ends no turn", p, "working")
	j.add("tool_call.approval.request")
	fire("Stop")
	m.expect("the turn ends with its request unanswered", p, "idle completed")

	prompt()
	j.record("session.exit", fields{"reason": "cancelled"})
	m.expect("Esc", p, "idle interrupted")
	fire("UserPromptSubmit")
	m.expect("the hook is ahead of the log", p, "working")
	j.add("session.input", "session.error")
	fire("Stop")
	m.expect("a Stop after an error is no success", p, "idle failed")
}

func TestARecordThatMayHaveEndedPoolsTurnIsUnknownAndNamed(t *testing.T) {
	m := newMachine(t)
	p, j := m.Start("pool", "app"), m.trajectory("1", "app")
	j.add("session.input", "session.finish")
	m.requireNote(m.expect("a new type", p, "unknown"), `ndjson: a record of type "session.finish" was not understood`)
	j.add("thought.start")
	m.expect("the turn went on", p, "working")
	j.write(fields{"kind": canary})
	m.requireNote(m.expect("a new shape", p, "unknown"), "not a JSON object with a type")
	if report := m.Run("doctor").Stdout; !strings.Contains(report, "not a JSON object with a type") || strings.Contains(report, canary) {
		t.Error(report)
	}
	m.Append(j.path, fixture.JSON(t, fields{"type": "session.exit"}))
	m.expect("a known end, with no time", p, "idle completed")
}
