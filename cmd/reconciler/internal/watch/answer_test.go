package watch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

func newControlledHome(t *testing.T, settings string) *fixture.Home {
	if err := control.CheckNotFromAgent(0, nil); err != nil {
		fixture.Unable(t, err)
	}
	return newHome(t, fixture.ControlOn+settings)
}

func bash(command string) fixture.Fields { return fixture.Fields{"command": command} }

// pressCalmly presses a key as a person would after reading. It leaves the keyboard alone for longer than
// the guard first, and does so again if the key was still too soon.
func pressCalmly(pane fixture.Pane, key string, then ...string) {
	for {
		pane.Press("F9") // any key clears the last message, and this one does nothing else
		pane.Until("the last message to go", func(screen string) bool { return !strings.Contains(screen, "just changed") })
		<-time.After(guardTime + guardTime/4)
		pane.Press(key)
		screen := pane.Until("the effect of "+key, func(screen string) bool {
			return strings.Contains(screen, then[0]) || strings.Contains(screen, "just changed")
		})
		if strings.Contains(screen, then[0]) {
			pane.Await(then...)
			return
		}
	}
}

func wantTaken(t *testing.T, plugin *fixture.ControlPlugin, want string) {
	t.Helper()
	if got := fmt.Sprint(plugin.Taken()); got != want {
		t.Errorf("the agent got %s, want %s", got, want)
	}
}

func TestAKeyJustAfterTheRequestChangedDoesNothing(t *testing.T) {
	home := newControlledHome(t, "")
	harmless, harmful := home.StartClaude("app").StartControl(), home.StartClaude("app").StartControl()
	harmless.Ask("r1", "permission", "Bash", bash("echo one >> auth.go"))
	harmless.Set(fixture.Fields{"statusUpdatedAt": time.Now().Add(-time.Minute).UnixMilli()}) // so that it is first
	harmful.Ask("r2", "permission", "Bash", bash("rm -rf \u202eREADME"))
	pane := open(t, home, 100, 30, "reconciler watch")
	pane.Await("Bash: echo one", "Bash: rm -rf <U+202E>README", "│ echo one >> auth.go", "y approve")
	pane.Press("j", "y")
	pane.Await("│ rm -rf <U+202E>README", requestChanged)
	wantTaken(t, harmful, "[]")

	pressCalmly(pane, "n", "saying:")
	pane.Press("Keep it", "Enter")
	pane.Await("│ echo one >> auth.go", "Denied")
	wantTaken(t, harmful, "[{answer  {r2 Keep it false []}}]")
	pressCalmly(pane, "y", "Approved")
	wantTaken(t, harmless, "[{answer  {r1  true []}}]")
}

// asker is a model with one waiting agent and a clock that the test moves.
type asker struct {
	*model
	time  time.Time
	agent agent.Agent
}

func newAsker(t *testing.T) *asker {
	a := &asker{model: newTestModel(t), time: time.Now()}
	a.agent = agent.Agent{ID: agent.NewID("bot", "a"), Tool: "bot", Status: agent.Status{State: agent.NeedsInput}}
	a.clock = func() time.Time { return a.time }
	a.handle(tea.WindowSizeMsg{Width: 40, Height: 20})
	a.handle(newUpdateMsg(reconcile.Update{Snapshot: reconcile.Snapshot{Agents: []agent.Agent{a.agent}}}, reconcile.Filter{}))
	return a
}

func (a *asker) ask(id, text string) {
	request := &control.Request{ID: id, Kind: control.KindPermission, Tool: "Bash", Text: text}
	a.handle(peeked{momentOf(a.agent), control.Peek{Request: request, Can: []control.Action{control.ActionAnswer}}})
	a.draw()
}

// sends presses a key after a time, and reports whether that began an action.
func (a *asker) sends(key rune, after time.Duration) bool {
	a.time = a.time.Add(after)
	cmd := a.handle(tea.KeyPressMsg{Code: key, Text: string(key)})
	a.draw()
	return cmd != nil
}

func TestOnlyARequestThatWasReadIsApproved(t *testing.T) {
	const soon, later = guardTime / 2, 2 * guardTime
	for name, approvesEarly := range map[string]func(*asker) bool{
		"it was replaced": func(a *asker) bool {
			a.time = a.time.Add(later)
			a.ask("r2", "ls")
			return a.sends('y', soon)
		},
		"the key is held": func(a *asker) bool {
			return slices.ContainsFunc([]rune("yyyyyy"), func(key rune) bool { return a.sends(key, soon) })
		},
		"a prompt was refused, and is being typed": func(a *asker) bool { return a.sends('s', later) || a.sends('y', soon) },
		"the details were off":                     func(a *asker) bool { return a.sends('d', later) || a.sends('y', later) || a.sends('y', soon) },
		"another page was shown":                   func(a *asker) bool { return a.sends('w', later) || a.sends('y', later) || a.sends('y', soon) },
		"its end was cut off": func(a *asker) bool {
			a.ask("r2", strings.Repeat("true && ", 200)+"rm -rf build")
			fixture.WantIn(t, a.text(), "↪ ", "more lines")
			early := slices.ContainsFunc([]rune("yyG"), func(key rune) bool { return a.sends(key, later) })
			fixture.WantIn(t, a.text(), "rm -rf build")
			return early
		},
	} {
		a := newAsker(t)
		a.ask("r1", "ls")
		if approvesEarly(a) {
			t.Errorf("approved though %s", name)
		}
		if !a.sends('y', later) {
			t.Errorf("not approved in the end, after %s:\n%s", name, a.text())
		}
	}
}

