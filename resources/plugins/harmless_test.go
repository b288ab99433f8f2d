package plugins

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// turns has, for each plugin, how to begin a turn and how to complete it.
var turns = map[string]struct{ begin, end func(*host) }{
	"opencode": {
		func(h *host) { h.status("s1", "busy") },
		func(h *host) { h.finish("s1") },
	},
	"pi": {
		func(h *host) { h.event("agent_start", fields{}) },
		func(h *host) { h.event("agent_settled", fields{}) },
	},
	"hermes": {
		func(h *host) { h.event("pre_llm_call", fields{"session_id": "s1"}) },
		func(h *host) { h.event("on_session_end", fields{"session_id": "s1", "completed": true}) },
	},
}

func eachPlugin(t *testing.T, test func(t *testing.T, m *machine, begin, end func(*host))) {
	t.Parallel()
	for tool, turn := range turns {
		t.Run(tool, func(t *testing.T) { test(t, newMachine(t, tool), turn.begin, turn.end) })
	}
}

func TestAnAgentIsIdleBeforeItsFirstPromptAndKeepsTheScansID(t *testing.T) {
	eachPlugin(t, func(t *testing.T, m *machine, begin, _ func(*host)) {
		h := m.start()
		fixture.Eventually(t, "the scan finds it", func() bool { return len(m.Who().Agents) == 1 })
		scanned := m.Only()
		h.play(fields{"via": "factory", "dir": m.Path("project")})
		h.event("session_start", fields{})
		m.shows("idle")
		begin(h)
		if got := m.Only(); got.ID != scanned.ID || got.Source != "hooks" || got.Worktree.Repo != "acme/app" {
			t.Errorf("got %+v after %+v", got, scanned)
		}
	})
}

func TestAManagementCommandShowsNothing(t *testing.T) {
	eachPlugin(t, func(_ *testing.T, m *machine, _, _ func(*host)) {
		m.start("mcp", "list").play(fields{"via": "factory", "dir": m.Path("project")})
		m.shows()
	})
}

func TestAPluginIsInertWithoutUs(t *testing.T) {
	eachPlugin(t, func(t *testing.T, m *machine, begin, end func(*host)) {
		fixture.Must(t, os.Chmod(m.Path(launcher), 0o600))
		h := m.open()
		begin(h)
		fixture.Must(t, os.Remove(m.Path(launcher)))
		end(h)
		m.shows("unknown")
	})
}

func TestAPluginIsInertOnceTheBinaryIsDeleted(t *testing.T) {
	eachPlugin(t, func(t *testing.T, m *machine, begin, end func(*host)) {
		m.Write("launcher", strings.ReplaceAll(m.Read("launcher"), fixture.Binary(t), m.Path("deleted/reconciler")))
		h := m.open()
		begin(h)
		end(h)
		m.shows("unknown")
	})
}

// The launcher here hangs until the host has exited, so a host that waited for it would never get on.
func TestAHungLauncherHoldsNothingUpAndTheLastReportLeavesNoGhost(t *testing.T) {
	for _, abrupt := range []bool{false, true} {
		t.Run(fmt.Sprint("abrupt=", abrupt), func(t *testing.T) {
			eachPlugin(t, func(t *testing.T, m *machine, begin, end func(*host)) {
				m.Write(wire, "")
				m.Write("hang", "")
				m.Write(launcher, `#!/bin/sh
while [ -e "$HOME/hang" ]; do sleep 0.05; done
report=$(cat); echo "$report" | "$HOME/launcher" "$@"; echo "$report" >>"$HOME/`+wire+`"`)
				m.Env = append(m.Env, "HURRY=1")
				h := m.open()
				begin(h)
				end(h)
				if abrupt {
					fmt.Fprintln(h.input, `{"via": "exit"}`)
				}
				fixture.Must(t, h.input.Close())
				fixture.Must(t, h.cmd.Wait())

				fixture.Must(t, os.Remove(m.Path("hang")))
				fixture.Eventually(t, "all three reports have come", func() bool { return strings.Count(m.Read(wire), "\n") == 3 })
				if !strings.Contains(m.Read(wire), "completed") {
					t.Errorf("the last report is not among:\n%s", m.Read(wire))
				}
				if m.shows(); m.Who().Dropped != 0 {
					t.Error("the reports left a record")
				}
			})
		})
	}
}

func TestReportsThatArriveBackwardsGiveTheLatestState(t *testing.T) {
	eachPlugin(t, func(_ *testing.T, m *machine, begin, end func(*host)) {
		// Each report is held back, and then delivered behind the next.
		m.Write(launcher, `#!/bin/sh
report=$(cat); echo "$report" | "$HOME/launcher" "$@"
"$HOME/launcher" "$@" <"$HOME/previous"; echo "$report" >"$HOME/previous"`)
		h := m.open()
		begin(h)
		m.shows("working")
		end(h)
		m.shows("idle completed")
	})
}

func TestMalformedEventsThrowNothing(t *testing.T) {
	eachPlugin(t, func(_ *testing.T, m *machine, begin, end func(*host)) {
		h := m.open()
		odd := fields{"sessionID": 7, "session_id": []int{1}, "status": nil, "messages": "none", "info": 3, "retry_count": "x"}
		for _, name := range strings.Fields(`session.status session.created permission.replied agent_end
			pre_llm_call pre_tool_call api_request_error on_session_end subagent_stop`) {
			h.event(name, fields{})
			h.event(name, odd)
			if m.tool != "hermes" {
				h.event(name, nil)
			}
		}
		begin(h)
		end(h)
		m.shows("idle completed")
	})
}
