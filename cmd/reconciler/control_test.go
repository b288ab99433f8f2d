package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/system/process"
)

// controlled is a home with control on, and one stand-in for Claude Code that has a bridge.
type controlled struct {
	*fixture.Home
	t      *testing.T
	plugin *fixture.ControlPlugin
	id     string
}

func newControlled(t *testing.T) controlled {
	t.Parallel()
	if err := control.CheckNotFromAgent(0, nil); err != nil {
		fixture.Unable(t, err)
	}
	home := fixture.NewConfinedHome(t, fixture.ControlOn)
	plugin := home.StartClaude(home.Path("app")).StartControl()
	return controlled{home, t, plugin, string(home.Only().ID)}
}

func (c controlled) peek() control.Peek {
	c.t.Helper()
	return fixture.Decode[control.Peek](c.t, c.OK("peek", c.id, "--json"))
}

// fails runs a command that must exit with a code, say why, and give the agent nothing.
func (c controlled) fails(code int, why string, args ...string) {
	c.t.Helper()
	before := len(c.plugin.Taken())
	result := c.Run(args...)
	if result.Code != code {
		c.t.Errorf("%v exits %d, want %d", args, result.Code, code)
	}
	fixture.WantIn(c.t, result.Stderr, why)
	if taken := c.plugin.Taken(); len(taken) != before {
		c.t.Errorf("%v gave the agent %+v", args, taken[before:])
	}
}

func (c controlled) socket() string {
	c.t.Helper()
	found, _ := filepath.Glob(c.Path(".local/state/reconciler/control/*"))
	if len(found) != 1 {
		c.t.Fatalf("the sockets are %q, want one", found)
	}
	return found[0]
}

func (c controlled) awaitBridgeExit() {
	c.t.Helper()
	fixture.Eventually(c.t, "the bridge exits", func() bool {
		_, alive := process.NewTable().Get(c.plugin.BridgePID)
		return !alive
	})
}

func colourQuestions(multiple ...bool) fixture.Fields {
	var questions []fixture.Fields
	for _, m := range multiple {
		questions = append(questions, fixture.Fields{"question": "Which colour?", "multiSelect": m, "options": []fixture.Fields{{"label": "Green"}, {"label": "Amber"}}})
	}
	return fixture.Fields{"questions": questions}
}

func TestAnAnswerReachesOnlyTheRequestThatItNames(t *testing.T) {
	c := newControlled(t)
	c.plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "echo one >> auth.go"})
	c.plugin.Ask("r2", "permission", "Bash", fixture.Fields{"command": "rm -rf \u202eREADME\x1b[2K"})
	want := control.Peek{
		Version: 1, ID: c.Only().ID, Can: []control.Action{"answer", "interrupt"},
		Request: &control.Request{ID: "r1", Kind: "permission", Tool: "Bash", Text: "echo one >> auth.go"},
		Queued:  []control.Request{{ID: "r2", Kind: "permission", Tool: "Bash", Text: "rm -rf <U+202E>README<U+001B>[2K"}},
	}
	if diff := cmp.Diff(want, c.peek()); diff != "" {
		t.Error(diff)
	}
	fixture.WantIn(t, c.OK("peek", c.id), "Request r2 (permission Bash):\n  rm -rf <U+202E>README")

	c.fails(2, "--request is required", "answer", c.id, "--approve")
	c.fails(2, "no terminal", "answer", c.id)
	c.fails(2, "only one of them", "answer", c.id, "--request=r1", "--approve", "--deny")
	c.fails(2, "only with a denial", "answer", c.id, "--request=r1", "--approve", "--message=x")
	c.fails(2, "no question", "answer", c.id, "--request=r1", "--choice=1")
	c.fails(1, "takes no prompt", "send", c.id, "hello")
	c.plugin.Withdraw("r1")
	c.fails(1, "not open", "answer", c.id, "--request=r1", "--approve")

	c.OK("answer", c.id, "--request=r2", "--deny", "--message=Keep it")
	if got := fmt.Sprint(c.plugin.Taken()); got != "[{answer  {r2 Keep it false []}}]" {
		t.Errorf("the agent got %s", got)
	}
}

