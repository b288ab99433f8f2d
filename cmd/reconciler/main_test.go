package main

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	home := fixture.NewHome(t)
	overview := home.OK("--help")
	for _, cmd := range commands() {
		help := home.OK(cmd.name, "--help")
		_, examples, _ := strings.Cut(help, "Examples:")
		if !strings.Contains(examples, "reconciler") || help != home.OK("help", cmd.name) || help != home.OK("--help", cmd.name) || !cmd.hidden && !strings.Contains(overview, cmd.summary) {
			t.Errorf("%s:\n%s", cmd.name, help)
		}
	}
}

func TestBadUsageExits2AndSaysWhy(t *testing.T) {
	home := fixture.NewHome(t)
	for args, want := range map[string]string{
		"doctr":        `did you mean "doctor"`,
		"xyzzy":        `"xyzzy". See`,
		"who --jsno":   `no flag --jsno; did you mean "--json"`,
		"who -long":    `no flag -long; did you mean "--long"`,
		"who --all":    "no flag --all; see",
		"who --pid me": `--pid: "me" is not a whole number`,
		"who --repo https://example.com/acme/app": "OWNER/NAME",
		"--fleet watch":            "reconciler watch --fleet",
		"--dry-run once":           "reconciler once --dry-run",
		"--tool watch --state run": `--state: "run"`,
		"install emacs":            "claude, codebuff",
		"who --state busy":         "needs_input",
		"who my-session":           "--native-id",
		"version 2":                "takes no arguments",
		"--config none.toml who":   "none.toml",
	} {
		if result := home.Run(strings.Fields(args)...); result.Code != 2 || result.Stdout != "" || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: %+v", args, result)
		}
	}
}
