//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/model"
)

// A ruled agent is one that has control, with what it takes to check the rules of acting against it.
type ruled struct {
	agent
	// modelName is the one on its command line, which is not that of its settings.
	modelName string
	// toPlan are the keys that enter its read-only mode. planShown is then on its
	// screen, and planTold in what it tells the model.
	toPlan              []string
	planShown, planTold string
	// twoCalls makes two requests at once. It is empty if none can be answered.
	twoCalls string
	// hiddenCall has an argument, "deep", that the agent's own request leaves out.
	hiddenCall string
}

const twoCommands = "RUN touch one AND touch two"

func ruledAgents() map[string]ruled {
	openCode := func(a agent, toPlan, shown, told, shell string) ruled {
		if a.command != opencode2.command { // that has no such flag, so the model is picked in its dialog
			a = a.with("--model local/other")
			a.ready = "other local"
		}
		return ruled{a, "other", []string{toPlan}, shown, told, twoCommands,
			"TOOL " + shell + ` {"command": "touch hidden", "workdir": "../app/../deep", "description": "Touch"}`}
	}
	otherCodex, otherPi := codex.with("-m other"), pi.with("--model other")
	otherCodex.ready, otherPi.ready = "other default", "other"
	return map[string]ruled{
		"claude": {
			claude.with("--model claude-haiku-4-5"), "claude-haiku-4-5", []string{"BTab", "BTab"}, "plan mode on", "Plan mode is active",
			`TOOL Read {"file_path": "/etc/passwd"} AND Read {"file_path": "/etc/group"}`, "",
		},
		"codex":     {otherCodex, "other", []string{"BTab"}, "Plan mode", "# Plan Mode", twoCommands, ""},
		"opencode":  openCode(opencode, "Tab", "Plan ·", "Plan mode ACTIVE", "bash"),
		"opencode2": openCode(opencode2, "BTab", "Plan ·", "Plan mode", "shell"),
		"kilo":      openCode(kilo, "Tab", "Ask  ·", "Ask mode", "bash"),
		"pi":        {agent: otherPi, modelName: "other"},
	}
}

// A trial is a ruled agent, and what must be true of it after the actions so far.
type trial struct {
	*remote
	ruled ruled
	// turns holds the labels of the prompts in the conversation on screen, and left those of earlier ones.
	turns, left []string
	files       []string
	inPlan      bool
}

func TestControlRules(t *testing.T) {
	rules := []struct {
		name  string
		check func(*trial)
	}{
		{"the first prompt runs on the terminal's model", func(t *trial) { t.say("first") }},
		{"a request shows everything, and its approval is for once", (*trial).approvesOnce},
		{"a denial denies one request", (*trial).deniesOne},
		{"an interrupt ends the turn and nothing else", (*trial).interrupts},
		{"a failed turn shows its own error", (*trial).fails},
		{"a queued prompt runs or is on screen, and can is true after Esc", (*trial).survivesEsc},
		{"a prompt runs in the mode on screen", (*trial).followsMode},
		{"a prompt goes to the conversation on screen", (*trial).followsNew},
	}
	for name, a := range ruledAgents() {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				trial := &trial{remote: m.controlled(a.agent), ruled: a}
				trial.files = trial.listFiles()
				if a.command == opencode2.command {
					trial.pickModel()
				}
				for _, rule := range rules {
					m.step(rule.name)
					rule.check(trial)
				}
			})
		})
	}
}

func (t *trial) pickModel() {
	t.term.press("C-x", "m")
	t.term.await("Select model")
	t.term.press("-l", "other")
	t.until(func() error {
		if strings.Count(t.term.screen(), "scripted") > 1 {
			return errors.New("the list of models is not filtered")
		}
		return nil
	})
	t.term.press("Enter")
	t.term.await("other local")
	t.agent.ready = " local"
}

