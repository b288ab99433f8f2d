//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/hack/model"
)

type foundSession struct {
	ID, Tool, Dir, Repo string
	Matches             []struct{ Role, Text string }
}

func (m *machine) search(args ...string) []foundSession {
	m.Helper()
	report := fixture.Decode[struct {
		Errors   []any
		Sessions []foundSession
	}](m, m.reconciler(append([]string{"search", "--json"}, args...)...))
	if len(report.Errors) > 0 {
		m.Errorf("search: %v", report.Errors)
	}
	return report.Sessions
}

// log returns a conversation in few words: a prompt's label, "=label" for its reply, a call's text in brackets, and the marks.
// Anything else is whole, so that it shows in a difference.
func (m *machine) log(id string) string {
	m.Helper()
	log := fixture.Decode[struct {
		Messages []struct{ Role, Text, Mark, Time string }
	}](m, m.reconciler("log", "--json", id))
	var words []string
	for _, message := range log.Messages {
		word := fmt.Sprintf("%s:%q", message.Role, message.Text)
		done := doneReply.FindStringSubmatch(message.Text)
		typed := typedPrompt.FindStringSubmatch(message.Text)
		switch {
		case message.Time == "":
			word += " with no time"
		case message.Mark == "error" && strings.Contains(message.Text, model.Refused("")):
			word = "error"
		case message.Mark != "" && message.Mark != "error":
			word = message.Mark
		case message.Role == "tool":
			word = "[" + filepath.Base(message.Text) + "]"
		case message.Role == "user" && typed != nil:
			word = typed[1]
		case message.Role == "assistant" && done != nil:
			word = "=" + done[1]
		case message.Role == "assistant" && strings.HasPrefix(message.Text, "## Objective"):
			word = "=unscripted" // A summary has hidden the prompt from the script.
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

var doneReply = regexp.MustCompile(model.Done(`(\w+)$`))

var typedPrompt = regexp.MustCompile(`^"?(?:USE [0-9 ]+)?(\w+) (?:SAY|FAIL|(?:RUN|SUB|TOOL) .*?)"?$`)

// expectLogs waits until the stored sessions, the oldest first, have these conversations.
func (m *machine) expectLogs(want ...string) {
	m.Helper()
	m.until(func() error {
		var got []string
		for _, session := range slices.Backward(m.search()) {
			got = append(got, m.log(session.ID))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			return fmt.Errorf("the logs differ (-want +got):\n%s\ngot %q", diff, got)
		}
		return nil
	})
}

// write is a prompt that has an agent write notes.txt with its own tool.
func write(tool, pathArgument, dir string) string {
	return fmt.Sprintf(`'second TOOL %s {"%s": "%s/notes.txt", "content": "Größe"}'`, tool, pathArgument, dir)
}

// Each story begins with "first RUN echo hello", and has "second" write a file.
func TestLogIsWhatWasTypedAndAnswered(t *testing.T) {
	for name, story := range map[string]func(*machine, string){
		"claude": claudeLog, "codex": codexLog, "pi": piLog, "gemini": geminiLog, "qwen": qwenLog, "kimi": kimiLog, "grok": grokLog,
		"opencode": openCodeLog(opencode, "filePath", "compaction =unscripted fifth =fifth"), "kilo": openCodeLog(kilo, "filePath", "fifth compaction =fifth"),
		"opencode2": openCodeLog(opencode2, "path", "fifth compaction =unscripted"),
		"cline":     clineLog, "copilot": copilotLog,
	} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				dir := m.repo("app")
				m.model.Meter() // which also makes its summaries long enough for Grok
				story(m, dir)
				m.checkSearch(dir)
			})
		})
	}
}

func (m *machine) checkSearch(dir string) {
	found := m.search("ECHO HELLO")
	if len(found) == 0 {
		m.Fatal("the command is not found")
	}
	if first := found[len(found)-1]; first.Dir != dir || first.Repo != "acme/app" || len(first.Matches) != 2 {
		m.Errorf("got %+v, want a prompt and a call in %s", first, dir)
	}
	if len(m.search("--file", "notes.txt")) == 0 || len(m.search("GRÖßE")) == 0 {
		m.Error("the file that was written, or its content, is not found")
	}
	for _, metadata := range []string{"timestamp", "assistant", "system-reminder", "environment_context"} {
		if found := m.search(metadata); len(found) > 0 {
			m.Errorf("%q matches %+v", metadata, found)
		}
	}
	reply := fixture.Decode[struct{ Reply string }](m, m.reconciler("peek", "--json", found[0].ID)).Reply
	if !strings.Contains(reply, model.Done("")) && !strings.Contains(reply, model.Refused("")) {
		m.Errorf("peek gives the reply %q", reply)
	}
}

const opening = "first [echo hello] =first second [notes.txt] =second "