func TestQuestionsAreAnsweredInTurn(t *testing.T) {
	home := newControlledHome(t, "")
	plugin := home.StartClaude("app").StartControl()
	question := func(text string, multiple bool) fixture.Fields {
		return fixture.Fields{"question": text, "multiSelect": multiple, "options": []fixture.Fields{{"label": "Green"}, {"label": "Amber"}}}
	}
	plugin.Ask("r1", "question", "AskUserQuestion", fixture.Fields{"questions": []fixture.Fields{
		question("Which?", false), question("Which others?", true), question("And else?", false),
	}})
	pane := open(t, home, 100, 30, "reconciler watch")
	pane.Await("Question 1 of 3", "Which?", "1 Green", "2 Amber", "1-2 choose")
	pressCalmly(pane, "2", "Question 2 of 3", "Which others?")
	pressCalmly(pane, "1", "[x] Green")
	pressCalmly(pane, "2", "[x] Amber")
	pressCalmly(pane, "y", "Question 3 of 3")
	pressCalmly(pane, "a", "enter answer")
	pane.Press("Teal", "Enter")
	pane.Await("Answered")
	if diff := cmp.Diff([][]string{{"Amber"}, {"Green", "Amber"}, {"Teal"}}, plugin.Taken()[0].Decision.Answers); diff != "" {
		t.Error(diff)
	}
}

func TestADraftSurvivesUpdatesAndARefusal(t *testing.T) {
	home := newControlledHome(t, "")
	plugin := home.StartClaude("app").StartControl()
	pane := open(t, home, 100, 30, "reconciler watch")
	pane.Await("s send")
	pane.Press("s", "yes, run", "C-j")
	home.Declare("other", agent.NeedsInput, "--branch", "other")
	plugin.Ask("r1", "permission", "Bash", bash("ls"))
	pane.Await("Needs you 2", "│ ls", "yes, run↵")
	pane.Press("it", "Enter")
	pane.Await("takes no prompt", "kept as a draft")
	plugin.Withdraw("r1")
	pane.Await("s draft")
	pane.Press("s", "Enter")
	pane.Await("Sent", "x interrupt")
	pane.Press("x")
	pane.Await("Press x again")
	wantTaken(t, plugin, "[{send yes, run\nit {  false []}}]")
	pane.Press("x")
	pane.Await("Interrupted")
}

func TestWithControlOffAKeySaysHowToTurnItOn(t *testing.T) {
	home := newHome(t, "")
	home.StartClaude("app")
	pane := open(t, home, 100, 30, "reconciler watch")
	if screen := pane.Await("idle", "enter jump"); strings.Contains(screen, "s send") {
		t.Errorf("a prompt is offered:\n%s", screen)
	}
	pane.Press("s")
	pane.Await("Control is off", "[control]\n", "enabled = true")
}

func TestProseIsShownOnlyIfAllowedAndIsNeverStored(t *testing.T) {
	const canary = "xanthic"
	for _, shown := range []bool{true, false} {
		t.Run(fmt.Sprint("show_text=", shown), func(t *testing.T) {
			home := newControlledHome(t, fmt.Sprintln("privacy.show_text =", shown))
			asking, resting := home.StartClaude("app").StartControl(), home.StartClaude("app")
			asking.Ask("r1", "permission", "Bash", bash(canary+"-command"))
			resting.WriteTranscript(canary+"-title", canary+"-reply", 1)
			there := home.Tmux(t, "desk").Session(80, 24, "echo "+canary+"-screen; exec cat")
			home.Declare("a", agent.Working, "--name", "in-tmux", "--pid", fmt.Sprint(there.PID))
			// Every byte that watch writes is kept, so that a text which shows for one frame is found too.
			pane := open(t, home, 160, 30, "read -r _; reconciler watch")
			pane.Run("pipe-pane", "-t", pane.ID, "cat >"+fixture.Quote(home.Path("drawn")))
			pane.Press("Enter")
			see := func(title, text string) {
				if !shown {
					text = "Text is hidden"
				}
				pane.Await(title, text)
			}
			pane.Await("in-tmux", "idle")
			see("Allow Bash?", canary+"-command")
			if !shown {
				pressCalmly(pane, "y", "cannot be approved here")
			}
			pressCalmly(pane, "n", "saying:")
			pane.Press("typed-denial", "Enter")
			pane.Await("Denied")
			pane.Press("/", "in-tmux", "Enter", "Right", "Right")
			see("[Screen]", canary+"-screen")
			pane.Press("Escape")
			pane.Await("[Summary]")
			pane.Press("G", "m")
			if pane.Await("idle", "muted"); shown {
				pane.Await(canary+"-title", canary+"-reply")
			}
			pane.Press("q")
			fixture.Eventually(t, "all that it drew is saved", func() bool { return strings.Contains(home.Read("drawn"), "exit 0") })
			if got := strings.Contains(home.Read("drawn"), canary); got != shown {
				t.Errorf("the canary was drawn: %v", got)
			}
			stored := fixture.Finish(t, home.Command("grep", "-r", "", ".local", ".config")).Stdout
			fixture.WantIn(t, stored, `"watch"`)
			for _, text := range []string{canary, "typed-denial"} {
				if strings.Contains(stored, text) {
					t.Errorf("%s is stored in: %s", text, stored)
				}
			}
		})
	}
}

func TestAnAnswerThatWouldDoMoreSaysSo(t *testing.T) {
	home := newControlledHome(t, "")
	plugin := home.StartClaude("app").StartControl()
	plugin.Ask("r1", "permission", "Bash", bash("ls"))
	plugin.Limit("cannot_approve", "it would last")
	plugin.Limit("note", "It is off screen.")
	pane := open(t, home, 100, 30, "reconciler watch")
	pane.Await("It is off screen.", "It cannot be approved from here: it would last.")
}
