//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reconciler/hack/model"
)

// A peek is `peek --json`.
type peek struct {
	Can           []string
	Request       request
	Queued        []request
	Reply, Screen string
	WhyNot        string `json:"why_not"`
}

type request struct {
	ID, Kind, Text string
	Choices        []string
	Note           string
	CannotDeny     string `json:"cannot_deny"`
}

// A remote is one real agent, and the commands that act on it.
type remote struct {
	*machine
	agent agent
	term  *terminal
	dir   string
	id    string
}

// canary is in prompts, commands and answers, and must reach no file of ours.
const canary = "xanthic"

func (m *machine) remote(a agent, settings string) *remote {
	m.Helper()
	m.configure(settings)
	r := &remote{machine: m, agent: a, dir: m.repo("app")}
	m.install(a, r.dir)
	r.term = m.start(a, r.dir)
	return r
}

// controlled starts an agent with control on, and waits until it can be reached.
func (m *machine) controlled(a agent) *remote {
	m.Helper()
	r := m.remote(a, "[control]\nenabled = true\n")
	r.awaitPeek("it can take a prompt", func(p peek) bool { return slices.Contains(p.Can, "send") })
	return r
}

// awaitPeek finds the agent again each time, since its id can change as it starts.
func (r *remote) awaitPeek(what string, holds func(peek) bool) (p peek) {
	r.Helper()
	r.within(stale, func() error {
		rows, err := r.who()
		if err != nil || len(rows) != 1 {
			return errors.Join(err, fmt.Errorf("who lists %q", rows))
		}
		r.id, p = rows[0].ID, peek{}
		out, err := exec.Command("reconciler", "peek", r.id, "--json").Output()
		if err = errors.Join(err, json.Unmarshal(out, &p)); err != nil || !holds(p) {
			return errors.Join(err, fmt.Errorf("want that %s, but peek gives %s", what, out))
		}
		return nil
	})
	return p
}

// ask sends a prompt, and returns the request that it leads to.
func (r *remote) ask(prompt, kind, text string) request {
	r.Helper()
	r.reconciler("send", r.id, prompt)
	return r.awaitRequest(kind, text)
}

func (r *remote) awaitRequest(kind, text string) request {
	r.Helper()
	return r.awaitPeek("it asks "+text, func(p peek) bool {
		return slices.Contains(p.Can, "answer") && p.Request.Kind == kind && strings.Contains(p.Request.Text, text)
	}).Request
}

func (r *remote) answer(to request, flags ...string) {
	r.Helper()
	r.reconciler(append([]string{"answer", r.id, "--request", to.ID}, flags...)...)
}

// refused runs a command that must exit 1 and say why.
func (r *remote) refused(why string, args ...string) {
	r.Helper()
	cmd := exec.Command("reconciler", args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(out), why) {
		r.Fatalf("%v exits %d and says %q, want 1 and %q", args, cmd.ProcessState.ExitCode(), out, why)
	}
}

// completes waits for the end of the turn with that label.
func (r *remote) completes(label string) {
	r.Helper()
	r.awaitPeek("the turn is over", func(p peek) bool { return strings.Contains(p.Reply, model.Done(label)) })
	r.expect(r.agent.tool + " idle completed")
}

func (r *remote) expectFile(name string, want bool) {
	r.Helper()
	if _, err := os.Stat(filepath.Join(r.dir, name)); (err == nil) != want {
		r.Fatalf("%s exists: %v, want %v", name, err == nil, want)
	}
}

// ownProcesses returns the bridges, and the processes with which Claude's plugin holds a request.
func (m *machine) ownProcesses() (pids []int) {
	for line := range strings.Lines(m.run("ps", "-eo", "pid=,args=")) {
		words := strings.Fields(line)
		if last := words[len(words)-1]; last == "control" && slices.Contains(words, "hook") || len(words) == 2 && filepath.Base(last) == "cat" {
			pid, _ := strconv.Atoi(words[0])
			pids = append(pids, pid)
		}
	}
	return pids
}

func (m *machine) awaitOwnProcesses(most int) {
	m.Helper()
	m.within(stale, func() error {
		if left := m.ownProcesses(); len(left) > most {
			return fmt.Errorf("our processes are %v, want at most %d", left, most)
		}
		return nil
	})
}

