package main

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// It is not parallel, since its agents are listed in every home.
func TestDoctorNamesTheSandboxThatSilencesGemini(t *testing.T) {
	home := fixture.NewHome(t)
	home.Configure("allow.paths = ['~']")
	home.Write(".gemini/settings.json", "{}\n")
	app := home.Repo("app", "acme/app")
	home.OK("once")
	const cause = "macOS sandbox of Gemini CLI"
	home.Start("gemini", app)
	if got := home.Run("doctor").Stdout; strings.Contains(got, cause) {
		t.Errorf("with no sandbox: %s", got)
	}

	sandbox := *home
	sandbox.Env = append([]string{"SANDBOX=sandbox-exec"}, home.Env...)
	sandboxed := sandbox.Start("gemini", app)
	fixture.WantIn(t, home.Run("doctor").Stdout, cause, "~/.gemini/sandbox-macos-reconciler.sb",
		`(allow file-read* file-write* (subpath "`+home.Path(".local/state/reconciler/records")+`"))`)

	sandboxed.Hook("gemini", "SessionStart", `{"session_id": "s1"}`)
	if got := home.Run("doctor").Stdout; strings.Contains(got, cause) {
		t.Errorf("with a profile that lets hooks through: %s", got)
	}
}