func TestQuestionsTakeOneReplyEach(t *testing.T) {
	c := newControlled(t)
	c.plugin.Ask("r1", "question", "AskUserQuestion", colourQuestions(false, true, false))
	answer := []string{"answer", c.id, "--request=r1"}
	c.fails(2, "is a question", append(answer, "--approve")...)
	c.fails(2, "3, not 1", append(answer, "--choice=1")...)
	c.fails(2, "no choice 0", append(answer, "--choice=0", "--choice=1", "--choice=1")...)
	c.fails(2, "no choice 3", append(answer, "--choice=3", "--choice=1", "--choice=1")...)
	c.fails(2, "takes one choice", append(answer, "--choice=1,2", "--choice=1", "--choice=1")...)
	c.OK(append(answer, "--choice=2", "--choice=2,1", "--text=Teal")...)
	if diff := cmp.Diff([][]string{{"Amber"}, {"Green", "Amber"}, {"Teal"}}, c.plugin.Taken()[0].Decision.Answers); diff != "" {
		t.Error(diff)
	}
}

func TestAnswerAsksOnATerminal(t *testing.T) {
	c := newControlled(t)
	tmux := c.Tmux(t, "answer")
	ask := func() fixture.Pane {
		return tmux.Session(100, 20, fixture.Quote(fixture.Binary(t))+" answer "+c.id+"; echo exit $?; read -r line")
	}
	c.plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "make"})
	pane := ask()
	pane.Await("make", "Approve this once?")
	c.plugin.Withdraw("r1")
	c.plugin.Ask("r2", "question", "AskUserQuestion", colourQuestions(false))
	pane.Press("y", "Enter")
	pane.Await("not open", "exit 1")

	pane = ask()
	pane.Await("2. Amber", "Enter leaves it")
	pane.Press("2", "Enter")
	pane.Await("exit 0")
	if got := fmt.Sprint(c.plugin.Taken()); got != "[{answer  {r2  true [[Amber]]}}]" {
		t.Errorf("the agent got %s", got)
	}
}

func TestSendAndInterrupt(t *testing.T) {
	c := newControlled(t)
	c.fails(1, "no turn", "interrupt", c.id)
	c.fails(2, "is empty", "send", c.id, " ")
	c.fails(2, "control character", "send", c.id, "a\x1b[201~")
	send := func(input string) fixture.Result {
		cmd := c.Command(fixture.Binary(t), "send", c.id, "-")
		cmd.Stdin = strings.NewReader(input)
		return fixture.Finish(t, cmd)
	}
	fixture.WantIn(t, send(strings.Repeat("x", control.MaxPrompt+1)).Stderr, "over 1 MiB")
	send("\uFEFFone\r\ntwo\r\n")
	if can := c.peek().Can; !slices.Equal(can, []control.Action{"send", "interrupt"}) {
		t.Errorf("at work it can %v", can)
	}
	c.OK("interrupt", c.id)
	if diff := cmp.Diff([]fixture.Order{{Op: "send", Text: "one\ntwo"}, {Op: "interrupt"}}, c.plugin.Taken()); diff != "" {
		t.Error(diff)
	}

	var actions []string
	for line := range strings.Lines(c.Read(".local/state/reconciler/actions.jsonl")) {
		fixture.KeepsFields(t, "testdata/action.json", line)
		entry := fixture.Decode[map[string]any](t, line)
		actions = append(actions, fmt.Sprintln(entry["id"] == c.id, entry["action"], entry["interface"], entry["confirmed"]))
	}
	if diff := cmp.Diff([]string{"true interrupt cli false\n", "true send cli true\n", "true interrupt cli true\n"}, actions); diff != "" {
		t.Error(diff)
	}
}

func TestNothingIsDoneThatCannotBeJournalled(t *testing.T) {
	c := newControlled(t)
	fixture.Must(t, os.Mkdir(c.Path(".local/state/reconciler/actions.jsonl"), 0o700))
	c.fails(1, "could not be journalled", "send", c.id, "hello")
}

