//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"reconciler/hack/model"
)

// truth is what is really the case at each step of the story.
var truth = map[string]string{
	"start":      "idle",
	"turn":       "working",
	"turn over":  "idle completed",
	"permission": "needs_input permission",
	"approved":   "working",
	"question":   "needs_input question",
	"esc":        "idle interrupted",
	"api error":  "idle failed",
}

// A cast is one way to run an agent through the story.
type cast struct {
	name   string
	agent  agent
	config string
	// blind pins what we show at the steps where the agent gives no signal for the truth.
	// docs/agents.md names each one.
	blind map[string]string
	// opening answers a dialog that comes before the first session's prompt.
	opening func(*machine, *terminal)
	// crowd is how many sessions share one folder at the end; two unless set.
	crowd int
	// outlives says that a turn goes on in a server when its terminal is killed.
	outlives bool
}

var casts = []cast{
	{name: "claude", agent: claude},
	{name: "codex", agent: codex, crowd: 3},
	{name: "codex-no-daemon", agent: codex.with("--no-daemon")},
	{name: "codex-no-daemon-hooks", agent: codex.with("--no-daemon"), config: "codex-hooks = true", opening: trustCodexHooks},
	{name: "opencode", agent: opencode},
	{name: "opencode2", agent: opencode2},
	{name: "kilo", agent: kilo},
	{name: "pi", agent: pi},
	{name: "gemini", agent: gemini},
	{name: "qwen", agent: qwen},
	{name: "copilot", agent: copilot},
	{name: "grok", agent: grok},
	{name: "grok-leader", agent: grok.with("--leader"), outlives: true},
	{name: "kimi", agent: kimi},
	{name: "cline", agent: cline, outlives: true},
	{name: "cline-hub", agent: clineHub, outlives: true},
}

func TestStory(t *testing.T) {
	for _, c := range casts {
		t.Run(c.name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				s := &story{machine: m, cast: c, dir: m.repo("app")}
				s.start()
				s.turn()
				s.permission()
				s.question()
				s.escape()
				s.apiError()
				s.company()
				s.kill()
			})
		})
	}
}

type story struct {
	*machine
	cast
	dir  string
	term *terminal
	id   string // of the first session, once it has had a prompt
}

// shown is what `who` should say at a step.
func (s *story) shown(step string) string {
	return s.agent.tool + " " + cmp.Or(s.blind[step], truth[step])
}

// at checks the one row that there should be at a step.
func (s *story) at(step string) {
	s.Helper()
	r := s.expect(s.shown(step))[0]
	note := ""
	if s.blind[step] != "" {
		note = "; a blind spot, the truth is " + truth[step]
	}
	s.step(fmt.Sprintf("%s: %s, from %s%s", step, r, r.Source, note))
	if w := r.Worktree; w.Path != s.dir || w.Repo != "acme/app" || w.Branch != "main" {
		s.Errorf("%s: the worktree is %+v", step, w)
	}
	if s.id = cmp.Or(s.id, r.ID); r.ID != s.id {
		s.Errorf("%s: the id went from %s to %s", step, s.id, r.ID)
		s.id = r.ID
	}
}

func (s *story) start() {
	s.configure(s.config)
	s.install(s.agent, s.dir)
	s.term = s.terminal(s.dir, s.agent.setUp(s.machine, s.dir)...)
	s.term.shell(s.agent.command)
	if s.opening != nil {
		s.opening(s.machine, s.term)
	}
	s.term.await(s.agent.ready)
	s.at("start")
}

func (s *story) turn() {
	s.term.prompt("first SLOW 600")
	s.awaitStreams(1)
	s.at("turn")
	s.model.Hurry()
	s.term.await(model.Done("first"))
	s.at("turn over")
}

func (s *story) permission() {
	build := s.longCommand()
	s.term.prompt("second RUN " + build.line)
	s.term.await(s.agent.permission)
	s.at("permission")
	s.term.approve(s.agent)
	build.awaitStart()
	s.at("approved")
	build.finish()
	s.term.await(model.Done("second"))
	s.at("turn over")
}

func (s *story) question() {
	s.term.prompt("third ASK")
	s.term.await(model.Question)
	s.at("question")
	s.term.press("Enter")
	if s.agent.confirm != "" {
		s.term.await(s.agent.confirm)
		s.term.press("Enter")
	}
	s.term.await(model.Done("third"))
	s.at("turn over")
}

func (s *story) escape() {
	s.term.prompt("fourth SLOW 600")
	s.term.await(model.Begun("fourth")) // Stopped before any reply, Claude puts the prompt back for editing.
	s.awaitStreams(1)
	s.at("turn")
	s.term.interrupt(s.agent)
	s.at("esc")
}

func (s *story) apiError() {
	s.term.prompt("fifth FAIL")
	if s.name != "cline-hub" { // which can leave out an error that follows an interrupt
		s.term.await(model.Refused("fifth"))
	}
	s.at("api error")
}

// company opens more sessions in the same folder, and leaves the last one working.
func (s *story) company() {
	want := []string{s.shown("api error")}
	var last *terminal
	for range cmp.Or(s.crowd, 2) - 1 {
		last = s.machine.start(s.agent, s.dir)
		want = append(want, s.shown("start"))
		s.expect(want...)
	}
	last.prompt("sixth SLOW 600")
	s.awaitStreams(1)
	want[len(want)-1] = s.shown("turn")
	rows := s.expect(want...)
	s.step(fmt.Sprintf("one folder: %q", rows))
	var ids []string
	for _, r := range rows {
		ids = append(ids, r.ID)
	}
	if ids[0] != s.id || len(slices.Compact(slices.Sorted(slices.Values(ids)))) != len(ids) {
		s.Errorf("the ids are %q; want them distinct, and the first to be %s", ids, s.id)
	}
}

// kill ends the session that is in mid-turn, which leaves it no chance to say so, and then the rest.
func (s *story) kill() {
	terminals := slices.Clone(s.terminals)
	slices.Reverse(terminals)
	if s.name == "codex" {
		s.killCodexTerminals(terminals)
		return
	}
	terminals[0].kill()
	if s.name == "opencode2" {
		s.finishOpenCode2Turn()
	}
	if s.outlives {
		if orphan := s.expect(s.shown("api error"), s.shown("turn"))[1]; orphan.Terminal.TTY != "" {
			s.Errorf("the turn that has lost its terminal is in %s", orphan.Terminal.TTY)
		}
		s.model.Hurry()
	}
	s.at("api error")
	terminals[1].kill()
	s.expect()
	s.step("kill -9: gone")
}
