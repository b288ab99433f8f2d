package main

import (
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/act/control"
)

// The test binary is the demo's terminal too.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == terminalArgument {
		main()
		return
	}
	fixture.Main(m)
}

func TestTheDemoRunsEachStepAndEndsOnTheList(t *testing.T) {
	fixture.Slow(t)
	var out strings.Builder
	day(newScene(t), &out)
	steps := strings.Split(out.String(), "\n$ ")
	for _, step := range steps {
		if strings.Contains(step, "exit status") && !strings.Contains(step, control.ErrFromAgent.Error()) {
			t.Errorf("a step failed: %s", step)
		}
	}
	if !strings.Contains(out.String(), "Landed login-bug") {
		t.Errorf("want login-bug landed, got: %s", &out)
	}
	last := steps[len(steps)-1]
	if !strings.HasPrefix(last, "reconciler\nID ") || !strings.Contains(last, " died ") {
		t.Errorf("want the list last, with an agent that died; got: %s", last)
	}
}

func TestAPictureHasEachCharacterInItsCellAndColour(t *testing.T) {
	svg := drawSVG("a <\n \x1b[1;31mb\x1b[0;7mc", 4, 2)
	for _, want := range []string{
		`<text x="12 28" y="25" fill="#d8dee9">a&lt;</text>`,
		`<text x="20" y="42" fill="#f07178" font-weight="bold">b</text>`,
		`<rect x="28" y="29" width="8" height="17" fill="#d8dee9"/>`,
	} {
		if !strings.Contains(svg, want) {
			t.Errorf("want %s in:\n%s", want, svg)
		}
	}
}