func TestControl(t *testing.T) {
	for name, a := range map[string]agent{"claude": claude, "codex": codex, "opencode": opencode, "opencode2": opencode2, "kilo": kilo} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				r := m.controlled(a)
				r.term.press("-l", "my draft")
				r.term.await("my draft")
				r.answers()
				r.twoRequests()
				r.sendAndInterrupt()
				r.step("interrupt, with a request open")
				r.ask("open RUN touch open", "permission", "touch open")
				r.reconciler("interrupt", r.id)
				r.expect(a.tool + " idle interrupted")
				r.term.awaitGone(a.permission)

				r.step("the draft is still there")
				r.term.await("my draft")
				r.term.press("C-u")
				r.term.awaitGone("my draft")
				r.keyboardWins()
				r.kills()
				r.expectFile("open", false)
				r.expectNoProse()
			})
		})
	}
}

func (r *remote) answers() {
	r.step("approve")
	first := r.ask("approved RUN touch "+canary, "permission", "touch "+canary)
	r.refused("takes no prompt", "send", r.id, "SAY")
	r.answer(first, "--approve")
	r.completes("approved")
	r.expectFile(canary, true)

	r.step("the approval was for once, and its id is stale")
	r.run("rm", filepath.Join(r.dir, canary))
	second := r.ask("denied RUN touch "+canary, "permission", "touch "+canary)
	r.refused("not open", "answer", r.id, "--request", first.ID, "--approve")

	r.step("deny")
	r.answer(second, "--deny")
	r.completes("denied")
	r.answer(r.ask("RUN touch "+canary, "permission", "touch "+canary), "--deny", "--message", "Not "+canary)
	r.expect(r.agent.tool + " idle completed")
	r.expectFile(canary, false)

	r.step("a question")
	tool := map[string]string{"claude": "AskUserQuestion", "codex": "request_user_input"}[r.agent.tool]
	if tool == "" {
		tool = "question"
	}
	// TOOL repeats the tool's result, which shows what the model was told.
	prompt := fmt.Sprintf(`TOOL %s {"questions": [{"id": "q", "question": %q, "header": "Colour", "multiSelect": false,
		"options": [{"label": "Green", "description": "Go"}, {"label": "Amber", "description": "Wait"}]}]}`, tool, model.Question)
	for told, flag := range map[string]string{"Amber": "--choice=2", canary: "--text=" + canary} {
		question := r.ask(strings.ReplaceAll(prompt, "\n", ""), "question", model.Question)
		if !slices.Equal(question.Choices, []string{"Green", "Amber"}) {
			r.Errorf("the choices are %q", question.Choices)
		}
		r.answer(question, flag)
		r.awaitPeek("the model is told "+told, func(p peek) bool { return strings.Contains(p.Reply, told) })
		r.expect(r.agent.tool + " idle completed")
	}
}

func (r *remote) twoRequests() {
	r.step("two requests, answered out of order")
	prompt := "two RUN touch first AND touch second"
	if r.agent.tool == "claude" { // It runs commands one after another, but reads side by side.
		prompt = `two TOOL Read {"file_path": "/etc/passwd"} AND Read {"file_path": "/etc/group"}`
	}
	r.reconciler("send", r.id, prompt)
	both := r.awaitPeek("two requests are open", func(p peek) bool { return len(p.Queued) == 1 && p.Queued[0].ID != "" })
	r.answer(both.Queued[0], "--approve")
	r.awaitPeek("only the first is open", func(p peek) bool { return p.Request.ID == both.Request.ID && len(p.Queued) == 0 })
	r.answer(both.Request, "--deny")
	r.completes("two")
	if r.agent.tool != "claude" {
		for _, name := range []string{"first", "second"} {
			r.expectFile(name, strings.Contains(both.Queued[0].Text, name))
		}
	}
}

func (r *remote) sendAndInterrupt() {
	r.step("a prompt is text")
	r.reconciler("send", r.id, "!touch shell; bang SAY")
	r.completes("bang")
	r.expectFile("shell", false)
	r.reconciler("send", r.id, "/new "+canary+" SAY")
	r.completes(canary)

	r.step("a prompt during a turn")
	r.reconciler("send", r.id, "SLOW 600")
	r.awaitStreams(1)
	r.reconciler("send", r.id, "queued SAY")
	r.model.Hurry()
	r.completes("queued")

	r.step("interrupt")
	r.refused("no turn", "interrupt", r.id)
	r.reconciler("send", r.id, "SLOW 600")
	r.awaitStreams(1)
	r.reconciler("interrupt", r.id)
	r.awaitStreams(0)
	r.expect(r.agent.tool + " idle interrupted")
}

func (r *remote) keyboardWins() {
	r.step("the keyboard answers first")
	build := r.longCommand()
	open := r.ask("typed RUN "+build.line, "permission", build.line)
	r.term.approve(r.agent)
	build.awaitStart()
	r.refused("not open", "answer", r.id, "--request", open.ID, "--deny")
	r.awaitOwnProcesses(1)
	build.finish()
	r.completes("typed")
}

