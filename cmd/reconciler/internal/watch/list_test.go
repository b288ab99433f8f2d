package watch

import (
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

func TestAConflictLeavesTheBranchInSightAndIsFoundByTheFilter(t *testing.T) {
	home := newHome(t, "")
	for _, name := range []string{"left", "right", "apart"} {
		dir := home.Worktree("app", name, "feature/"+name)
		home.Declare(name, agent.Idle, "--worktree", dir, "--name", "the-agent-with-the-long-name-"+name, "--tool", "a-long-tool", "--tasks", "1/2")
	}
	home.Write("left/auth.go", "left\n")
	home.Write("right/auth.go", "right\n")
	pane := open(t, home, 80, 24, "reconciler watch")
	pane.Press("d")
	pane.Await("NAME", "STATE", "BRANCH", "feature/", "conflict")
	pane.Press("/", "conflict", "Enter")
	awaitGone(pane, "apart")
	pane.Await("feature/left", "feature/right")
}

// lineUp is a model with idle agents, which are named and cost 1, 2, 3 and so on.
type lineUp struct {
	*model
	time   time.Time
	agents []agent.Agent
}

func newLineUp(t *testing.T, names ...string) *lineUp {
	l := &lineUp{model: newTestModel(t), time: time.Now()}
	l.clock = func() time.Time { return l.time }
	for i, name := range names {
		a := agent.Agent{ID: agent.NewID("bot", name), Tool: "bot", Label: name, Status: agent.Status{State: agent.Idle}, Since: l.time}
		a.Usage.CostUSD, a.PID = float64(i+1), i+1
		l.agents = append(l.agents, a)
	}
	l.handle(tea.WindowSizeMsg{Width: 80, Height: 24})
	l.update()
	return l
}

func (l *lineUp) update() {
	l.handle(newUpdateMsg(reconcile.Update{Snapshot: reconcile.Snapshot{Agents: slices.Clone(l.agents)}}, reconcile.Filter{}))
	l.draw()
}

// press runs none of the commands that the keys start.
func (l *lineUp) press(text string) {
	for _, key := range text {
		msg := tea.KeyPressMsg{Code: key, Text: string(key)}
		if key == tea.KeyEnter || key == tea.KeyEscape {
			msg.Text = ""
		}
		l.handle(msg)
		l.expireNotice()
		l.draw()
	}
}

func (l *lineUp) wantRows(t *testing.T, want string) {
	t.Helper()
	var got []string
	for _, row := range l.list.rows {
		got = append(got, row.Label)
	}
	if diff := cmp.Diff(strings.Fields(want), got); diff != "" {
		t.Errorf("(-want +got):\n%s\n%s", diff, l.text())
	}
}

func TestSortingKeepsThoseWhoWaitOnTop(t *testing.T) {
	l := newLineUp(t, "waits", "cheap", "dear", "average")
	l.agents[0].State, l.agents[2].Usage.CostUSD = agent.NeedsInput, 10
	l.update()
	l.press(">")
	l.wantRows(t, "waits average cheap dear")
	l.press("<<")
	fixture.WantIn(t, l.text(), "COST↓")
	l.wantRows(t, "waits dear average cheap")
	l.press("-")
	l.wantRows(t, "waits cheap average dear")
	l.press("\x1b")
	l.wantRows(t, "waits cheap dear average")
}

func TestAMarkedRowThatIsHiddenOrHasChangedIsLeftOut(t *testing.T) {
	l := newLineUp(t, "kept-one", "kept-changes", "hidden", "kept-unmarked")
	l.press("vvv/kept\r")
	l.agents[1].State = agent.Working
	l.update()
	fixture.WantIn(t, l.text(), "[x] ○ kept-one", "[!] ● kept-changes", "1 marked. Left out: 1 changed since [!], 1 not shown.", "X stop 1")
	l.press("X")
	fixture.WantIn(t, l.text(), "Stop kept-one?")

	l.press("\x1b")
	l.agents = l.agents[1:]
	l.update()
	l.press("X") // not the selected row instead
	fixture.WantIn(t, l.text(), noneMarked)
}

func TestMarkedAgentsAreMutedAndSeenTogether(t *testing.T) {
	home := newHome(t, "")
	for _, name := range []string{"one", "two", "other"} {
		home.Declare(name, agent.Done, "--name", name, "--branch", map[bool]string{true: "apart", false: "batch"}[name == "other"])
	}
	pane := open(t, home, 80, 24, "reconciler watch")
	pane.Await("Unseen 3")
	pane.Press("/", "batch", "Enter", "V", "m")
	pane.Await("Muted: 2 agents")
	pane.Press("V", "Space")
	pane.Await("1 finished  2 done")
	for name, want := range map[string]bool{"one": true, "two": true, "other": false} {
		a := home.Only(name)
		if a.Muted != want || a.Unseen == want {
			t.Errorf("%s: got muted %v and unseen %v, want muted and seen to be %v", name, a.Muted, a.Unseen, want)
		}
	}
}

func TestAPromptGoesToEachMarkedAgent(t *testing.T) {
	home := newControlledHome(t, "")
	first, second := home.StartClaude("app").StartControl(), home.StartClaude("app").StartControl()
	pane := open(t, home, 100, 30, "reconciler watch")
	pane.Await("2 idle")
	pane.Press("V", "s", "go on", "Enter")
	pane.Await("Send this to 2 agents?", "│ go on")
	wantTaken(t, first, "[]")
	pane.Press("y")
	pane.Await("Sent: ")
	wantTaken(t, first, "[{send go on {  false []}}]")
	wantTaken(t, second, "[{send go on {  false []}}]")
}

func TestANoticeGoesAndTakesItsQuestionWithIt(t *testing.T) {
	l := newLineUp(t, "one")
	l.agents[0].State = agent.Working
	l.update()
	l.press("x")
	fixture.WantIn(t, l.text(), "Press x again")
	l.time = l.time.Add(time.Minute)
	l.handle(tick{})
	l.expireNotice()
	if text := l.text(); strings.Contains(text, "Press x again") || l.interrupting != (agent.Key{}) {
		t.Errorf("it still waits for the second x:\n%s", text)
	}
}

func TestADialogIsAgreedToOnlyOnceItWasReadToItsEnd(t *testing.T) {
	l, agreed := newLineUp(t), 0
	d := &dialog{title: "Do it?", verb: "do"}
	l.open(d)
	l.press("y")
	d.show(func(width int) []line { return paragraph(strings.Repeat("step\n", 50), bold, width) }, func() tea.Cmd {
		agreed++
		return nil
	})
	l.draw()
	l.press("\ry")
	fixture.WantIn(t, l.text(), "Read to the end first")
	l.press("Gyy")
	if agreed != 1 {
		t.Errorf("it was agreed to %d times, want once", agreed)
	}
}

func TestTheFilterTakesAFigureOnlyWhole(t *testing.T) {
	l := newLineUp(t, "one", "two", "task-2")
	l.press("/2")
	l.wantRows(t, "task-2")
	l.press("\x1b/$2.00")
	l.wantRows(t, "two")
}

func TestAnUnseenResultSaysThatItsAgentHasEnded(t *testing.T) {
	l := newLineUp(t, "worker")
	l.agents[0].Status, l.agents[0].Unseen = agent.Status{State: agent.Gone, LastTurn: agent.Completed}, true
	l.update()
	fixture.WantIn(t, l.text(), "NOTE", "finished for 0s, ended")
	if strings.Contains(l.text(), "enter jump") {
		t.Errorf("a jump is offered:\n%s", l.text())
	}
	l.latest.Lost = l.agents
	fixture.WantIn(t, l.text(), "finished for 0s, lost")
}

func TestChangesSayThatTheirAgentHasLeft(t *testing.T) {
	l := newLineUp(t, "worker")
	l.agents[0].Unseen = true
	l.update()
	l.press("D")
	fixture.WantIn(t, l.text(), "worker finished")
	l.agents = nil
	l.update()
	fixture.WantIn(t, l.text(), "worker gone")
}

func TestAboutDoesNotRepeatTheName(t *testing.T) {
	l := newLineUp(t, "login", "other")
	l.agents[0].Terminal.WindowName, l.agents[1].Terminal.WindowName = "login", "notes"
	l.update()
	got := []string{l.about(&l.list.rows[0]), l.about(&l.list.rows[1])}
	if diff := cmp.Diff([]string{"", "notes"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheFooterSaysCannotOnce(t *testing.T) {
	l := newLineUp(t, "worker")
	for reason, want := range map[string]string{"It has ended.": " Cannot send. It has ended.", "Cannot send from here: it moved.": " Cannot send from here: it moved."} {
		got := l.status([]binding{{hint: "send", whyNot: reason}})[0].Text
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
