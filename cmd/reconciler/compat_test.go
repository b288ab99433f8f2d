package main

import (
	"os"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// Lines may be added to the samples that these tests read, and never taken out or changed.

func TestReleasedCommandsAndFlagsStillParse(t *testing.T) {
	released, err := os.ReadFile("testdata/compat/commands.txt")
	fixture.Must(t, err)
	for line := range strings.Lines(string(released)) {
		words := strings.Fields(line)
		cmd, err := findCommand(words[0])
		fixture.Must(t, err)
		switch flags, _ := cmd.bind(&invocation{}); {
		case flags.Parse(words[1:]) != nil:
			t.Errorf("%s: want a released command to parse, got an error from its flags", line)
		case flags.NArg() > 0:
			t.Errorf("%s: want every word to be a flag, got the arguments %q", line, flags.Args())
		}
	}
}

func TestReleasedConfigKeysKeepTheirValues(t *testing.T) {
	released, err := os.ReadFile("testdata/compat/config.toml")
	fixture.Must(t, err)
	home := fixture.NewHome(t)
	home.Configure(string(released))
	effective := strings.ReplaceAll(home.OK("config"), home.Dir, "~")
	for line := range strings.Lines(string(released)) {
		if !strings.Contains(effective, strings.TrimSpace(line)) {
			t.Errorf("%q is not in:\n%s", line, effective)
		}
	}
}

func TestWhoKeepsItsReleasedFields(t *testing.T) {
	home := fixture.NewConfinedHome(t, runsProvider)
	topic := home.Worktree("app", "topic", "topic")
	home.Git(topic, "branch", "-q", "--set-upstream-to", "main")
	home.Write("runs", "no folder")
	waiting := home.StartClaude(topic)
	waiting.Set(fixture.Fields{"status": "waiting", "waitingFor": "permission prompt", "tmux": "0:@1.%3"})
	home.StartClaude("app").Event("Stop", nil)
	home.OK("declare", "--id=child", "--worktree", topic, "--pr=637", "--parent", waiting.SessionID)
	fixture.KeepsFields(t, "testdata/compat/who.json", home.OK("who", "--json", "--long"))
}
