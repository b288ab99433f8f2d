//go:build e2e

package e2e

import (
	"os"
	"testing"

	"reconciler/hack/model"
)

// These are what the agents with a plugin can do beyond TestStory. An agent is slow to start, so
// each test takes one through several scenes.

// each runs a story once for each agent, which is installed in a new checkout.
func each(t *testing.T, agents []agent, story func(m *machine, a agent, dir string)) {
	for _, a := range agents {
		t.Run(a.tool, func(t *testing.T) {
			isolated(t, func(m *machine) {
				dir := m.repo("app")
				m.install(a, dir)
				story(m, a, dir)
			})
		})
	}
}

// follow returns a check that the one row is in a state, and still has the id that it had at first.
func (m *machine) follow(a agent) func(scene, state string) row {
	var id string
	return func(scene, state string) row {
		m.Helper()
		r := m.expect(a.tool + " " + state)[0]
		m.step(scene + ": " + r.String() + ", from " + r.Source)
		if id != "" && r.ID != id {
			m.Errorf("%s: the id went from %s to %s", scene, id, r.ID)
		}
		id = r.ID
		return r
	}
}

const launcher = ".local/share/reconciler/hook"

func TestOpenCodeFamilyTerminal(t *testing.T) {
	each(t, []agent{opencode, kilo}, func(m *machine, a agent, dir string) {
		term, at := m.start(a, dir), m.follow(a)
		term.prompt("RUN touch denied")
		term.await(a.permission)
		at("permission", "needs_input permission")
		term.press("Escape")
		if a.tool == "kilo" {
			term.await("what to do differently")
			term.press("Enter")
		}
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

		term.prompt("unseen SLOW 600")
		m.awaitStreams(1)
		term.prompt("/new")
		term.await(a.ready)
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
}

func TestOpenCodeFamilyServer(t *testing.T) {
	each(t, []agent{opencode, kilo}, func(m *machine, a agent, dir string) {
		const url = "http://127.0.0.1:4711"
		server := m.terminal(dir, a.setUp(m, dir)...)
		server.shell(a.command + " serve --port 4711")
		server.await(url)
		m.expect()

		term := m.start(a.with("attach "+url), dir)
		m.expect(a.tool + " idle")
		term.prompt("ASK")
		term.await(model.Question)
		asking := m.expect(a.tool + " needs_input question")[0]
		if tty := term.format("#{pane_tty}"); "/dev/"+asking.Terminal.TTY != tty {
			m.Errorf("the terminal is %+v, want %s", asking.Terminal, tty)
		}

		other := m.repo("lib")
		m.terminal(other, a.setUp(m, other)...).shell(a.command + " run --attach " + url + " --dir " + other + " SLOW 600")
		m.awaitStreams(1)
		if rows := m.expect(asking.String(), a.tool+" working"); rows[0].ID != asking.ID || rows[1].Worktree.Repo != "acme/lib" {
			m.Errorf("beside %s: %#v", asking.ID, rows)
		}
		m.model.Hurry()
		term.kill()
		m.expect(asking.String(), a.tool+" idle completed") // the question outlives its terminal
		server.kill()
		m.expect()
	})
}

func TestPiTerminal(t *testing.T) {
	each(t, []agent{pi}, func(m *machine, a agent, dir string) {
		term, at := m.start(a, dir), m.follow(a)
		term.prompt("denied RUN touch denied")
		term.await(a.permission)
		outer := at("permission", "needs_input permission")
		term.press("Escape")
		term.await(model.Done("denied"))
		at("denied, and the model replies", "idle completed")

		term.prompt("/new")
		at("/new", "idle")
		term.prompt("/reload")
		term.await("Reloaded")

		m.write("nested", "pi -p 'SLOW 600'\n")
		term.prompt("outer RUN sh ../nested")
		term.approve(a)
		m.awaitStreams(1)
		for _, r := range m.expect("pi working", "pi working") {
			if r.ID != outer.ID && r.Parent != outer.ID {
				m.Errorf("under %s: %#v", outer.ID, r)
			}
		}
		m.model.Hurry()
		term.await(model.Done("outer"))
		at("the nested run is over", "idle completed")

		if err := os.Remove(launcher); err != nil {
			m.Fatal(err)
		}
		term.prompt("alone SAY")
		term.await(model.Done("alone"))
		term.press("C-d")
		term.awaitShell()
		m.expect()
	})
}

// A plugin or hook that held a timer or a pipe would keep such a run from ending.
func TestOneShotRun(t *testing.T) {
	const words, flag = "run SLOW 600", "-p 'SLOW 600'" // `run` would pass quotes on to the model
	agents := []agent{opencode.with(words), kilo.with(words), pi.with(flag), gemini.with(flag), qwen.with(flag), copilot.with(flag)}
	each(t, agents, func(m *machine, a agent, dir string) {
		term := m.terminal(dir, a.setUp(m, dir)...)
		term.shell(a.command + `; echo "exit code $?."`)
		m.awaitStreams(1)
		m.expect(a.tool + " working")
		m.model.Hurry()
		term.await("exit code 0.")
		m.expect()
		m.reconciler("once", "--check") // what the agent wrote to its own settings is no drift
	})
}
