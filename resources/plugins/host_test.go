package plugins

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/evanw/esbuild/pkg/api"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

func TestMain(m *testing.M) { fixture.Main(m) }

const (
	launcher = ".local/share/reconciler/hook"
	// wire is where a copy of every report is kept.
	wire   = "reports.log"
	canary = "CANARY-prose"
)

type fields = fixture.Fields

// A version manager's shim would not work in an emptied environment, so each is asked where it is.
var (
	node   = sync.OnceValues(exec.Command("node", "-p", "process.execPath").Output)
	python = sync.OnceValues(exec.Command("python3", "-c", "import sys; print(sys.executable)").Output)
)

// machine is a home with one tool's plugin installed, and a repository in ~/project.
type machine struct {
	*fixture.Home
	t           *testing.T
	tool        string
	interpreter string
}

func newMachine(t *testing.T, tool string) *machine {
	t.Helper()
	fixture.Slow(t)
	find := node
	if tool == "hermes" {
		find = python
	}
	interpreter, err := find()
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("CI must run the %s plugin: %v", tool, err)
	} else if err != nil {
		t.Skipf("nothing here can run the %s plugin: %v", tool, err)
	}
	m := &machine{fixture.NewHome(t), t, tool, strings.TrimSpace(string(interpreter))}
	m.Repo("project", "acme/app")
	m.OK("install", tool)
	m.Write("launcher", m.Read(launcher))
	m.Write(launcher, "#!/bin/sh\ntee -a \"$HOME/"+wire+"\" | \"$HOME/launcher\" \"$@\"\n")

	files := catalogue.Lookup(tool).Plugin.Files
	root := m.Config().Roots(catalogue.Lookup(tool))[0]
	if tool == "hermes" {
		m.Env = append(m.Env, "PLUGIN="+root+"/"+files[len(files)-1].Path)
		m.Write("hosts/hermes", m.testdata("hermes_host.py"))
		return m
	}
	m.Env = append(m.Env, "PLUGIN="+m.Write("plugin.mjs", m.stripTypes(m.Read(root+"/"+files[0].Path))))
	fixture.Must(t, os.Symlink(m.Write("hosts/host.mjs", m.stripTypes(m.testdata("host.ts"))), m.Path("hosts/"+m.command())))
	return m
}

func (m *machine) command() string { return catalogue.Lookup(m.tool).Command }

func (m *machine) testdata(name string) string {
	data, err := os.ReadFile("testdata/" + name)
	fixture.Must(m.t, err)
	return string(data)
}

// stripTypes does what the agents do on loading, and what Node before 22.18 cannot.
func (m *machine) stripTypes(source string) string {
	result := api.Transform(source, api.TransformOptions{Loader: api.LoaderTS})
	if len(result.Errors) > 0 {
		m.t.Fatalf("%+v", result.Errors)
	}
	return string(result.Code)
}

// host is a real process, with the tool's name, that has loaded the plugin.
type host struct {
	*machine
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *bufio.Reader
	stderr strings.Builder
}

func (m *machine) start(args ...string) *host {
	m.t.Helper()
	h := &host{machine: m, cmd: m.Command(m.interpreter, append([]string{m.Path("hosts/" + m.command())}, args...)...)}
	h.cmd.Dir, h.cmd.Stderr = m.Path("project"), &h.stderr
	output, err := h.cmd.StdoutPipe()
	fixture.Must(m.t, err)
	h.output = bufio.NewReader(output)
	h.input, err = h.cmd.StdinPipe()
	fixture.Must(m.t, err)
	fixture.Must(m.t, h.cmd.Start())
	watchdog := time.AfterFunc(2*time.Minute, func() { _ = h.cmd.Process.Kill() })
	m.t.Cleanup(func() {
		watchdog.Stop()
		h.kill()
		if h.stderr.Len() > 0 {
			m.t.Errorf("the host printed:\n%s", &h.stderr)
		}
	})
	return h
}

// open starts a host and has it load the plugin, as at the tool's launch.
func (m *machine) open(args ...string) *host {
	m.t.Helper()
	h := m.start(args...)
	h.play(fields{"via": "factory", "dir": m.Path("project")})
	if m.tool == "pi" {
		h.event("session_start", fields{"reason": "startup"})
	}
	return h
}

// play fails if the plugin throws, prints or returns a verdict.
func (h *host) play(line any) {
	h.t.Helper()
	_, _ = fmt.Fprintln(h.input, fixture.JSON(h.t, line)) // a dead host shows in the answer
	if answer, err := h.output.ReadString('\n'); answer != "ok\n" {
		h.t.Fatalf("the host answered %v with %q (%v)", line, answer, err)
	}
}

func (h *host) event(name string, payload any) {
	h.t.Helper()
	h.play(fields{"via": "event", "type": name, "dir": h.Path("project"), "payload": payload, "ctx": fields{"sessionId": "s1"}})
}

func (h *host) kill() {
	_ = h.cmd.Process.Kill()
	_ = h.cmd.Wait()
}

// shows checks the rows of `who`, in its order. Each is its status and its count of subagents.
func (m *machine) shows(want ...string) {
	m.t.Helper()
	var got []string
	for _, a := range m.Who().Agents {
		got = append(got, words(a.Status)+strings.Repeat(" +", a.Subagents))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		m.t.Fatalf("who shows %q, want %q", got, want)
	}
}

func words(s agent.Status) string {
	return strings.TrimSpace(fmt.Sprint(s.State, " ", s.WaitingFor, s.LastTurn))
}

// sentNoProse checks every report, and so all that could have been stored.
func (m *machine) sentNoProse() {
	m.t.Helper()
	if sent := m.Read(wire); strings.Contains(sent, canary) {
		m.t.Errorf("the plugin sent prose: %s", sent)
	}
}
