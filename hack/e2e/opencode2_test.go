//go:build e2e

package e2e

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"reconciler/hack/model"
)

// OpenCode 2 reads version 1's settings, in the same folder.
var opencode2 = func() agent {
	a := openCodeFork("opencode")
	a.command = "opencode2"
	a.ready = "scripted local" // It shows its prompt earlier, but ignores Enter until it knows the model.
	return a
}()

// finishOpenCode2Turn is the part of the story in which a turn goes on after its terminal was killed.
func (s *story) finishOpenCode2Turn() {
	s.expect(s.shown("api error"), "opencode working")
	s.step("kill -9 of the terminal: its turn goes on")
	s.model.Hurry()
}

// recordEvents runs `reconciler events`, and returns a function that gives its lines so far.
func (m *machine) recordEvents() func() []string {
	m.Helper()
	log, err := os.Create(filepath.Join(m.TempDir(), "events"))
	if err != nil {
		m.Fatal(err)
	}
	defer log.Close()
	events := exec.CommandContext(m.Context(), "reconciler", "events")
	events.Stdout = log
	if err := events.Start(); err != nil {
		m.Fatal(err)
	}
	return func() []string { return strings.Split(m.run("cat", log.Name()), "\n") }
}

// expectNoneGone fails if the events say that an agent ended.
func (m *machine) expectNoneGone(events []string) {
	m.Helper()
	if !slices.ContainsFunc(events, func(line string) bool { return strings.Contains(line, `"to":"working"`) }) {
		m.Errorf("the events show no turn:\n%s", strings.Join(events, "\n"))
	}
	if slices.ContainsFunc(events, func(line string) bool { return strings.Contains(line, `"to":"gone"`) }) {
		m.Errorf("the events say that an agent is gone:\n%s", strings.Join(events, "\n"))
	}
}

// expectIn fails unless the row is in that terminal.
func (m *machine) expectIn(r row, term *terminal) {
	m.Helper()
	if tty := term.format("#{pane_tty}"); "/dev/"+r.Terminal.TTY != tty {
		m.Errorf("%s is in the terminal %+v, want %s", r, r.Terminal, tty)
	}
}

func TestOpenCode2Terminal(t *testing.T) {
	for name, a := range map[string]agent{"service": opencode2, "standalone": opencode2.with("--standalone")} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				dir := m.repo("app")
				m.install(a, dir)
				term, at := m.start(a, dir), m.follow(a)
				term.prompt("RUN touch denied")
				term.await(a.permission)
				if r := at("permission", "needs_input permission"); r.Terminal.Tmux != term.pane {
					m.Errorf("the terminal is %+v, want pane %s", r.Terminal, term.pane)
				}
				term.press("Escape")
				at("denied", "idle interrupted")

				build := m.longCommand()
				term.prompt("parent SUB RUN " + build.line)
				term.await(a.permission)
				at("a subagent's permission", "needs_input permission")
				term.approve(a)
				build.awaitStart()
				if r := at("a subagent at work", "working"); r.Subagents != 1 {
					m.Errorf("%d subagents, want 1", r.Subagents)
				}
				build.finish()
				term.await(model.Done("parent"))
				at("turn over", "idle completed")

				term.prompt("/compact")
				at("/compact", "idle")

				term.prompt("unseen SLOW 600")
				m.awaitStreams(1)
				term.prompt("/new")
				term.await(opencode.ready)
				at("/new, with the old session out of sight", "working")
				m.model.Hurry()
				at("turn over", "idle completed")

				if err := os.Remove(launcher); err != nil {
					m.Fatal(err)
				}
				term.prompt("alone SAY")
				term.await(model.Done("alone"))
				term.prompt("/exit")
				term.awaitShell()
				m.expect()
			})
		})
	}
}

func TestOpenCode2Service(t *testing.T) {
	isolated(t, func(m *machine) {
		a, dir, other := opencode2, m.repo("app"), m.repo("lib")
		m.install(a, dir)
		events := m.recordEvents()
		first := m.start(a, dir)
		first.prompt("asked ASK")
		first.await(model.Question)
		m.expectIn(m.expect("opencode needs_input question")[0], first)

		m.step("the question outlives its terminal")
		first.kill()
		if r := m.expect("opencode needs_input question")[0]; r.Terminal.TTY != "" || r.Worktree.Repo != "acme/app" {
			m.Errorf("without its terminal: %#v", r)
		}

		m.step("another terminal takes it over")
		first.shell(a.command + " --continue")
		first.await(model.Question)
		m.expectIn(m.expect("opencode needs_input question")[0], first)
		first.press("Enter")
		first.await(model.Done("asked"))
		m.expect("opencode idle completed")

		m.step("a turn ends after its terminal has quit")
		first.prompt("left SLOW 600")
		m.awaitStreams(1)
		m.expect("opencode working")
		first.prompt("/exit")
		first.awaitShell()
		m.expect("opencode working")
		m.expectNoneGone(events())
		m.model.Hurry()
		m.expect("opencode idle completed")
		m.expect()

		m.step("run, in a second folder")
		second := m.terminal(other, a.setUp(m, other)...)
		second.shell(a.command + ` run SLOW 600; echo "exit code $?."`)
		m.awaitStreams(1)
		r := m.expect("opencode working")[0]
		m.expectIn(r, second)
		if r.Worktree.Repo != "acme/lib" {
			m.Errorf("the worktree is %+v", r.Worktree)
		}
		m.model.Hurry()
		second.await("exit code 0.")
		m.expect()

		m.step("mini")
		second.shell(a.command + " mini")
		second.await("scripted")
		m.expect("opencode idle")
		second.prompt("small SAY")
		second.await(model.Done("small"))
		time.Sleep(6 * time.Second) // longer than a turn without a client stays listed
		m.expectIn(m.expect("opencode idle completed")[0], second)
		second.kill()
		m.expect()
	})
}

func TestOpenCodeVersionsShareAHome(t *testing.T) {
	isolated(t, func(m *machine) {
		dir := m.repo("app")
		opencode.setUp(m, dir)
		before := m.filesIn(".config/opencode")
		m.reconciler("install", "opencode")
		m.reconciler("uninstall", "opencode")
		if after := m.filesIn(".config/opencode"); !maps.Equal(before, after) {
			m.Errorf("install and uninstall turned %q into %q", before, after)
		}
		m.reconciler("install", "opencode")

		one := m.start(opencode, dir) // first, since it cannot open a database that version 2 has made
		one.prompt("one SLOW 600")
		m.awaitStreams(1)
		two := m.terminal(dir, opencode2.setUp(m, dir)...)
		two.shell(opencode2.command)
		two.await(opencode2.ready)
		two.prompt("two ASK")
		two.await(model.Question)
		rows := m.expect("opencode working", "opencode needs_input question")
		m.expectIn(rows[0], one)
		m.expectIn(rows[1], two)
		for _, term := range m.terminals {
			if screen := term.screen(); strings.Contains(screen, "plugin") {
				m.Errorf("terminal %s speaks of a plugin:\n%s", term.pane, screen)
			}
		}
		m.reconciler("once", "--check")
		m.model.Hurry()
		two.press("Enter")
		m.expect("opencode idle completed", "opencode idle completed")
	})
}

// filesIn returns the content of each file under dir, and an empty string for each folder.
func (m *machine) filesIn(dir string) map[string]string {
	files := map[string]string{}
	for path := range strings.Lines(m.run("find", dir)) {
		content, _ := os.ReadFile(strings.TrimSpace(path))
		files[strings.TrimSpace(path)] = string(content)
	}
	return files
}