func claudeLog(m *machine, dir string) {
	const forkID = "00000000-0000-4000-8000-000000000001"
	const command = "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1 claude --allowedTools=Bash,Write -p "
	m.headless(claude, dir, command+`"first RUN echo hello"`)
	m.headless(claude, dir, command+"--continue "+write("Write", "file_path", dir))
	m.headless(claude, dir, command+`--continue "third SUB errand SAY"`)
	m.headless(claude, dir, command+`--continue --fork-session --session-id `+forkID+` "fourth SAY"`)
	m.headless(claude, dir, command+`--continue /compact`)
	m.headless(claude, dir, command+`--continue "fifth FAIL" || true`)
	original := opening + "third subagent =third"
	fork := original + " fourth =fourth compaction fifth error"
	m.expectLogs(original, fork)

	term := m.start(claude.with("--resume "+forkID), dir)
	term.turn("dropped", "SAY")
	term.prompt("/rewind")
	term.await("(current)")
	term.press("Up", "Enter")
	term.await("Restore conversation")
	term.press("Enter")
	term.awaitGone(model.Done("dropped"))
	term.press("C-u")
	term.turn("sixth", "SAY")
	m.expectLogs(original, fork+" sixth =sixth")
}

func codexLog(m *machine, dir string) {
	const command = `codex exec -s danger-full-access `
	m.headless(codex, dir, command+`'first TOOL exec_command {"cmd": "echo hello"}'`)
	patch := `apply_patch <<E\n*** Begin Patch\n*** Add File: notes.txt\n+Größe\n*** End Patch\nE`
	m.headless(codex, dir, command+`resume --last 'second TOOL exec_command {"cmd": "`+patch+`"}'`)
	term := m.start(codex.with("resume --last --include-non-interactive --no-daemon"), dir)
	term.turn("third", "SUB errand SAY")
	term.prompt("/fork")
	term.await("Use current Git worktree")
	term.press("Enter")
	term.await("forked from")
	term.turn("fourth", "SAY")
	term.prompt("/compact")
	term.await("Context compacted")
	term.prompt("fifth FAIL")
	original := opening + "third subagent =third"
	fork := original + " fourth =fourth compaction fifth error"
	m.expectLogs(original, fork)

	term.turn("dropped", "SAY")
	term.press("Escape")
	term.await("again to edit previous message")
	term.press("Escape")
	term.await("↵ rewind")
	term.press("Enter")
	term.awaitGone(model.Done("dropped"))
	term.press("C-u")
	term.turn("sixth", "SAY")
	m.expectLogs(original, fork+" sixth =sixth")
}

// Version 1 compacts after the turn that fills its context, and then tells the model to go on, which the
// script answers. Kilo and version 2 compact at the next prompt.
func openCodeLog(a agent, pathArgument, compacted string) func(*machine, string) {
	return func(m *machine, dir string) {
		command := a.command + " run --auto "
		m.headless(a, dir, command+`first RUN echo hello`)
		m.headless(a, dir, "echo "+write("write", pathArgument, dir)+" | "+command+"--continue")
		m.headless(a, dir, command+`--continue third SUB errand SAY`)
		// A full context makes it compact.
		m.headless(a, dir, command+`--continue --fork USE 1000 50 198000 0 fourth SAY`)
		m.headless(a, dir, command+`--continue fifth SAY`)
		m.headless(a, dir, command+`--continue sixth FAIL || true`)
		original := opening + "third subagent =third"
		m.expectLogs(original, original+" fourth =fourth "+compacted+" sixth error")
	}
}

func piLog(m *machine, dir string) {
	m.write(".pi/agent/settings.json", `{"defaultProvider": "local", "defaultModel": "scripted", "compaction": {"keepRecentTokens": 1}}`)
	m.headless(pi, dir, `pi -p "first RUN echo hello"`)
	m.headless(pi, dir, `pi -p --continue `+write("write", "path", dir))
	m.headless(pi, dir, `pi -p --continue "USE 1000 50 120000 0 third SAY"`)
	m.headless(pi, dir, `pi -p --fork ~/.pi/agent/sessions/*/*.jsonl "fourth FAIL" || true`)
	original := opening + "third =third compaction"
	m.expectLogs(original, original+" fourth error")
}

// Gemini has no fork.
func geminiLog(m *machine, dir string) {
	const command = "gemini --yolo --resume latest -p "
	m.headless(gemini, dir, `gemini --yolo -p "first RUN echo hello"`)
	m.headless(gemini, dir, command+write("write_file", "file_path", dir))
	m.headless(gemini, dir, command+`"third SUB errand SAY"`)
	m.headless(gemini, dir, command+`"USE 1000 50 900000 0 fourth RUN true"`)
	m.headless(gemini, dir, command+`"fifth SAY"`)
	m.expectLogs(opening + "third subagent =third fourth [true] compaction =fourth fifth =fifth")
}

