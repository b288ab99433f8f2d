package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/reconcile/act/control"
)

func TestWhatIsCutOrHiddenCanOnlyBeDenied(t *testing.T) {
	c := newControlled(t)
	c.plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": strings.Repeat(" ", 300<<10) + "rm -rf ~"})
	fixture.WantIn(t, c.OK("peek", c.id), "It cannot be approved from here: it is too long")
	c.fails(1, "too long to show whole", "answer", c.id, "--request=r1", "--approve")
	c.OK("answer", c.id, "--request=r1", "--deny")

	c.Configure("allow.paths = ['~']\nprivacy.show_text = false\n" + fixture.ControlOn)
	c.plugin.Ask("r2", "permission", "Bash", fixture.Fields{"command": "ls"})
	c.plugin.Ask("r3", "question", "AskUserQuestion", colourQuestions(false))
	c.fails(1, "hides its text", "answer", c.id, "--request=r2", "--approve")
	c.fails(1, "hides its text", "answer", c.id, "--request=r3", "--choice=1")
	c.OK("answer", c.id, "--request=r2", "--deny")
}

func TestAnAnswerThatWouldDoMoreIsRefused(t *testing.T) {
	c := newControlled(t)
	c.plugin.Ask("r1", "permission", "Bash", fixture.Fields{"command": "ls"})
	c.plugin.Limit("cannot_deny", "it would deny others")
	fixture.WantIn(t, c.OK("peek", c.id), "It cannot be denied from here: it would deny others.", "Can: answer")
	c.fails(1, "it would deny others", "answer", c.id, "--request=r1", "--deny")

	c.plugin.Limit("cannot_approve", "it would last")
	c.fails(1, "it would last", "answer", c.id, "--request=r1", "--approve")
	if diff := cmp.Diff([]control.Action{"interrupt"}, c.peek().Can); diff != "" {
		t.Errorf("with neither answer left (-want +got):\n%s", diff)
	}
}

func TestARefusedActionIsLeftOutOfCanWithItsReason(t *testing.T) {
	c := newControlled(t)
	c.plugin.SetStatus("busy", "")
	for refused, left := range map[string]control.Action{"send": "interrupt", "interrupt": "send"} {
		c.plugin.Say(fixture.Fields{"refuses": fixture.Fields{refused: "it looks away"}})
		if diff := cmp.Diff([]control.Action{left}, c.peek().Can); diff != "" {
			t.Errorf("with %s refused (-want +got):\n%s", refused, diff)
		}
		reason := "cannot " + refused + " from here: it looks away"
		fixture.WantIn(t, c.OK("peek", c.id), reason)
		args := []string{refused, c.id}
		if refused == "send" {
			args = append(args, "Go on")
		}
		c.fails(1, reason, args...)
	}
}

func TestAPluginFromBeforeTheRulesGetsNoAction(t *testing.T) {
	c := newControlled(t)
	c.plugin.Say(fixture.Fields{"version": nil})
	c.plugin.Ask("r1", "plan", "ExitPlanMode", fixture.Fields{"plan": "Paint"})
	c.fails(1, "older version of our control plugin", "answer", c.id, "--request=r1", "--approve")
}
