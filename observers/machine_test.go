package observers_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/observers"
	"reconciler/observers/hooks"
	"reconciler/observers/processes"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/worktree"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// canary is in every field of prose.
const canary = "CANARY"

const trajectories = ".local/state/poolside/trajectories"

type fields = fixture.Fields

// machine is a home with a repository, and a pass that keeps its memory as a loop's does.
type machine struct {
	*fixture.Home
	t    *testing.T
	pass *reconcile.Pass
	// ahead moves the pass's clock.
	ahead time.Duration
}

func newMachine(t *testing.T) *machine {
	m := &machine{Home: fixture.NewHome(t), t: t}
	m.Repo("app", "acme/app")
	observer := observers.Logs(m.Config())
	m.pass = &reconcile.Pass{
		Observers: []reconcile.Observer{observer, hooks.Observer{Store: observer.Hooks}, processes.Observer{}},
		Worktrees: worktree.NewResolver(m.Env), Deadline: time.Minute,
	}
	return m
}

// expect requires that a process has one row, in that state, and that no prose came through.
// It returns what doctor would add about that row.
func (m *machine) expect(when string, p *fixture.StandIn, want string) (notes string) {
	m.t.Helper()
	snapshot := m.pass.Run(m.t.Context(), time.Now().Add(m.ahead))
	all := fixture.JSON(m.t, snapshot.Verdicts)
	if len(snapshot.Errors) > 0 || strings.Contains(all, canary) {
		m.t.Fatalf("%s: errors %v in %s", when, snapshot.Errors, all)
	}
	var got []string
	for _, a := range snapshot.Agents {
		if a.PID == p.PID {
			got = append(got, strings.Join(strings.Fields(fmt.Sprint(a.State, " ", a.WaitingFor, " ", a.LastTurn)), " "))
			for _, v := range snapshot.Verdicts {
				if v.Agent == a.ID {
					notes += v.Note
				}
			}
		}
	}
	if len(got) != 1 || got[0] != want {
		m.t.Fatalf("%s: got %q, want %q\n%s", when, got, want, all)
	}
	return notes
}

// log is a session's file. Each line gets a time that is later than all that came before it.
type log struct {
	m    *machine
	path string
	// age backdates the lines.
	age time.Duration
}

func (l *log) write(line fields) {
	l.m.t.Helper()
	began := time.Now()
	fixture.Eventually(l.m.t, "the clock has moved on", func() bool { return time.Since(began) > time.Millisecond })
	line["timestamp"] = agent.Stamp(time.Now().Add(-l.age))
	l.m.Append(l.path, fixture.JSON(l.m.t, line))
}

func (l *log) hook(p *fixture.StandIn, tool, event string, extra fields) {
	l.m.t.Helper()
	payload := fields{"session_id": "s1", "cwd": p.Dir, "prompt": canary, "message": canary, "tool_input": fields{"command": canary}}
	if key := map[string]string{"gemini": "transcript_path", "pool": "trajectory_path"}[tool]; key != "" {
		payload[key] = l.m.Path(l.path)
	}
	maps.Copy(payload, extra)
	p.Hook(tool, event, fixture.JSON(l.m.t, payload))
}

func (m *machine) requireNote(notes, want string) {
	m.t.Helper()
	if !strings.Contains(notes, want) {
		m.t.Errorf("notes %q; want %q", notes, want)
	}
}