func TestAgentsDoNotApproveAgents(t *testing.T) {
	c := newControlled(t)
	c.plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "make"})
	approve := fixture.Quote(fixture.Binary(t)) + " answer " + c.id + " --request r1 --approve"

	c.Start("aider", c.Path("app")).Do("! sh -c " + fixture.Quote(approve) + " 2>" + fixture.Quote(c.Path("said")))
	fixture.WantIn(t, c.Read("said"), "agents do not approve agents", "aider")

	wrapped := c.Command(fixture.Binary(t), "wrap", "--tool", "job", "--", "sh", "-c",
		"until "+fixture.Quote(fixture.Binary(t))+" who --json | grep -q '\"job\"'; do :; done; "+approve+"; exit")
	wrapped.Dir = c.Path("app")
	fixture.WantIn(t, fixture.Finish(t, wrapped).Stderr, "agents do not approve agents")

	// A program that goes straight to the socket is refused by the bridge.
	self, err := os.Executable()
	fixture.Must(t, err)
	c.Start("aider", c.Path("app")).Do(fmt.Sprintf("CONTROL_SOCKET=%s %s -test.run '^TestApproveAtTheSocket$' >%s",
		fixture.Quote(c.socket()), fixture.Quote(self), fixture.Quote(c.Path("said"))))
	fixture.WantIn(t, c.Read("said"), "from-agent")
	if taken := c.plugin.Taken(); len(taken) > 0 {
		t.Errorf("the agent got %+v", taken)
	}
}

// TestApproveAtTheSocket is a program for TestAgentsDoNotApproveAgents to run.
func TestApproveAtTheSocket(t *testing.T) {
	socket := os.Getenv("CONTROL_SOCKET")
	if socket == "" {
		t.Skip("it runs only as another test's child")
	}
	t.Chdir(filepath.Dir(socket))
	conn, err := net.Dial("unix", filepath.Base(socket))
	fixture.Must(t, err)
	defer conn.Close()
	fixture.Must(t, json.NewEncoder(conn).Encode(fixture.Fields{
		"version": 1, "op": "answer", "deadline": time.Now().Add(time.Minute).UnixMilli(), "decision": fixture.Fields{"request": "r1", "approve": true},
	}))
	var result fixture.Fields
	fixture.Must(t, json.NewDecoder(conn).Decode(&result))
	fmt.Println(result["error"])
}

func TestTheSocketIsPrivateAndEndsWithItsAgent(t *testing.T) {
	c := newControlled(t)
	socket := c.socket()
	fixture.Must(t, os.RemoveAll(filepath.Dir(socket)))
	fixture.Eventually(t, "the socket is made again", func() bool { return len(c.peek().Can) > 0 })
	for path, want := range map[string]os.FileMode{socket: 0o600, filepath.Dir(socket): 0o700} {
		info, err := os.Stat(path)
		fixture.Must(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has the mode %v, want %v", path, info.Mode(), want)
		}
	}
	c.plugin.Kill()
	c.awaitBridgeExit()
	if _, err := os.Stat(socket); err == nil {
		t.Error("the socket is still there")
	}
}

func TestAKilledBridgeIsReported(t *testing.T) {
	c := newControlled(t)
	c.plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "make"})
	fixture.Must(t, syscall.Kill(c.plugin.BridgePID, syscall.SIGKILL))
	c.awaitBridgeExit()
	c.fails(1, "has ended", "answer", c.id, "--request=r1", "--approve")
	if can := c.peek().Can; len(can) > 0 {
		t.Errorf("it can %v", can)
	}
}

func TestAnAgentThatDiedCanBeLookedAtButTakesNothing(t *testing.T) {
	c := newControlled(t)
	c.plugin.SetStatus("busy", "")
	c.plugin.Kill()
	fixture.WantIn(t, c.peek().WhyNot, "it has ended")
	c.fails(1, "it has ended", "send", c.id, "hello")
}

func TestControlIsOffUntilTurnedOn(t *testing.T) {
	c := newControlled(t)
	c.OK("once")
	c.Configure("allow.paths = ['~']\n")
	for _, args := range [][]string{{"answer", c.id, "--request=r1", "--approve"}, {"send", c.id, "hello"}, {"interrupt", c.id}} {
		c.fails(1, "[control]\nenabled = true", args...)
	}
	c.OK("once")
	c.awaitBridgeExit()
	for path := range c.Tree() {
		if strings.Contains(path, "skills/reconciler/") && strings.Contains(filepath.Base(path), ".") || strings.HasSuffix(path, ".sock") {
			t.Errorf("%s is left", path)
		}
	}
}

