package codex_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"reconciler/hack/fixture"
	"reconciler/observers/codex"
	"reconciler/observers/hooks"
	"reconciler/observers/processes"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/worktree"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// canary is in every field of prose.
const canary = "CANARY"

type fields = fixture.Fields

// machine is a home with a repository, in which stand-ins play Codex's processes.
type machine struct {
	*fixture.Home
	t        *testing.T
	root     string
	observer *codex.Observer
	// ahead moves the pass's clock.
	ahead   time.Duration
	threads int
}

func newMachine(t *testing.T) *machine {
	m := &machine{Home: fixture.NewHome(t), t: t}
	m.Repo("proj", "acme/proj")
	m.root = m.Path(".codex")
	m.Write(".codex/thread-writer-locks/.coordination.lock", "")
	m.observer = &codex.Observer{Roots: func() ([]string, []error) { return []string{m.root}, nil }, Socket: true, Version: "1.2.3", Deadline: time.Minute}
	return m
}

// pass runs the real pass, and requires that no prose came through.
func (m *machine) pass() reconcile.Snapshot {
	m.t.Helper()
	pass := reconcile.Pass{
		Observers: []reconcile.Observer{m.observer, hooks.Observer{Store: records.Open(m.Env.StateDir(), agent.Hooks)}, processes.Observer{}},
		Worktrees: worktree.NewResolver(m.Env), Deadline: time.Minute,
	}
	snapshot := m.Own(pass.Run(m.t.Context(), time.Now().Add(m.ahead)))
	if all := fixture.JSON(m.t, snapshot.Verdicts); len(snapshot.Errors) > 0 || strings.Contains(all, canary) {
		m.t.Fatalf("errors %v in %s", snapshot.Errors, all)
	}
	return snapshot
}

// expect requires exactly these rows, each as a thread's row method gives it.
func (m *machine) expect(when string, want ...string) []agent.Agent {
	m.t.Helper()
	agents := m.pass().Agents
	var got []string
	for _, a := range agents {
		got = append(got, fmt.Sprint(a.ID.Short(), " in ", a.PID, ": ", fixture.Words(a.Status)))
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		m.t.Fatalf("%s:\n got %q\nwant %q", when, got, want)
	}
	return agents
}

func (m *machine) notes() string {
	var notes []string
	for _, v := range m.pass().Verdicts {
		notes = append(notes, v.Note)
	}
	return strings.Join(notes, "")
}

// process is a stand-in for one of Codex's.
type process struct {
	*fixture.StandIn
	m   *machine
	fds map[string]int
}

func (m *machine) start(dir string, args ...string) *process {
	m.t.Helper()
	// Start times are coarse, and what came before must be clearly earlier.
	began := time.Now()
	fixture.Eventually(m.t, "the clock has moved on", func() bool { return time.Since(began) > 80*time.Millisecond })
	p := &process{m.Start("codex", dir, args...), m, map[string]int{}}
	p.Hold(3, filepath.Join(m.root, "tmp", fmt.Sprint(p.PID), ".lock"))
	return p
}

func (p *process) hold(path string) {
	if p.fds[path] == 0 {
		p.fds[path] = 4 + len(p.fds)
		p.Hold(p.fds[path], path)
	}
}

func (p *process) lock(path string) {
	p.hold(path)
	p.Do(fmt.Sprint("flock -n ", p.fds[path]))
	fixture.Must(p.m.t, os.Chtimes(path, time.Now(), time.Now()))
}

// daemon is the shared process, with a socket that answers as Codex's does.
type daemon struct {
	*process
	server *http.Server

	mu       sync.Mutex
	statuses map[string]any
	hangs    bool
	heard    []string
	sessions sync.WaitGroup
}

func (m *machine) startDaemon() *daemon {
	m.t.Helper()
	d := &daemon{process: m.start(".", "app-server", "--listen", "unix://", "--managed-daemon"), statuses: map[string]any{}}
	short, err := os.MkdirTemp("", "s") // a test's own folder is too long for a socket
	fixture.Must(m.t, err)
	listener, err := net.Listen("unix", short+"/s")
	fixture.Must(m.t, err)
	link := filepath.Join(m.root, "app-server-control", "app-server-control.sock")
	fixture.Must(m.t, os.MkdirAll(filepath.Dir(link), 0o700))
	fixture.Must(m.t, os.Symlink(short+"/s", link))
	d.server = &http.Server{Handler: d}
	go func() { _ = d.server.Serve(listener) }()
	m.t.Cleanup(func() { _, _ = d.server.Close(), os.RemoveAll(short) })
	return d
}