func (r *remote) kills() {
	r.step("kill -9 of our processes, with a request open")
	r.ask("alone RUN touch alone", "permission", "touch alone")
	for _, pid := range r.ownProcesses() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	r.expect(r.agent.tool + " needs_input permission")
	r.expectFile("alone", false)
	r.term.approve(r.agent)
	r.completes("alone")
	r.expectFile("alone", true)
	r.awaitPeek("it can be reached again", func(p peek) bool { return slices.Contains(p.Can, "send") })

	r.step("kill -9 of the agent, with a request open")
	open := r.ask("RUN touch killed", "permission", "touch killed")
	r.term.kill()
	if r.agent.tool == "codex" { // The request is the daemon's, and would stay.
		var daemon struct{ PID int }
		if err := json.Unmarshal([]byte(r.run("cat", ".codex/app-server-daemon/daemon.pid")), &daemon); err != nil || daemon.PID <= 1 {
			r.Fatal("the daemon's pid:", err)
		}
		_ = syscall.Kill(daemon.PID, syscall.SIGKILL)
	}
	r.awaitOwnProcesses(0)
	if exec.Command("reconciler", "answer", r.id, "--request", open.ID, "--approve").Run() == nil {
		r.Error("a killed agent took an answer")
	}
	r.expectFile("killed", false)
}

func (r *remote) expectNoProse() {
	r.Helper()
	stored := r.run("grep", "-r", "", ".local/state/reconciler", ".config/reconciler")
	if !strings.Contains(stored, `"action":"send"`) {
		r.Error("no action was journalled")
	}
	if strings.Contains(stored, canary) {
		r.Errorf("the canary is in:\n%s", stored)
	}
}

func TestControlPi(t *testing.T) {
	isolated(t, func(m *machine) {
		r := m.controlled(pi)
		r.term.press("-l", "my draft")
		r.sendAndInterrupt()
		r.term.await("my draft")

		r.step("its dialogs are the keyboard's")
		r.reconciler("send", r.id, "alone RUN touch alone")
		r.awaitPeek("the request shows, and nothing can be done", func(p peek) bool {
			return strings.HasPrefix(p.Request.Text, "touch alone") && len(p.Can) == 0
		})
		r.refused("takes no prompt", "send", r.id, "SAY")
		r.refused("reconciler jump", "answer", r.id, "--request=r1", "--approve")
		_ = syscall.Kill(r.ownProcesses()[0], syscall.SIGKILL)
		r.term.approve(pi)
		r.completes("alone")

		r.step("after /new")
		r.term.press("C-u")
		r.term.prompt("/new")
		r.expect("pi idle")
		r.awaitPeek("it can take a prompt", func(p peek) bool { return slices.Contains(p.Can, "send") })
		r.reconciler("send", r.id, "new SAY")
		r.completes("new")
		r.term.kill()
		r.awaitOwnProcesses(0)
		r.expectNoProse()
	})
}

