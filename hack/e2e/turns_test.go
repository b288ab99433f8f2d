//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reconciler/hack/model"
)

// addStopHook gives an agent a hook of the user's own on the end of a turn.
func (m *machine) addStopHook(a agent, command string) {
	m.Helper()
	event := cmp.Or(map[string]string{"gemini": "AfterAgent"}[a.tool], "Stop")
	events := fmt.Sprintf(`{%q: [{"hooks": [{"type": "command", "command": %q}]}]}`, event, command)
	switch a.tool {
	case "kimi":
		m.write(".kimi-code/config.toml", fmt.Sprintf("[[hooks]]\nevent = \"Stop\"\ncommand = %q\ntimeout = 300\n", command))
	case "droid":
		m.write(".factory/hooks.json", events)
	case "copilot", "grok":
		m.write("."+a.tool+"/hooks/user.json", `{"hooks": `+events+`}`)
	default:
		settings := "." + a.tool + "/settings.json"
		m.write(settings, `{"hooks": `+events+","+strings.TrimPrefix(m.run("cat", settings), "{"))
	}
}

func TestUsersStopHookResumesTheTurn(t *testing.T) {
	for _, a := range []agent{qwen, gemini, copilot, grok, kimi, droid} {
		t.Run(a.tool, func(t *testing.T) {
			isolated(t, func(m *machine) {
				dir, check, at := m.repo("app"), m.longCommand(), m.follow(a)
				verdict := `echo '{"decision": "block", "reason": "again SLOW 600"}'`
				if a.tool == "kimi" {
					verdict = "echo again SLOW 600 >&2; exit 2"
				}
				m.write("check", "cat >/dev/null; [ -e ~/checked ] && exit; touch ~/checked; "+check.line+"; "+verdict+"\n")
				env := a.setUp(m, dir)
				m.addStopHook(a, "sh "+filepath.Join(m.home, "check"))
				m.reconciler("once")
				if a.tool == "droid" {
					m.terminal(dir, env...).shell(a.command + " SAY")
				} else {
					m.start(a, dir).prompt("first SAY")
				}
				check.awaitStart()
				at("the user's hook runs", "working")
				check.finish()
				m.awaitStreams(1)
				at("sent back to work", "working")
				m.model.Hurry()
				if a.tool == "droid" {
					m.expect()
				} else {
					at("turn over", "idle completed")
				}
			})
		})
	}
}

func TestHeadlessRunIsWorking(t *testing.T) {
	runs := []agent{gemini.with("-p"), qwen.with("-p"), copilot.with("-p"), grok.with("-p"), kimi.with("-p"), cline, droid}
	each(t, runs, func(m *machine, a agent, dir string) {
		term := m.terminal(dir, a.setUp(m, dir)...)
		term.shell(a.command + " 'run SLOW 600'")
		m.awaitStreams(1)
		m.follow(a)("turn", "working")
		m.model.Hurry()
		term.awaitShell()
		m.expect()
		if listing := m.reconciler("who", "--json"); strings.Contains(listing, `"ended"`) {
			m.Errorf("a run that went well is listed as ended badly: %s", listing)
		}
	})
}

func TestDroidExec(t *testing.T) {
	each(t, []agent{droid}, func(m *machine, a agent, dir string) {
		term, build := m.terminal(dir, a.setUp(m, dir)...), m.longCommand()
		term.shell(a.command + " 'RUN " + build.line + "'")
		build.awaitStart()
		if r := m.follow(a)("in a command", "working"); r.Worktree.Path != dir {
			m.Errorf("the worktree is %+v", r.Worktree)
		}
		term.kill()
		build.finish()
		m.expect()

		// A hook of the user's holds the process, so that its last state can be seen.
		exit := m.longCommand()
		m.write(".factory/hooks.json", fmt.Sprintf(`{"SessionEnd": [{"hooks": [{"type": "command", "command": %q}]}]}`, exit.line))
		term.shell(a.command + " FAIL")
		exit.awaitStart()
		m.expect("droid idle failed")
	})
}

// A terminal is one row whatever it does with its sessions, and a subagent's prompt is its parent's.
func TestSessionsOfOneTerminal(t *testing.T) {
	for name, a := range map[string]agent{"grok": grok, "kimi": kimi, "cline": cline, "cline-hub": clineHub} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				dir := m.repo("app")
				m.install(a, dir)
				term, at := m.start(a, dir), m.follow(a)
				if a.tool != "cline" { // whose subagents ask for nothing
					build := m.longCommand()
					term.prompt("parent " + map[string]string{
						"grok": "SUB RUN " + build.line,
						"kimi": `TOOL Agent {"description": "Errand", "prompt": "RUN ` + build.line + `"}`,
					}[a.tool])
					if a.tool == "grok" {
						term.approve(agent{permission: "Yes, send once", approveKey: "2"})
					}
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
				}
				term.prompt("before SAY")
				term.await(model.Done("before"))
				at("turn over", "idle completed")
				term.prompt("/clear")
				term.awaitGone(model.Done("before"))
				at("/clear", cmp.Or(map[string]string{"cline-hub": "idle completed"}[name], "idle")) // the hub's session stays as it was
				term.prompt("after SLOW 600")
				m.awaitStreams(1)
				at("the next session", "working")
				if a.tool == "grok" {
					term.prompt("/new")
					term.awaitGone(model.Begun("after"))
					at("a turn that /new has left running", "working")
				}
				m.model.Hurry()
				at("turn over", "idle completed")
			})
		})
	}
}

func TestStartScreens(t *testing.T) {
	for _, c := range []struct {
		name   string
		agent  agent
		before func(m *machine) // changes the home once our hooks are in it
		unset  string           // a variable that the agent must not get
		screen string
		key    string // answers it
		then   string
	}{
		{name: "gemini-trust", agent: gemini, unset: "GEMINI_CLI_TRUST_WORKSPACE", screen: "Do you trust", key: "Enter", then: "idle"},
		{name: "gemini-login", agent: gemini, screen: "authenticate", before: func(m *machine) {
			m.write(".gemini/settings.json", "{}")
			m.reconciler("once")
		}},
		{name: "qwen-trust", agent: qwen, screen: "Do you trust", key: "Enter", then: "idle", before: func(m *machine) {
			m.run("sed", "-i", `s/"security": {/&"folderTrust": {"enabled": true}, /`, ".qwen/settings.json")
		}},
		{name: "copilot-trust", agent: copilot, screen: "Do you trust", key: "Enter", then: "idle"},
		{name: "kimi-trust", agent: kimi, screen: "Trust this folder?", key: "Enter", then: "idle"},
		{name: "grok-trust", agent: grok, screen: "Do you trust", key: "y", then: "idle", before: func(m *machine) {
			m.write("new/.grok/hooks/project.json", `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}}`)
		}},
		{name: "cline-login", agent: cline, screen: "Bring your own provider", before: func(m *machine) {
			if err := os.RemoveAll(".cline"); err != nil {
				m.Fatal(err)
			}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				dir, at := m.repo("new"), m.follow(c.agent)
				env := c.agent.setUp(m, m.repo("app"))
				m.reconciler("once")
				if c.before != nil {
					c.before(m)
				}
				term := m.terminal(dir, env...)
				term.shell("env -u " + cmp.Or(c.unset, "CI") + " " + c.agent.command)
				term.await(c.screen)
				at("at the screen", "needs_input question")
				if c.key != "" {
					term.press(c.key)
					term.await(c.agent.ready)
					at("answered", c.then)
				}
			})
		})
	}
}