func (d *daemon) set(id string, status any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.statuses[id] = status
}

// conversation returns all that clients have said, once they have left.
func (d *daemon) conversation() string {
	d.sessions.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.Join(d.heard, "\n")
}

func (d *daemon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.mu.Lock()
	d.sessions.Add(1)
	d.mu.Unlock()
	defer d.sessions.Done()
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	for {
		_, data, err := socket.Read(context.Background())
		if err != nil {
			data = []byte(websocket.CloseStatus(err).String())
		}
		for _, message := range d.answer(data) {
			_ = wsjson.Write(context.Background(), socket, message)
		}
		if err != nil {
			return
		}
	}
}

func (d *daemon) answer(data []byte) []fields {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.heard = append(d.heard, string(data))
	var request struct {
		ID     int
		Method string
		Params struct{ ThreadID string }
	}
	if json.Unmarshal(data, &request) != nil || request.ID == 0 || d.hangs {
		return nil
	}
	status := d.statuses[request.Params.ThreadID]
	if request.Method == "thread/read" && status == nil {
		return []fields{{"id": request.ID, "error": fields{"code": -32600, "message": canary}}}
	}
	return []fields{
		{"method": "thread/name/updated", "params": fields{"name": canary}},
		{"id": request.ID, "method": "item/commandExecution/requestApproval", "params": fields{"command": canary}},
		{"id": request.ID, "result": fields{"thread": fields{"name": canary, "preview": canary, "status": status}}},
	}
}

func active(flags ...string) fields { return fields{"type": "active", "activeFlags": flags} }

// thread is a conversation that a test writes by hand.
type thread struct {
	id     string
	holder *process
	path   string
	meta   fields
}

func (p *process) open(dir string) *thread {
	m := p.m
	m.threads++
	id := fmt.Sprintf("00000000-0000-7000-8000-%012d", m.threads)
	p.lock(filepath.Join(m.root, "thread-writer-locks", id+".lock"))
	return &thread{
		id: id, holder: p, path: filepath.Join(m.root, "sessions/2026/01/02/rollout-2026-01-02T03-04-05-"+id+".jsonl"),
		meta: fields{"id": id, "cwd": m.Path(dir), "source": "cli", "base_instructions": fields{"text": canary}},
	}
}

func (t *thread) write(kind string, payload fields) *thread {
	m := t.holder.m
	t.holder.hold(t.path)
	if meta := t.meta; meta != nil {
		t.meta = nil
		t.write("session_meta", meta)
	}
	m.Append(t.path, fixture.JSON(m.t, fields{"timestamp": agent.Stamp(time.Now()), "type": kind, "payload": payload}))
	return t
}

func (t *thread) event(kind string) *thread {
	return t.write("event_msg", fields{"type": kind, "last_agent_message": canary})
}

func (t *thread) prompt() *thread {
	return t.event("task_started").write("response_item", fields{"type": "message", "role": "user", "content": canary})
}

func (t *thread) turn() *thread { return t.prompt().event("task_complete") }

func (t *thread) call(id, name, arguments string) *thread {
	return t.write("response_item", fields{"type": "function_call", "call_id": id, "name": name, "arguments": arguments})
}

func (t *thread) result(id, output string) *thread {
	return t.write("response_item", fields{"type": "function_call_output", "call_id": id, "output": output})
}

func (t *thread) askApproval() {
	t.holder.Hook("codex", "PermissionRequest", fixture.JSON(t.holder.m.t, fields{"session_id": t.id, "tool_input": canary}))
}

func (t *thread) row(in *process, status string) string {
	return fmt.Sprint(agent.NewID("codex", t.id).Short(), " in ", in.PID, ": ", status)
}

// bare is the row of a process that shows no thread.
func (p *process) bare() string {
	return fmt.Sprint(agent.NewID("codex", p.Identity().NativeID()).Short(), " in ", p.PID, ": unknown")
}