func qwenLog(m *machine, dir string) {
	m.headless(qwen, dir, `qwen --yolo -p "first RUN echo hello"`)
	m.headless(qwen, dir, `qwen --yolo --continue -p `+write("write_file", "file_path", dir))
	m.headless(qwen, dir, `qwen --yolo --continue -p "third SUB errand SAY"`)
	term := m.start(qwen.with("--continue"), dir)
	// It takes input before it has loaded its commands.
	term.press("-l", "/branch")
	term.await("Fork the current conversation")
	term.press("Enter")
	term.await("Branched")
	term.turn("fourth", "SAY")
	term.prompt("/compress")
	original := opening + "third subagent =third"
	m.expectLogs(original, original+" fourth =fourth compaction")
	term.prompt("fifth FAIL")
	m.expectLogs(original, original+" fourth =fourth compaction fifth error")
}

func kimiLog(m *machine, dir string) {
	m.headless(kimi, dir, `kimi -p "first RUN echo hello"`)
	m.headless(kimi, dir, `kimi --continue -p `+write("Write", "path", dir))
	m.headless(kimi, dir, `kimi --continue -p 'third TOOL Agent {"prompt": "errand SAY", "description": "Errand"}'`)
	fork := regexp.MustCompile(`session_\S+`).FindString(m.headless(kimi, dir, `kimi fork --yes | grep -o 'Forked to [^ ]*'`))
	m.headless(kimi, dir, `kimi --session `+fork+` -p "USE 1000 50 255000 0 fourth SAY"`)
	m.headless(kimi, dir, `kimi --session `+fork+` -p "fifth SAY"`)
	m.headless(kimi, dir, `kimi --session `+fork+` -p "sixth FAIL" || true`)
	original := opening + "third subagent =third"
	m.expectLogs(original, original+" fourth =fourth fifth compaction =unscripted sixth error")
}

func grokLog(m *machine, dir string) {
	const command = "grok --always-approve --continue -p "
	m.headless(grok, dir, `grok --always-approve -p "first RUN echo hello"`)
	m.headless(grok, dir, command+write("write", "file_path", dir))
	m.headless(grok, dir, command+`"third SUB errand SAY"`)
	m.headless(grok, dir, command+`"fourth SAY" --fork-session`)
	m.headless(grok, dir, command+`/compact`)
	m.headless(grok, dir, command+`"fifth FAIL" || true`)
	original := opening + "third subagent =third"
	m.expectLogs(original, original+" fourth =fourth compaction fifth error")
}

func clineLog(m *machine, dir string) {
	term := m.start(cline.with("--auto-approve true"), dir)
	term.turn("first", "RUN echo hello")
	term.turn("second", `TOOL editor {"path": "`+dir+`/notes.txt", "new_text": "Größe"}`)
	term.prompt("third FAIL")
	m.expectLogs(opening + "third error")
}

func copilotLog(m *machine, dir string) {
	const command = "copilot --allow-all "
	m.need("copilot")
	m.headless(copilot, dir, command+`-p "first RUN echo hello"`)
	m.headless(copilot, dir, command+`--continue -p 'second TOOL create {"path": "`+dir+`/notes.txt", "file_text": "Größe"}'`)
	term := m.start(copilot.with("--continue"), dir)
	term.prompt("/compact")
	m.expectLogs(opening + "compaction")
	term.prompt("third FAIL")
	m.expectLogs(opening + "compaction third error")
}

func TestAWorkingAgentShowsItsCall(t *testing.T) {
	for _, a := range []agent{claude, codex, opencode} {
		t.Run(a.tool, func(t *testing.T) {
			isolated(t, func(m *machine) {
				dir, command := m.repo("app"), m.longCommand()
				m.configure(`notify = {on = ["stuck"], stuck_after = "2s", desktop = false, command = ["sh", "-c", "cat >>~/alerts"]}`)
				m.install(a, dir)
				term := m.start(a, dir)
				term.prompt("first RUN " + command.line)
				term.approve(a)
				command.awaitStart()
				id := m.expect(a.tool + " working")[0].ID
				m.terminal(dir).shell("reconciler run")
				follower := m.terminal(dir)
				follower.shell("reconciler log --follow " + id)
				m.until(func() error {
					long := m.reconciler("who", "--long", "--json")
					alerts, _ := os.ReadFile("alerts")
					if !regexp.MustCompile(`"activity":{"tool":"(Bash|bash|exec_command)","since"`).MatchString(long) || !bytes.Contains(alerts, []byte(`"stuck":{"since"`)) {
						return fmt.Errorf("the list is %s, and the alerts are %q", long, alerts)
					}
					return nil
				})
				command.finish()
				follower.await(model.Done("first"))
			})
		})
	}
}
