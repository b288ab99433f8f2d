package plugins

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

type line struct {
	fixture.Moment
	Action  string `json:"action"`
	Text    string `json:"text"`
	PID     int    `json:"pid"`
	Via     string `json:"via"`
	Type    string `json:"type"`
	Dir     string `json:"dir"`
	Payload any    `json:"payload"`
	Context any    `json:"ctx,omitempty"`
}

// exception is a truth line, counted from 1, at which we show something else.
type exception struct {
	truth         int
	shown, reason string
}

var (
	switched  = exception{4, "idle completed", "switching to a finished session fires no event, so the last turn to end still shows"}
	unstarted = exception{1, "gone", "a server that has no session is no agent"}
)

var exceptions = map[string][]exception{
	"opencode/new-and-switch-session": {switched},
	"kilo/new-and-switch-session":     {switched},
	"opencode/serve-attach":           {unstarted},
	"kilo/serve-attach":               {unstarted},
	"pi/interrupt-retry":              {{2, "idle failed", "Esc during a retry wait gives the same events as a failure"}},
	"pi/project-trust":                {{1, "unknown", "the trust prompt comes before session_start"}},
	"pi/user-shell":                   {{1, "idle", "no event tells when a !command ends, so its start is ignored"}},
	"pi/v0.73-permission-approve": {
		{1, "working", "this version tells of no dialog"},
		{3, "working", "the plugin learns of the end by asking isIdle, which was not recorded; TestAnOlderPiSettlesWithoutTheEvent covers it"},
	},
}

func TestRecordings(t *testing.T) {
	for _, tool := range []string{"opencode", "kilo", "pi"} {
		for name, lines := range fixture.Recordings[line](t, "testdata/recordings/"+tool) {
			t.Run(tool+"/"+name, func(t *testing.T) {
				t.Parallel()
				r := &replay{machine: newMachine(t, tool), hosts: map[int]*host{}, exceptions: exceptions[tool+"/"+name]}
				r.Worktree("project", "project-wt", "wt")
				for _, l := range lines {
					r.step(l)
				}
				r.sentNoProse()
			})
		}
	}
}

type replay struct {
	*machine
	exceptions []exception
	truths     int

	args   []string // of the agent or server that was launched, nil if the recording starts later
	hosts  map[int]*host
	first  *host
	viewer *fixture.StandIn // a terminal that is attached to a server
	id     agent.ID
}

func (r *replay) serves() bool { return slices.Contains(r.args, "serve") }

func (r *replay) step(l line) {
	words := strings.Fields(l.Text)
	switch {
	case l.Kind == "truth":
		r.judge(l.Truth())
	case l.Kind == "event" && slices.Contains([]string{"module", "factory", "event", "hook"}, l.Via):
		r.deliver(l)
	case l.Text == "kilo daemon start":
		r.Env, r.args = append(r.Env, "KILOCODE_FEATURE=daemon"), []string{"serve"}
	case l.Action == "launch" && r.args == nil:
		r.args = words[1:]
	case l.Action == "launch" && (len(words) == 1 || words[1] == "attach"):
		r.viewer = r.Start(words[0], "project", words[1:]...)
	case r.viewer != nil && (l.Action == "close-terminal" || l.Text == "/exit"):
		r.viewer.Kill()
	}
}

func (r *replay) deliver(l line) {
	l.Dir = strings.Replace(l.Dir, "/home/user", r.Dir, 1)
	h := r.hosts[l.PID]
	if h == nil {
		h = r.start(r.args...)
		r.hosts[l.PID], r.first = h, cmp.Or(r.first, h)
		if l.Via != "module" { // the recording begins in a session that is already open
			h.play(fields{"via": "factory", "dir": l.Dir})
			h.play(fields{"via": "event", "type": "session_start", "dir": l.Dir, "ctx": l.Context})
		}
	}
	l.Payload = withCanaries("", l.Payload)
	h.play(l)
	if h != r.first && l.Type == "session_shutdown" {
		h.kill()
	}
}

// withCanaries marks every string of a payload but the ids and the words of the protocol.
func withCanaries(key string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key := range value {
			value[key] = withCanaries(key, value[key])
		}
	case []any:
		for i := range value {
			value[i] = withCanaries(key, value[i])
		}
	case string:
		if !slices.Contains(strings.Fields("id sessionID parentID requestID type name role reply kind stopReason"), key) {
			return value + canary
		}
	}
	return value
}

func (r *replay) judge(truth agent.Status) {
	r.t.Helper()
	r.truths++
	if truth.State == agent.Gone && !slices.Contains(r.Env, "KILOCODE_FEATURE=daemon") {
		r.first.kill()
	}
	shown := r.shown()
	want := words(truth)
	if want == "idle" && shown.LastTurn == agent.Interrupted {
		want = "idle interrupted" // the labels tell only completed and failed turns from the rest
	} else if truth.State == agent.NeedsInput {
		shown.WaitingFor = ""
	}
	if i := slices.IndexFunc(r.exceptions, func(e exception) bool { return e.truth == r.truths }); i >= 0 {
		want = r.exceptions[i].shown
		r.t.Logf("truth line %d: %s", r.truths, r.exceptions[i].reason)
	}
	if words(shown) != want {
		r.t.Errorf("at truth line %d we show %q, want %q", r.truths, words(shown), want)
	}
}

// shown is the status of the terminal's one row, or of the server's session that changed last.
func (r *replay) shown() agent.Status {
	r.t.Helper()
	rows := r.Who().Agents
	if len(rows) == 0 {
		return agent.Status{State: agent.Gone}
	}
	if r.serves() {
		return slices.MaxFunc(rows, func(a, b agent.Agent) int { return a.Since.Compare(b.Since) }).Status
	}
	if len(rows) > len(r.hosts) {
		r.t.Fatalf("%d processes have %d rows", len(r.hosts), len(rows))
	}
	row := rows[slices.IndexFunc(rows, func(a agent.Agent) bool { return a.PID == r.first.cmd.Process.Pid })]
	if r.id = cmp.Or(r.id, row.ID); row.ID != r.id {
		r.t.Errorf("the id changed from %s to %s", r.id, row.ID)
	}
	return row.Status
}