func TestAnAgentWithNoChannelIsOfferedJump(t *testing.T) {
	c := newControlled(t)
	c.StartInTerminal("aider", c.Path("app"))
	c.id = string(c.Only("--tool=aider").ID)
	c.fails(1, "reconciler jump "+c.id[:8], "send", c.id, "hello")
	fixture.WantIn(t, c.OK("peek", c.id, "--json"), `"can":[]`)
}

const claudeTranscript = `{"type":"user","message":{"role":"user","content":"go"}}
{"type":"assistant","message":{"id":"m1","content":[{"type":"text","text":"I will %[1]s"}]}}
{"type":"assistant","message":{"id":"m1","content":[{"type":"tool_use","id":"t1","name":"Bash","input":{"command":"run %[1]s"}}]}}
{"type":"ai-title","aiTitle":"About %[1]s"}
`

func (c controlled) writeTranscript(word string) {
	c.Write(".claude/projects/app/"+c.plugin.SessionID+".jsonl", fmt.Sprintf(claudeTranscript, word))
}

func TestPeekReadsTheLogWithControlOff(t *testing.T) {
	c := newControlled(t)
	c.Configure("allow.paths = ['~']\n")
	c.writeTranscript("it")
	if peek := c.peek(); peek.Title+", "+peek.Reply != "About it, I will it" {
		t.Errorf("at rest: %+v", peek)
	}
	c.plugin.SetStatus("waiting", "permission prompt")
	if diff := cmp.Diff(&control.Request{Kind: "permission", Tool: "Bash", Text: "run it"}, c.peek().Request); diff != "" {
		t.Error(diff)
	}
}

// The canary goes through every command that handles text, and must come out only where peek shows it.
func TestControlKeepsNoProse(t *testing.T) {
	const canary = "xanthic-canary"
	c := newControlled(t)
	daemon := c.StartDaemon("--interval=100ms")
	c.writeTranscript(canary)
	fixture.WantIn(t, c.OK("peek", c.id), "About "+canary, "I will "+canary)
	outputs := []any{c.Run("send", c.id, canary)}
	c.plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": canary})
	c.plugin.Ask("r2", "question", "AskUserQuestion", colourQuestions(false))
	fixture.WantIn(t, c.OK("peek", c.id, "--json"), `"text":"`+canary)
	for _, args := range []string{"who --long", "who --json", "doctor", "once --json", "history --json", "send " + c.id + " " + canary} {
		outputs = append(outputs, c.Run(strings.Fields(args)...))
	}
	c.Configure("allow.paths = ['~']\nprivacy.show_text = false\n" + fixture.ControlOn)
	outputs = append(outputs, c.OK("peek", c.id), c.OK("peek", c.id, "--json"),
		c.OK("answer", c.id, "--request=r1", "--deny", "--message", canary), c.Run("answer", c.id, "--request=r2", "--text", canary),
		c.OK("interrupt", c.id), c.OK("peek", c.id, "--json"))
	daemon.Stop(syscall.SIGTERM)

	stored := fixture.Finish(t, c.Command("grep", "-r", "", ".local", ".config")).Stdout
	fixture.WantIn(t, stored, "actions.jsonl")
	for _, output := range append(outputs, stored, daemon.Log()) {
		if text := fmt.Sprint(output); strings.Contains(text, canary) {
			t.Errorf("the canary is in: %s", text)
		}
	}
}

func TestAnEditorsSessionGetsNoAdviceThatWouldFail(t *testing.T) {
	c := newControlled(t)
	session := c.StartClaude(c.Path("app"))
	session.Set(fixture.Fields{"entrypoint": "sdk-ts"})
	result := c.Run("send", string(c.Only("--native-id", session.SessionID).ID), "hello")
	if !strings.Contains(result.Stderr, "such as an editor") || strings.Contains(result.Stderr, "`reconciler ") {
		t.Errorf("got %q, want the reason and no command", result.Stderr)
	}
}
