package main

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	home := fixture.NewHome(t)
	overview, brief := home.OK("help", "--all"), home.OK("--help")
	if lines := strings.Count(brief, "\n"); lines > 45 {
		t.Errorf("the short help has %d lines, want at most 45", lines)
	}
	fixture.WantIn(t, brief, whoCommand().summary, "help --all", "declare")
	for _, cmd := range commands() {
		help := home.OK(cmd.name, "--help")
		_, examples, _ := strings.Cut(help, "Examples:")
		if !strings.Contains(examples, "reconciler") {
			t.Errorf("%s has no example:\n%s", cmd.name, help)
		}
		for line := range strings.SplitSeq(help, "\n") {
			if len(line) > helpWidth {
				t.Errorf("%s has a line that is too long: %s", cmd.name, line)
			}
		}
		for _, other := range []string{"help", "--help"} {
			if got := home.OK(other, cmd.name); got != help {
				t.Errorf("`%s %s` differs from `%[2]s --help`:\n%s", other, cmd.name, got)
			}
		}
		if !cmd.hidden {
			fixture.WantIn(t, overview, cmd.summary)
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
		"install emacs":            "claude, cline, codebuff",
		"who --state busy":         "needs_input",
		"who my-session":           "--native-id",
		"peek my-session":          "`reconciler who` lists them",
		"version 2":                "takes no arguments",
		"--config none.toml who":   "none.toml",
	} {
		switch result := home.Run(strings.Fields(args)...); {
		case result.Code != 2:
			t.Errorf("%s: got %+v, want exit 2", args, result)
		case result.Stdout != "":
			t.Errorf("%s: got %+v, want nothing on standard output", args, result)
		case !strings.Contains(result.Stderr, want):
			t.Errorf("%s: got %+v, want the error %q", args, result, want)
		}
	}
}