func TestControlClaudeModes(t *testing.T) {
	isolated(t, func(m *machine) {
		r := m.controlled(claude)
		r.step("a plan")
		r.term.press("BTab", "BTab") // by way of "accept edits", to which Claude would return
		r.term.await("plan mode on")
		r.refused("plan mode is on only from a prompt typed", "send", r.id, "untold SAY")
		r.term.prompt("planning SAY")
		r.completes("planning")
		r.term.press("BTab")
		r.awaitPeek("it refuses a prompt", func(p peek) bool { return strings.Contains(p.WhyNot, "plan mode is off") })
		r.term.press("BTab", "BTab", "BTab")
		r.term.await("plan mode on")
		const plan = "plan TOOL ExitPlanMode"
		r.reconciler("send", r.id, `TOOL ExitPlanMode {"plan": "x"}`) // the error names the file for the plan
		file := regexp.MustCompile(`/\S+/plans/\S+\.md`)
		planFile := file.FindString(r.awaitPeek("it names a file", func(p peek) bool { return file.MatchString(p.Reply) }).Reply)
		r.write(planFile, "Repaint the shed")
		proposed := r.ask(plan, "plan", "Repaint the shed")
		r.write("off.toml", "")
		if out := r.reconciler("peek", r.id, "--config=off.toml"); !strings.Contains(out, "(plan ExitPlanMode):\n  Repaint the shed") {
			r.Errorf("with control off, peek shows:\n%s", out)
		}
		r.answer(proposed, "--deny")
		r.completes("plan")
		r.term.await("plan mode on")

		r.step("an edited plan is another request, and its approval ends in the mode that asks")
		shown := r.ask(plan, "plan", "Repaint the shed")
		r.write(planFile, "Burn the shed")
		r.refused("not open", "answer", r.id, "--request", shown.ID, "--approve")
		r.answer(r.awaitRequest("plan", "Burn the shed"), "--approve")
		r.completes("plan")
		r.term.await("manual mode on")
		r.answer(r.ask(`edit TOOL Write {"file_path": "`+r.dir+`/new.txt", "content": "x"}`, "permission", "new.txt"), "--deny")
		r.completes("edit")

		r.step("work in the background is not offered for an interrupt")
		r.reconciler("send", r.id, "away SUB 600")
		r.term.await(model.Done("away"))
		r.awaitStreams(1)
		r.awaitPeek("it says why", func(p peek) bool {
			return !slices.Contains(p.Can, "interrupt") && strings.Contains(p.WhyNot, "background")
		})
		r.refused("background", "interrupt", r.id)
		r.model.Hurry()
		r.expect("claude idle completed")

		r.step("a background subagent's dialog shows, and is the keyboard's")
		r.reconciler("send", r.id, "parent SUB RUN touch child")
		r.term.await(claude.permission)
		r.awaitPeek("it shows the request", func(p peek) bool { return strings.HasPrefix(p.Request.Text, "touch child") && p.Request.ID == "" })
		r.term.approve(claude)
		r.expect("claude idle completed")
		r.expectFile("child", true)

		r.step("a stopped bridge holds up nothing")
		open := r.ask("hung RUN touch hung", "permission", "touch hung")
		bridge := r.ownProcesses()[0]
		_ = syscall.Kill(bridge, syscall.SIGSTOP)
		r.refused("does not respond", "answer", r.id, "--request", open.ID, "--deny")
		_ = syscall.Kill(bridge, syscall.SIGCONT)
		r.answer(open, "--approve") // more than Claude's ten seconds for a hook have passed
		r.completes("hung")

		r.step("an agent cannot approve")
		approve := "reconciler answer " + r.id + " --request r1 --approve 2>said"
		r.answer(r.ask("self RUN "+approve, "permission", approve), "--approve")
		r.completes("self")
		if said := r.run("cat", filepath.Join(r.dir, "said")); !strings.Contains(said, "agents do not approve agents") {
			r.Errorf("within the agent, answer says %q", said)
		}

		r.step("-p does not wait")
		headless := r.terminal(r.dir, claude.setUp(m, r.dir)...)
		headless.shell(claude.command + ` -p "printed RUN touch printed"`)
		headless.await(model.Done("printed"))
		r.expectFile("printed", false)
	})
}

func TestControlShowsAnEdit(t *testing.T) {
	for name, edit := range map[string]struct {
		agent
		call string
	}{
		"claude":    {claude, `Write {"file_path": "DIR/new.txt", "content": "fresh line"}`},
		"codex":     {codex, `exec_command {"cmd": "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: new.txt\n+fresh line\n*** End Patch\nEOF"}`},
		"opencode":  {opencode, `write {"filePath": "DIR/new.txt", "content": "fresh line"}`},
		"opencode2": {opencode2, `write {"path": "DIR/new.txt", "content": "fresh line"}`},
	} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				m.write(".config/opencode/opencode.jsonc", `{"permission": {"edit": "ask"}}`)
				r := m.controlled(edit.agent)
				open := r.ask("edit TOOL "+strings.ReplaceAll(edit.call, "DIR", r.dir), "permission", "fresh line")
				r.Log(open.Text)
				r.answer(open, "--approve")
				r.completes("edit")
				r.expectFile("new.txt", true)
			})
		})
	}
}

func TestControlCodexPlansAndLeftThreads(t *testing.T) {
	isolated(t, func(m *machine) {
		r := m.controlled(codex)
		r.step("a request of a thread that no terminal shows is marked")
		r.ask("left RUN touch left", "permission", "touch left")
		r.term.kill()
		left := r.awaitPeek("it is marked", func(p peek) bool { return strings.Contains(p.Request.Note, "no terminal shows") })
		r.answer(left.Request, "--deny")
		r.expect()

		r.step("its plan shows, but approving it would change the mode")
		r.term.shell(codex.command)
		r.term.await(codex.ready)
		r.term.press("BTab")
		r.term.await("Plan mode")
		r.term.prompt("proposed PLAN")
		r.awaitPeek("it shows the plan", func(p peek) bool {
			return p.Request.Kind == "plan" && p.Request.Text == model.Done("proposed") && len(p.Can) == 0
		})
		r.refused("takes no prompt", "send", r.id, "SAY")
	})
}

