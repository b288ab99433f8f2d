package terminal

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func TestWhereItCannotJumpItSaysWhereTheAgentIs(t *testing.T) {
	home := fixture.NewHome(t)
	a := agent.Agent{ID: agent.NewID("codex", "a"), Tool: "codex", Details: agent.Details{Dir: home.Path("app")}, Terminal: agent.Terminal{TTY: "pts/9999"}}
	if _, err := (Controller{Env: home.Env}).Focus(t.Context(), a, nil); err == nil || !strings.Contains(err.Error(), "(pts/9999, ~/app)") {
		t.Errorf("in a terminal that is not known: %v", err)
	}
	a.Terminal.Guessed = true
	if _, err := (Controller{Env: home.Env, Command: []string{"true"}}).Focus(t.Context(), a, nil); err == nil || !strings.Contains(err.Error(), "(pts/9999, ~/app): several") {
		t.Errorf("a guess is not even for the user's command: %v", err)
	}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	busy := home.Declare("busy", agent.Working).Short()
	home.StartClaude("app").SetStatus("waiting", "dialog open")
	for args, want := range map[string]fixture.Result{
		"":           {Code: 1, Stderr: "no agent needs input or has finished"},
		"--tool pi":  {Code: 1, Stderr: "no agent matches"},
		busy:         {Code: 1, Stderr: "cannot jump to bot " + busy + " (~/app)"},
		busy + " ab": {Code: 2, Stderr: "one id"},
	} {
		if got := home.Run(strings.Fields("jump " + args)...); got.Code != want.Code || !strings.Contains(got.Stderr, want.Stderr) {
			t.Errorf("jump %s: %+v", args, got)
		}
	}
}

func TestTheUsersCommandGetsTheAgentsJSON(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, `jump.command = ["~/my focus", "$1 two"]`)
	home.Write("my focus", "#!/bin/sh\ncat >~/given; printf %s \"$1\" >~/argument\n")
	home.Declare("a", agent.NeedsInput, "--worktree", home.Worktree("app", "$(touch x) 'é", "topic"))
	home.OK("jump")
	if given, want := home.Read("given"), fixture.JSON(t, home.Only())+"\n"; given != want || home.Read("argument") != "$1 two" {
		t.Errorf("given %s, want %s", given, want)
	}
	home.Write("my focus", "#!/bin/sh\necho no such window >&2; exit 4\n")
	if result := home.Run("jump"); result.Code != 1 || !strings.Contains(result.Stderr, "exit status 4: no such window") {
		t.Errorf("%+v", result)
	}
	home.Configure(`jump.command = [""]`)
	if result := home.Run("jump"); result.Code != 2 || !strings.Contains(result.Stderr, "jump.command") {
		t.Errorf("%+v", result)
	}
}