func (t *trial) listFiles() (names []string) {
	entries, _ := os.ReadDir(t.dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// holds checks the mode, the model, the conversation and the files, once the turn with that label is over.
func (t *trial) holds(label string) {
	t.Helper()
	t.turns = append(t.turns, label)
	body := t.model.Asked(label)
	type facts struct {
		Model        string
		InPlan       bool
		Turns, Files []string
	}
	if t.agent.command == opencode2.command { // it keeps a model for each mode
		t.ruled.modelName = regexp.MustCompile(`(\w+) local`).FindStringSubmatch(t.term.screen())[1]
	}
	var got facts
	_ = json.Unmarshal([]byte(body), &struct{ Model *string }{&got.Model})
	got.InPlan = t.ruled.planTold != "" && strings.Contains(body, t.ruled.planTold)
	for _, turn := range slices.Concat(t.left, t.turns) {
		if regexp.MustCompile(`\b` + turn + ` (SAY|RUN|TOOL|SLOW|FAIL)\b`).MatchString(body) {
			got.Turns = append(got.Turns, turn)
		}
	}
	got.Files = t.listFiles()
	if diff := cmp.Diff(facts{t.ruled.modelName, t.inPlan, t.turns, slices.Sorted(slices.Values(t.files))}, got); diff != "" {
		t.Fatalf("after the turn %q (-want +got):\n%s", label, diff)
	}
	if shown := t.ruled.planShown; shown != "" && strings.Contains(t.term.screen(), shown) != t.inPlan {
		t.Fatalf("%q is on screen: want %v", shown, t.inPlan)
	}
}

func (t *trial) say(label string) {
	t.Helper()
	t.reconciler("send", t.id, label+" SAY")
	t.finishes(label)
}

func (t *trial) finishes(label string) {
	t.Helper()
	t.term.await(model.Done(label))
	t.completes(label)
	t.holds(label)
}

func (t *trial) approvesOnce() {
	if t.ruled.twoCalls == "" {
		return
	}
	open := t.ask("approved RUN touch made", "permission", "touch made")
	if !strings.Contains(open.Text, t.dir) {
		t.Errorf("the request lacks its folder:\n%s", open.Text)
	}
	t.answer(open, "--approve")
	t.files = append(t.files, "made")
	t.finishes("approved")
	t.answer(t.ask("again RUN touch made more", "permission", "touch made more"), "--deny")
	t.finishes("again")
	if t.ruled.hiddenCall != "" {
		t.write(t.dir+"/../deep/.keep", "")
		t.answer(t.ask("argument "+t.ruled.hiddenCall, "permission", "../deep"), "--deny")
		t.finishes("argument")
	}
}

func (t *trial) deniesOne() {
	if t.ruled.twoCalls == "" {
		return
	}
	t.reconciler("send", t.id, "both "+t.ruled.twoCalls)
	both := t.awaitPeek("two requests are open", func(p peek) bool { return len(p.Queued) == 1 && p.Queued[0].ID != "" && p.Request.ID != "" })
	kept := both.Queued[0]
	if both.Request.CannotDeny == "" {
		t.answer(both.Request, "--deny")
		t.answer(kept, "--approve")
	} else {
		t.refused(both.Request.CannotDeny, "answer", t.id, "--request", both.Request.ID, "--deny")
		t.answer(kept, "--approve")
		t.awaitPeek("the other can be denied", func(p peek) bool { return p.Request.ID == both.Request.ID && p.Request.CannotDeny == "" })
		t.answer(both.Request, "--deny")
	}
	if touched := regexp.MustCompile(`touch (\w+)`).FindStringSubmatch(kept.Text); touched != nil {
		t.files = append(t.files, touched[1])
	}
	t.finishes("both")
}

func (t *trial) startSlowTurn(label string) {
	t.Helper()
	t.reconciler("send", t.id, label+" SLOW 600")
	t.awaitStreams(1)
	t.term.await(model.Begun(label))
	t.awaitPeek("it can be interrupted", func(p peek) bool { return slices.Contains(p.Can, "interrupt") })
}

func (t *trial) interrupts() {
	t.startSlowTurn("stopped")
	t.reconciler("interrupt", t.id)
	t.expect(t.agent.tool + " idle interrupted")
	t.holds("stopped")
	t.awaitPeek("it shows no earlier reply", func(p peek) bool { return !strings.Contains(p.Reply, model.Done("")) })
}

func (t *trial) fails() {
	t.reconciler("send", t.id, "broken FAIL")
	t.showsError("broken")
	t.holds("broken")
}

func (r *remote) showsError(label string) {
	r.Helper()
	r.awaitPeek("it shows the error, and no earlier reply", func(p peek) bool {
		return strings.Contains(p.Reply, model.Refused(label)) && !strings.Contains(p.Reply, model.Done(""))
	})
}

func (t *trial) survivesEsc() {
	t.startSlowTurn("escaped")
	queued := t.trySend("queued")
	t.pressEsc()
	if queued {
		t.term.await("queued SAY")
	}
	t.awaitPeek("it is at rest", func(p peek) bool { return !slices.Contains(p.Can, "interrupt") })
	t.term.press("C-u")
	t.holds("escaped")
	if t.trySend("after") {
		t.finishes("after")
		return
	}
	t.term.prompt("typed SAY")
	t.finishes("typed")
	t.say("after")
}

// pressEsc stops the turn at the keyboard. OpenCode 2 ignores the first Esc after its dialog of models.
func (t *trial) pressEsc() {
	if t.agent.command != opencode2.command {
		t.term.interrupt(t.agent)
		return
	}
	var pressed time.Time
	t.until(func() error {
		if t.model.Streams() == 0 {
			return nil
		}
		if time.Since(pressed) > time.Second {
			t.term.press("Escape")
			pressed = time.Now()
		}
		return errors.New("the turn goes on")
	})
}

// trySend sends a prompt if can lists that. Otherwise it must be refused, with the reason that peek gives.
func (t *trial) trySend(label string) (sent bool) {
	t.Helper()
	p := t.awaitPeek("it can take a prompt, or says why not", func(p peek) bool {
		return slices.Contains(p.Can, "send") || strings.HasPrefix(p.WhyNot, "cannot send")
	})
	if !slices.Contains(p.Can, "send") {
		t.Log(p.WhyNot)
		t.refused(p.WhyNot, "send", t.id, label+" SAY")
		return false
	}
	t.reconciler("send", t.id, label+" SAY")
	return true
}

func (t *trial) followsMode() {
	if t.ruled.toPlan == nil {
		return
	}
	t.term.press(t.ruled.toPlan...)
	t.term.await(t.ruled.planShown)
	t.inPlan = true
	if !t.trySend("planned") {
		t.term.prompt("planned SAY")
	}
	t.finishes("planned")
	t.say("replanned")
}

func (t *trial) followsNew() {
	t.term.prompt("/new")
	t.until(func() error {
		screen := t.term.screen()
		if strings.Contains(screen, "Where should") { // Codex offers a worktree
			t.term.press("Enter")
		}
		if strings.Contains(screen, model.Done("after")) {
			return errors.New("the old conversation is on screen")
		}
		return nil
	})
	if t.agent.tool == "claude" { // it shows its mode in place of the usual hint
		t.term.await(t.ruled.planShown)
	} else {
		t.term.await(t.agent.ready)
	}
	t.left, t.turns = t.turns, nil
	t.inPlan = t.inPlan && strings.Contains(t.term.screen(), t.ruled.planShown)
	if !t.trySend("fresh") {
		t.term.prompt("fresh SAY")
	}
	t.finishes("fresh")
	t.say("last")
}
