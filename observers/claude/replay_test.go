package claude_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/observers/hooks"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

type line struct {
	fixture.Moment
	Signal    string
	ClaudePID int `json:"claude_pid"`
	Payload   fixture.Fields
	Path      string
	Content   fixture.Fields
	Deleted   bool
}

// exceptions are the truth lines that the pass does not match: what it shows instead, and why.
var exceptions = map[string]struct{ shows, because string }{
	"bare@4170":                       {"idle", "--bare runs no hooks, so how the turn ended is not known"},
	"bare@6557":                       {"idle", "--bare runs no hooks, so how the turn ended is not known"},
	"hooks-disabled@3234":             {"idle", "hooks are off, so how the turn ended is not known"},
	"background-job@11250":            {"done", "a stopped job stays listed from its file, here until `claude rm`"},
	"background-job-killed@4884":      {"working", "the job outlives its process: its file says crashed 61 ms later"},
	"background-job-permission@14102": {"needs_input", "the file leads the screen, which shows the prompt 0.5 s later"},
}

func TestRecordings(t *testing.T) {
	fixture.Slow(t)
	recordings := fixture.Recordings[line](t, "testdata/recordings")
	unused := maps.Clone(exceptions)
	for name, lines := range recordings {
		t.Run(name, func(t *testing.T) {
			shown := replayAll(t, lines)
			for i, l := range lines {
				if l.Kind != "truth" || matchesSoon(lines[i:], shown[i:]) {
					continue
				}
				key := fmt.Sprintf("%s@%d", name, l.Millis)
				if exceptions[key].shows != describe(shown[i]) {
					t.Errorf("%s: shows %q, truth is %q", key, describe(shown[i]), describe(l.Truth()))
				}
				delete(unused, key)
			}
		})
	}
	if len(unused) > 0 && !t.Failed() && !strings.Contains(strings.Join(os.Args, " "), "TestRecordings/") {
		t.Errorf("exceptions that no longer apply: %v", slices.Sorted(maps.Keys(unused)))
	}
}

// replayAll returns what a pass shows after each line.
func replayAll(t *testing.T, lines []line) []agent.Status {
	replay, shown := newReplay(t, lines), make([]agent.Status, len(lines))
	for i, l := range lines {
		replay.play(l)
		// A turn that is only starting or finishing must never flash as interrupted.
		if shown[i] = replay.shown(l.At(replay.start)); shown[i].LastTurn == agent.Interrupted && !replay.interrupted {
			t.Errorf("at %d ms: interrupted, but nobody has interrupted this turn", l.Millis)
		}
	}
	return shown
}

// matchesSoon allows for a screen that changes just before Claude writes its file: the truth must
// be shown before a state would count as settled.
func matchesSoon(lines []line, shown []agent.Status) bool {
	for i, l := range lines {
		if l.Millis-lines[0].Millis <= reconcile.Settle.Milliseconds() && shown[i] == lines[0].Truth() {
			return true
		}
	}
	return false
}

func describe(s agent.Status) string {
	return strings.TrimSpace(string(s.State) + " " + string(s.LastTurn))
}

// replay acts a recording out, with a real process for each recorded one, on a clock of its own.
type replay struct {
	*world
	start       time.Time
	shift       time.Duration // from the recorded times to ours
	standIns    map[int]*fixture.StandIn
	files       map[string]string
	first       int // the recorded pid of the session on the screen
	interrupted bool
}

func newReplay(t *testing.T, lines []line) *replay {
	r := &replay{world: newWorld(t), start: time.Now().Add(time.Hour), standIns: map[int]*fixture.StandIn{}, files: map[string]string{}}
	// A file is seen shortly after it is stamped, so the latest estimate of time zero is the best.
	var zero float64
	for _, l := range lines {
		for _, field := range []string{"startedAt", "statusUpdatedAt", "promptedAt"} {
			if stamp, ok := l.Content[field].(float64); ok {
				zero = max(zero, stamp-float64(l.Millis))
			}
		}
	}
	r.shift = r.start.Sub(time.UnixMilli(int64(zero)))
	return r
}

func (r *replay) standIn(pid int) *fixture.StandIn {
	if r.standIns[pid] == nil {
		r.standIns[pid] = r.Start("claude", "repo")
	}
	if r.first == 0 {
		r.first = pid
	}
	return r.standIns[pid]
}

func (r *replay) play(l line) {
	switch {
	case l.Kind == "hook":
		r.hook(l)
	case l.Kind == "file" && l.Deleted:
		fixture.Must(r.T, os.Remove(r.files[l.Path]))
		if pid, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(l.Path), ".json")); err == nil {
			r.standIn(pid).Kill()
		}
	case l.Kind == "file":
		r.write(l)
	case l.Signal == "SIGKILL":
		r.standIn(r.first).Kill()
	case l.Signal == "SIGSTOP", l.Signal == "SIGCONT":
		stop, s := l.Signal == "SIGSTOP", r.standIn(r.first)
		s.Signal(map[bool]syscall.Signal{true: syscall.SIGSTOP, false: syscall.SIGCONT}[stop])
		fixture.Eventually(r.T, "the signal has arrived", func() bool {
			info, _ := process.NewTable().Get(s.PID)
			return info.Stopped == stop
		})
	}
}

// hook passes on every recorded event, though fewer are installed: the rest must change nothing.
func (r *replay) hook(l line) {
	event := l.Payload["hook_event_name"].(string)
	r.interrupted = event == "Interrupt" || r.interrupted && event != "Stop"
	pid := strconv.Itoa(r.standIn(l.ClaudePID).PID)
	fixture.Must(r.T, hooks.Receive(r.store, hooks.Call{
		Tool: "claude", Event: event, Input: strings.NewReader(r.localise(l.Payload)), Now: l.At(r.start),
		Getenv: func(name string) string { return map[string]string{"CLAUDE_PID": pid}[name] },
	}))
}

func (r *replay) write(l line) {
	content, path := maps.Clone(l.Content), strings.Replace(l.Path, "/home/user", r.Dir, 1)
	if pid, ok := content["pid"].(float64); ok {
		s := r.standIn(int(pid))
		maps.Copy(content, s.ClaudeIdentity())
		path = filepath.Join(filepath.Dir(path), strconv.Itoa(s.PID)+".json")
	}
	for field, value := range content {
		if !strings.HasSuffix(field, "At") && !strings.HasSuffix(field, "Since") {
			continue
		}
		if millis, ok := value.(float64); ok {
			content[field] = int64(millis) + r.shift.Milliseconds()
		} else if stamp, err := time.Parse(time.RFC3339, fmt.Sprint(value)); err == nil {
			content[field] = stamp.Add(r.shift)
		}
	}
	r.files[l.Path] = r.Write(path, r.localise(content))
}

func (r *replay) localise(fields fixture.Fields) string {
	data, err := json.Marshal(fields)
	fixture.Must(r.T, err)
	return strings.ReplaceAll(string(data), "/home/user", r.Dir)
}

// shown returns the state of the session on the screen: the oldest, where one runs inside another.
func (r *replay) shown(now time.Time) agent.Status {
	agents := r.pass(now).Agents
	if len(agents) == 0 {
		return agent.Status{State: agent.Gone}
	}
	oldest := slices.MinFunc(agents, func(a, b agent.Agent) int { return a.StartedAt.Compare(b.StartedAt) })
	return agent.Status{State: oldest.State, LastTurn: oldest.LastTurn}
}
