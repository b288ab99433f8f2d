package install_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/install"
)

// repairing is a daemon's repairer on a machine with Claude's hooks in place, and its clock.
type repairing struct {
	*machine
	*install.Repairer
	now time.Time
}

func newRepairing(t *testing.T) *repairing {
	t.Helper()
	r := &repairing{machine: newMachine(t), now: time.Now()}
	r.Write(claudeSettings, "{}")
	r.do(install.Pass)
	r.restart()
	return r
}

func (r *repairing) restart() {
	r.Repairer = install.NewRepairer(r.Config(), r.program)
	r.SetClock(func() time.Time { return r.now })
}

// after makes a pass that much later, and requires one action with that text, or none for "".
func (r *repairing) after(wait time.Duration, want string) {
	r.t.Helper()
	r.now = r.now.Add(wait)
	actions := r.Converge(r.t.Context())
	switch {
	case len(actions) != min(len(want), 1):
		r.t.Fatalf("got %+v, want %q", actions, want)
	case !strings.Contains(fmt.Sprintf("%+v", actions), want):
		r.t.Fatalf("got %+v, want %q", actions, want)
	}
}

const repaired = "Action:update Error:}"

// wipe takes our hooks out, and requires what the pass after the settling time does.
func (r *repairing) wipe(want string) {
	r.t.Helper()
	r.Write(claudeSettings, "{}")
	r.after(time.Second, "")
	r.after(time.Second, want)
}

func TestDriftIsRepairedOnceItHasStoppedChanging(t *testing.T) {
	r := newRepairing(t)
	woken := make(chan struct{}, 10)
	r.Wake = func() { woken <- struct{}{} }
	for i := range 5 {
		r.Write(claudeSettings, `{"model": "`+strings.Repeat("x", i)+`"}`)
		r.after(400*time.Millisecond, "")
	}
	<-woken
	r.after(400*time.Millisecond, "")
	r.after(100*time.Millisecond, repaired)
	fixture.WantIn(t, r.Read(claudeSettings), `"model": "xxxx"`)
	r.wantEvents(claudeSettings, "claude", minimalClaude)
	fixture.WantIn(t, fmt.Sprint(r.Folders()), r.Path(claudeSettings))

	stamps := fmt.Sprint(r.Stamps())
	for range 10 {
		r.after(time.Second, "")
	}
	if fmt.Sprint(r.Stamps()) != stamps {
		t.Error("our own write led to another")
	}
}

func TestRepairBacksOffFromAFight(t *testing.T) {
	r := newRepairing(t)
	for _, pause := range []time.Duration{5 * time.Minute, 10 * time.Minute, 20 * time.Minute} {
		for range 4 {
			r.wipe(repaired)
		}
		if pause == 5*time.Minute {
			r.wipe(repaired)
		}
		r.wipe("repair is paused")
		r.after(pause-time.Second, "")
		r.wantEvents(claudeSettings, "claude", "")
		r.after(2*time.Second, repaired)
	}
}

func TestAPauseShowsInDoctorOutlivesARestartAndEndsWithOnce(t *testing.T) {
	r := newRepairing(t)
	r.program.Release = "0.0.0"
	r.do(install.Install)
	r.restart()
	for range 5 {
		r.wipe(repaired)
	}
	r.wipe("repair is paused")
	fixture.WantIn(t, r.Run("doctor").Stdout, "repair of ~/.claude/settings.json is paused until")
	r.restart()
	r.wipe("repair is paused")
	r.do(install.Pass)
	r.wipe(repaired)
}

func TestAnOccasionalWipeIsNoFight(t *testing.T) {
	r := newRepairing(t)
	for range 12 {
		r.wipe(repaired)
		r.after(time.Minute, "")
	}
}

