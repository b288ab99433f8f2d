package main

import (
	"testing"

	"reconciler/hack/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func TestTheServiceIgnoresTheManagersOwnVariables(t *testing.T) {
	home, user := fixture.NewConfinedHome(t, ""), fixture.NewHome(t)
	home.Write(".claude/settings.json", "{}\n")
	user.Write("claude/settings.json", "{}\n")
	fixture.WantIn(t, serviceFile(t, home), home.Path(serviceScript))

	service := home.Command(home.Path(serviceScript), "once")
	service.Env = append(service.Env, "CLAUDE_CONFIG_DIR="+user.Path("claude"), "RECONCILER_CONFIG="+user.Write("config.toml", "not TOML"))
	if result := fixture.Finish(t, service); result.Code != 0 {
		t.Fatalf("%+v", result)
	}
	fixture.WantIn(t, home.Read(".claude/settings.json"), "reconciler")
	if got := user.Read("claude/settings.json"); got != "{}\n" {
		t.Errorf("the user's settings were edited: %s", got)
	}
}
