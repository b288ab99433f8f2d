package codex_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

type recorded struct {
	fixture.Moment
	Action, Pane, Command, Meaning, Target string

	Event   string
	Payload fields

	Path     string
	Exists   *bool
	FlockPID int `json:"flock_pid"`
	Line     fields
	Message  struct {
		Params struct {
			ThreadID string
			Status   any
		}
	}
}

// exceptions holds the truth lines that we show otherwise, by recording and time.
func exceptions() map[string]struct{ shown, reason string } {
	return map[string]struct{ shown, reason string }{
		"hook-trust 2688":      {"unknown", "the dialog comes before any thread, and leaves no trace"},
		"sigkill-daemon 13455": {"unknown", "the terminal has lost its daemon, and no thread is loaded"},
		"subagent 9028":        {"working", "the screen shows the parent alone, and its subagent is still at work"},
	}
}

func TestRecordings(t *testing.T) {
	for name, lines := range fixture.Recordings[recorded](t, "testdata") {
		for _, setUp := range []string{"socket", "socket and hooks", "hooks", "files"} {
			t.Run(name+"/"+setUp, func(t *testing.T) {
				t.Parallel()
				r := &replay{machine: newMachine(t), name: name, hooks: strings.Contains(setUp, "hooks"), panes: map[string]*process{}}
				r.observer.Socket = strings.Contains(setUp, "socket")
				r.ahead = time.Second // truth lines were sampled a second or so late
				for _, line := range lines {
					r.play(line)
				}
				if r.checked == 0 {
					t.Error("no truth line was checked")
				}
			})
		}
	}
}

type replay struct {
	*machine
	name    string
	hooks   bool
	panes   map[string]*process
	daemon  *daemon
	holder  *process // of the threads that open from now on
	stop    func()   // ends the approved command
	checked int
}

func (r *replay) play(line recorded) {
	path := strings.Replace(line.Path, "/home/user", r.Dir, 1)
	switch {
	case line.Action == "launch":
		r.launch(line)
	case line.Meaning == "approve":
		r.stop = r.holder.RunCommand()
	case line.Target == "daemon":
		r.daemon.Kill()
	case line.Kind == "hook" && r.hooks && (line.Event == "PermissionRequest" || line.Event == "SessionEnd"):
		r.holder.Hook("codex", line.Event, r.localise(line.Payload))
	case line.Exists != nil && !*line.Exists:
		fixture.Must(r.t, os.Remove(path))
		delete(r.holder.fds, path)
	case line.FlockPID != 0:
		r.holder.lock(path)
		r.reopenRollout(path)
	case line.Line != nil:
		r.write(path, line.Line)
	case line.Message.Params.Status != nil:
		r.daemon.set(line.Message.Params.ThreadID, line.Message.Params.Status)
	case line.Kind == "truth":
		r.check(line)
	}
}

func (r *replay) launch(line recorded) {
	args := strings.Fields(line.Command)[1:]
	r.panes[line.Pane] = r.start("proj", args...)
	if slices.Contains(args, "exec") || slices.Contains(args, "--no-daemon") {
		r.holder = r.panes[line.Pane]
		return
	}
	if r.daemon == nil {
		r.daemon = r.startDaemon()
	}
	r.holder = r.daemon.process
}

// reopenRollout does what Codex does when it resumes a thread.
func (r *replay) reopenRollout(lock string) {
	id := strings.TrimSuffix(lock[strings.LastIndex(lock, "/")+1:], ".lock")
	for _, p := range r.panes {
		for path := range p.fds {
			if strings.HasSuffix(path, id+".jsonl") {
				r.holder.hold(path)
			}
		}
	}
}

func (r *replay) write(path string, line fields) {
	r.holder.hold(path)
	line = fixture.Decode[fields](r.t, r.localise(line))
	line["timestamp"] = agent.Stamp(time.Now())
	if payload, _ := line["payload"].(fields); r.stop != nil && payload["type"] == "function_call_output" {
		r.stop()
	}
	r.Append(path, fixture.JSON(r.t, line))
}

// localise moves a recorded object into this home, and marks its prose.
func (r *replay) localise(object fields) string {
	pairs := []string{"/home/user", r.Dir}
	for _, key := range []string{"text", "arguments", "output", "message", "last_agent_message", "command", "description"} {
		pairs = append(pairs, `"`+key+`":"`, `"`+key+`":"`+canary)
	}
	return strings.NewReplacer(pairs...).Replace(fixture.JSON(r.t, object))
}

func (r *replay) check(line recorded) {
	r.checked++
	truth, terminal := line.Truth(), r.panes[line.Pane]
	if truth.State == agent.Gone {
		terminal.Kill()
	}
	got, rows, background := agent.Status{State: agent.Gone}, 0, 0
	for _, a := range r.pass().Agents {
		if a.PID == terminal.PID {
			got, rows = a.Status, rows+1
		}
		if r.daemon != nil && a.PID == r.daemon.PID {
			background++
		}
		if a.Worktree.Repo != "acme/proj" {
			r.t.Errorf("at %d ms: a row is in %q", line.Millis, a.Dir)
		}
	}
	// The labels do not say what is waited for, or how the turn before an "idle" ended.
	want := fixture.Words(truth)
	switch exception, ok := exceptions()[fmt.Sprint(r.name, " ", line.Millis)]; {
	case ok:
		want = exception.shown
	case truth.State == agent.NeedsInput && r.name == "ask-user":
		want += " question"
	case truth.State == agent.NeedsInput:
		want += " permission"
	case want == "idle" && r.checked > 1 && slices.Contains([]string{"approval-esc", "ask-user", "deny", "esc-streaming"}, r.name):
		want += " interrupted"
	case want == "idle" && r.checked > 1 && (r.name == "resume" || r.name == "new"):
		want += " completed" // the resumed thread's or, until the first prompt after /new, the old one's
	}
	if fixture.Words(got) != want || rows > 1 {
		r.t.Errorf("at %d ms: %d rows, %q; want %q", line.Millis, rows, fixture.Words(got), want)
	}
	// Only a turn that outlives its terminal is listed without one.
	if outlives := truth.State == agent.Gone && (r.name == "background" || r.name == "sigkill"); outlives != (background == 1) || background > 1 {
		r.t.Errorf("at %d ms: %d rows have no terminal", line.Millis, background)
	}
}