func TestControlMarksARequestThatIsOffScreen(t *testing.T) {
	for name, a := range map[string]agent{"opencode": opencode, "opencode2": opencode2, "kilo": kilo} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				r := m.controlled(a)
				r.ask("left RUN touch left", "permission", "touch left")
				r.awaitPeek("it is not marked", func(p peek) bool { return p.Request.ID != "" && p.Request.Note == "" })
				r.term.press("C-x", "n")
				r.awaitPeek("it is marked", func(p peek) bool { return strings.Contains(p.Request.Note, "not be on any screen") })
			})
		})
	}
}

func TestControlFollowsOpenCodesCommandLine(t *testing.T) {
	isolated(t, func(m *machine) {
		r := m.controlled(opencode.with("--agent plan"))
		r.reconciler("send", r.id, "first SAY")
		r.completes("first")
		r.term.kill()
		r.term.shell(opencode.command + " --continue")
		r.term.await(model.Done("first"))
		r.awaitPeek("it can take a prompt", func(p peek) bool { return slices.Contains(p.Can, "send") })
		r.reconciler("send", r.id, "second SAY")
		r.completes("second")
		if screen := r.term.screen(); strings.Count(screen, "Plan ·") != 3 {
			r.Errorf("want both replies in one session, in Plan:\n%s", screen)
		}

		r.step("a newer session in the folder is not the one that it continued")
		r.term.kill()
		r.term.shell(opencode.command + " --continue")
		r.term.await(model.Done("second"))
		r.awaitPeek("it can take a prompt", func(p peek) bool { return slices.Contains(p.Can, "send") })
		neighbour := r.start(opencode, r.dir)
		neighbour.prompt("neighbour SAY")
		neighbour.await(model.Done("neighbour"))
		r.reconciler("send", r.id, "third SAY")
		r.term.await(model.Done("third"))
		if strings.Contains(r.model.Asked("third"), "neighbour SAY") {
			r.Error("the prompt joined the other terminal's conversation")
		}
	})
}

func TestPeekWithControlOff(t *testing.T) {
	for _, a := range []agent{claude, codex, pi, gemini, qwen, copilot} {
		t.Run(a.tool, func(t *testing.T) {
			isolated(t, func(m *machine) {
				r := m.remote(a, "")
				r.term.prompt("looked RUN touch made")
				r.awaitPeek("it shows the request", func(p peek) bool {
					inLog := strings.Contains(p.Request.Text, "touch made") || a.tool == "gemini"
					return inLog && strings.Contains(p.Screen, a.permission) && len(p.Can) == 0
				})
				r.term.approve(a)
				r.completes("looked")
				r.term.prompt("broken FAIL")
				r.showsError("broken")
				r.awaitOwnProcesses(0)
			})
		})
	}
}

func TestClaudeWithReadOnlySettings(t *testing.T) {
	isolated(t, func(m *machine) {
		m.write("store/settings.json", "{}")
		m.run("chmod", "-R", "a-w", "store")
		m.write(".claude/.keep", "")
		m.run("ln", "-s", "../store/settings.json", ".claude/settings.json")
		r := m.remote(claude, "")
		r.term.prompt("SLOW 600")
		r.awaitStreams(1)
		r.term.interrupt(claude)
		r.expect("claude idle interrupted")
		r.term.prompt("FAIL")
		r.expect("claude idle failed")
		r.reconciler("once", "--check")
		r.reconciler("uninstall")
		if _, err := os.Stat(".claude/skills/reconciler"); err == nil {
			r.Error("the plugin folder is left")
		}
	})
}

// TestAnswerTimes measures what docs/control.md states. It asserts no speed.
func TestAnswerTimes(t *testing.T) {
	for name, a := range map[string]agent{"claude": claude, "codex": codex, "opencode": opencode, "opencode2": opencode2, "kilo": kilo} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				r := m.controlled(a)
				var took []time.Duration
				for n := range 20 {
					label := fmt.Sprint("n", n, "x")
					open := r.ask(label+" RUN touch "+label, "permission", label)
					began := time.Now()
					r.answer(open, "--approve")
					took = append(took, time.Since(began))
					r.awaitPeek("the turn is over", func(p peek) bool { return strings.Contains(p.Reply, model.Done(label)) })
					r.expectFile(label, true)
				}
				slices.Sort(took)
				r.Logf("answer: median %v, 95th percentile %v", took[9].Round(time.Millisecond), took[18].Round(time.Millisecond))
			})
		})
	}
}