func TestAHalfSavedFileIsLeftToItsWriter(t *testing.T) {
	r := newRepairing(t)
	r.Write(claudeSettings, `{"model": `)
	r.after(time.Second, "")
	r.after(time.Second, "unexpected end of file")
	r.after(time.Minute, "")
	r.Write(claudeSettings, `{"model": "opus"}`)
	r.after(time.Second, "")
	r.after(time.Second, repaired)
	fixture.WantIn(t, r.Read(claudeSettings), "opus")
}

func TestAReadOnlyFileIsReportedOnce(t *testing.T) {
	r := newRepairing(t)
	r.must(os.Chmod(r.Write(claudeSettings, "{}"), 0o444))
	r.must(os.Mkdir(r.Path(".claude/skills"), 0o555)) // or the hooks would go in the plugin folder
	r.after(time.Second, "")
	r.after(time.Second, "read-only")
	r.after(time.Hour, "")
	r.must(os.Chmod(r.Path(claudeSettings), 0o644))
	r.now = r.now.Add(time.Second)
	r.Converge(t.Context()) // a coarse clock may hide the chmod, and then this pass repairs
	r.now = r.now.Add(time.Second)
	r.Converge(t.Context())
	r.wantEvents(claudeSettings, "claude", minimalClaude)
}

func TestDotfilesAreLeftAloneWhileGitIsBusy(t *testing.T) {
	for _, operation := range []string{"merge", "rebase", "cherry-pick"} {
		r := newRepairing(t)
		r.Repo("dotfiles", "acme/dotfiles")
		commit := func(text string) {
			r.Write("dotfiles/notes", text)
			r.Git("dotfiles", "add", "notes")
			r.Git("dotfiles", "commit", "-qm", text)
		}
		r.Git("dotfiles", "branch", "other")
		commit("main")
		r.Git("dotfiles", "checkout", "-q", "other")
		commit("other")
		conflict := r.Command("git", "-C", "dotfiles", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", operation, "main")
		if conflict.Run() == nil {
			t.Fatalf("the %s had no conflict", operation)
		}
		r.must(os.Remove(r.Path(claudeSettings)))
		r.link(claudeSettings, r.Write("dotfiles/claude.json", "{}"))

		r.after(time.Second, "")
		r.after(time.Second, "a "+operation+" in ~/dotfiles")
		fixture.WantIn(t, failures(r.try(install.Pass)), "finish or abort it")
		r.wantEvents(claudeSettings, "claude", "")
		r.after(time.Second, "")
		r.Git("dotfiles", operation, "--abort")
		r.after(time.Second, repaired)
	}
}

func TestAToolInstalledLaterGetsItsIntegration(t *testing.T) {
	r := newRepairing(t)
	r.after(time.Second, "")
	r.mkdir(".pi/agent")
	r.after(time.Second, "")
	r.after(time.Second, "extensions/reconciler.ts Action:create Error:}")

	r.tool("claude", "2.1.78")
	r.after(time.Second, "")
	r.after(time.Second, repaired)
	r.wantEvents(claudeSettings, "claude", minimalClaude+" StopFailure")
	if asked := r.Read("asked"); asked != "\n" {
		t.Errorf("the version was asked for %d times", len(asked))
	}
}

func TestADeletedRootIsNotBroughtBack(t *testing.T) {
	r := newRepairing(t)
	r.must(os.RemoveAll(r.Path(".claude")))
	r.after(time.Second, "")
	r.after(time.Second, "hook Action:remove")
	if r.has(".claude") {
		t.Error("the folder is back")
	}
}

func TestAnUninstallIsNotUndoneByAPassWithTheOldSettings(t *testing.T) {
	r := newRepairing(t)
	once := install.New(r.Config(), r.program)
	r.do(install.Uninstall)
	once.Converge(t.Context(), install.Request{})
	for range 3 {
		r.after(time.Second, "")
	}
	r.restart()
	r.after(time.Second, "")
	r.after(time.Second, "")
	r.wantEvents(claudeSettings, "claude", "")
}
