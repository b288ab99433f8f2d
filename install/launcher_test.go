package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/install"
)

// fire runs a hook's command as an agent does, and requires a silent success.
func (m *machine) fire(payload string) {
	m.t.Helper()
	cmd := m.Command("/bin/sh", "-c", install.Command("claude", "Stop"))
	cmd.Stdin = strings.NewReader(payload)
	if result := fixture.Finish(m.t, cmd); result != (fixture.Result{}) {
		m.t.Fatalf("got %+v", result)
	}
}

// wantCalled fires a hook, and requires that it reaches that binary.
func (m *machine) wantCalled(binary string) {
	m.t.Helper()
	m.Write("called", "")
	m.fire("{}")
	if got, want := m.Read("called"), m.Path(binary)+" hook claude Stop "+m.Path(".local/state")+"\n{}"; got != want {
		m.t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheCommandIsTheSameInAnyHomeAndRunsThere(t *testing.T) {
	plain := newMachine(t)
	plain.mkdir(".claude")
	plain.do(install.Pass)
	for _, name := range []string{"a b", `it's "é"`, "$(touch x) `touch x` $PATH", `back\slash %s *`, "new\nline", "__BINARY__"} {
		plain.mkdir(name + "/.claude")
		m := machineIn(t, fixture.HomeAt(t, plain.Path(name)))
		m.do(install.Pass)
		m.wantNoWrite(install.Pass)
		m.Env = append(m.Env, "XDG_STATE_HOME=/the/agents/own")
		m.wantCalled(m.program.Path)
		switch {
		case m.Read(claudeSettings) != plain.Read(claudeSettings):
			t.Errorf("want the same settings as in a plain home; in %q:\n%s", name, m.Read(claudeSettings))
		case m.has("x"):
			t.Errorf("in %q: got a file x, want the home's name never to be run as a command", name)
		}
	}
}

func TestAHookSucceedsInSilenceWhateverIsWrong(t *testing.T) {
	m := newMachine(t)
	m.fire("{}") // synced dotfiles, on a machine without us
	m.mkdir(".claude")
	m.do(install.Pass)
	m.Write(m.program.Path, "#!/bin/sh\necho '{\"decision\": \"block\"}'; echo panic >&2; exit 2\n")
	m.fire("{}")

	m.must(os.Remove(m.program.Path))
	m.Env = append(m.Env, "PATH=.:checkout::/nowhere")
	m.Write("reconciler", recorder)
	m.Write("checkout/reconciler", recorder)
	cmd := m.Command(m.Path(launcherPath), "claude", "Stop")
	input, err := cmd.StdinPipe()
	m.must(err, cmd.Start())
	_, err = input.Write(make([]byte, 1<<20)) // more than a pipe holds, so it has to be read
	m.must(err, input.Close(), cmd.Wait())
	if m.has("called") {
		t.Error("a program in the current folder was run")
	}
	switch err := install.TryLauncher(t.Context(), m.Env); {
	case err == nil:
		t.Errorf("got %v, want an error", err)
	case !strings.Contains(err.Error(), "finds no reconciler at ~/opt/1.0.0/reconciler"):
		t.Errorf("got %v, want an error that says where it looked", err)
	}
}

func TestHooksOutliveAnUpgrade(t *testing.T) {
	m := newMachine(t)
	m.mkdir(".claude")
	m.do(install.Pass)
	settings := m.Stamps()[claudeSettings]
	m.must(os.RemoveAll(m.Path("opt/1.0.0")))
	m.program.Path = m.Write("bin/reconciler", recorder)
	m.wantCalled("bin/reconciler")

	m.do(install.Pass)
	m.Env = append(m.Env, "PATH=/usr/bin:/bin")
	m.wantCalled("bin/reconciler")
	if m.Stamps()[claudeSettings] != settings {
		t.Error("the settings were written again")
	}
}

func TestTwoCopiesNeverTakeTurns(t *testing.T) {
	m := newMachine(t)
	m.mkdir(".claude")
	old := m.program
	twin := install.Program{Path: m.Write("twin/reconciler", recorder), Release: old.Release}
	newer := install.Program{Path: m.Write("opt/1.1.0/reconciler", recorder), Release: "1.1.0"}
	for _, step := range []struct {
		program install.Program
		verb    install.Verb
		want    install.Program
	}{
		{old, install.Pass, old}, {twin, install.Pass, old}, {twin, install.Install, twin},
		{newer, install.Pass, newer}, {old, install.Pass, newer}, {old, install.Install, old},
	} {
		m.program = step.program
		if plan := m.do(step.verb); plan.Superseded != (step.want.Release != step.program.Release) {
			t.Errorf("%+v: superseded is %t", step, plan.Superseded)
		}
		m.wantCalled(step.want.Path)
	}
}

// placeBinary puts a copy of the real program in the home.
func (m *machine) placeBinary(name string) string {
	m.t.Helper()
	path := m.Write(name, m.Read(fixture.Binary(m.t)))
	m.must(os.Chmod(path, 0o755))
	return path
}

func (m *machine) run(program string, args ...string) {
	m.t.Helper()
	if result := fixture.Finish(m.t, m.Command(program, args...)); result.Code != 0 {
		m.t.Fatalf("%s %v: %+v", program, args, result)
	}
}

func TestAPackageManagersLinkIsPreferredToTheVersionedFile(t *testing.T) {
	m := newMachine(t)
	versioned := m.placeBinary("Cellar/1.0/reconciler")
	m.link("bin/reconciler", versioned)
	m.run(versioned, "install", "claude")
	fixture.WantIn(t, m.Read(launcherPath), "binary="+fixture.Quote(m.Path("bin/reconciler")))
}

func TestTheBinaryOfGoRunIsCopied(t *testing.T) {
	fixture.Slow(t)
	m := newMachine(t)
	m.mkdir(".claude")
	before := m.Tree()
	for _, name := range []string{"tmp/go-build123/b001/exe/reconciler", "tmp/cache/ab/" + strings.Repeat("ab", 32) + "-d/reconciler"} {
		m.run(m.placeBinary(name), "install")
		m.must(os.RemoveAll(m.Path("tmp")), install.TryLauncher(t.Context(), m.Env))
		m.run(filepath.Join(m.Env.ShareDir(), "reconciler"), "uninstall")
		m.wantTree(before)
	}
}

func TestAnInstalledHookReachesWho(t *testing.T) {
	m := newMachine(t)
	m.OK("install", "qwen")
	qwen := m.Start("qwen", ".")
	qwen.Do(`echo '{"session_id": "s", "cwd": "'"$HOME"'"}' | sh -c ` + fixture.Quote(install.Command("qwen", "UserPromptSubmit")))
	switch got := m.Only(); {
	case got.State != "working":
		t.Errorf("got %+v, want the state working", got)
	case got.PID != qwen.PID:
		t.Errorf("got %+v, want the pid %d", got, qwen.PID)
	}
}

func TestAgentsThatAreRunningMayNeedARestart(t *testing.T) {
	m := newMachine(t)
	m.Start("gemini", ".")
	fixture.WantIn(t, m.OK("install", "gemini"), "may need a restart", m.Only().ID.Short())
}
