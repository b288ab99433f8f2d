package config_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"reconciler/config"
	"reconciler/hack/fixture"
	"reconciler/resources/catalogue"
)

var homeOnly = config.Env{"HOME=/home/user"}

func parseText(text string) (*config.Config, error) {
	return config.Parse(homeOnly, "/home/user/config.toml", []byte(text))
}

const sample = `interval = "500ms" # café
opencode-hooks = false

[allow]
repos = ["acme/*"]
paths = ["~/src"]
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), strings.ReplaceAll(sample, " = ", "\t=\t"), strings.TrimSpace(sample)} {
		cfg, err := parseText(text)
		fixture.Must(t, err)
		switch {
		case time.Duration(cfg.Interval) != 500*time.Millisecond:
			t.Errorf("%q gave %+v, want an interval of 500ms", text, cfg)
		case cfg.Allow.Paths[0] != "/home/user/src":
			t.Errorf("%q gave %+v, want the allowed path /home/user/src", text, cfg)
		case cfg.HooksOn(catalogue.Lookup("opencode")):
			t.Errorf("%q gave %+v, want OpenCode's hooks off", text, cfg)
		}
	}
}

func TestErrorsNameTheFileTheKeyAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		`intervall = "2s"`:                `did you mean "interval"`,
		`Hooks = true`:                    `did you mean "hooks"`,
		`claude_hooks = true`:             `did you mean "claude-hooks"`,
		"[allow]\nrepo = []":              `did you mean "allow.repos"`,
		"subagents = true":                `did you mean "claude.subagents"`,
		"[claude]\nwrappers = true":       `move "wrappers" above`,
		`interval = 2`:                    `"2s"`,
		`interval = "0s"`:                 `interval: must be at least`,
		`hooks = "yes"`:                   `"hooks"`,
		`pi-hooks = "false"`:              `pi-hooks: must be true or false`,
		"[allow]\nrepos = [\"acme\"]":     `allow.repos: "acme" is not owner/name`,
		"[allow]\npaths = [\"src\"]":      `allow.paths: "src" must be an absolute path`,
		"[declared]\nttl_secs = -1":       `declared.ttl_secs`,
		`colour = true`:                   "`reconciler config` lists the keys",
		`hooks = "false"`:                 `must be true or false`,
		`interval = “2s”`:                 `curly quotes`,
		`interval = 2s`:                   `key = "text"`,
		`hooks: true`:                     `key = true`,
		`allow = ["acme/app"]`:            `"allow"): must be a table`,
		"hooks\u00a0= true":               `no-break space`,
		"# caf\xe9":                       `save the file as UTF-8`,
		"[allow]\nrepos = \"acme/app\"":   `"allow.repos"): must be a list`,
		"[allow]\nrepos = [\"a.io/b/c\"]": `is not owner/name`,
		"[declared]\nttl_secs = \"15m\"":  `must be a whole number`,
		"[metrics]\ntextfile = true":      `must be text`,
		"[notify]\non = [\"done\"]":       `not one of needs_input, completed, failed`,
		"hooks = true\nwrappers = tru ":   `line 2`,
	} {
		switch _, err := parseText(text); {
		case err == nil:
			t.Errorf("%q: got %v, want %s", text, err, want)
		case !strings.HasPrefix(err.Error(), "~/config.toml: "):
			t.Errorf("%q: got %v, want an error that starts with the file's name", text, err)
		case !strings.Contains(err.Error(), want):
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestOnlyTheDefaultFileMayBeMissing(t *testing.T) {
	home := fixture.NewHome(t)
	if _, err := config.Load(home.Env, ""); err != nil {
		t.Error(err)
	}
	if _, err := config.Load(append(home.Env, "RECONCILER_CONFIG=~/typo.toml"), ""); err == nil {
		t.Error("a missing file that was named is no error")
	}
	home.Configure(strings.Repeat("#\n", 1<<20))
	switch _, err := config.Load(home.Env, ""); {
	case err == nil:
		t.Errorf("a file past the limit: got %v, want an error", err)
	case !strings.Contains(err.Error(), "1 MiB"):
		t.Errorf("a file past the limit: got %v, want an error that names the limit of 1 MiB", err)
	}
}

// TestDocsExamples also checks that what `reconciler config` prints loads to the same settings.
func TestDocsExamples(t *testing.T) {
	pages, _ := filepath.Glob("../docs/*.md")
	examples := []string{"", sample}
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		fixture.Must(t, err)
		for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			examples = append(examples, block[1])
		}
	}
	if len(examples) == 2 {
		t.Error("the docs have no example")
	}
	redacted := cmpopts.IgnoreFields(config.Fleet{}, "URL")
	for _, example := range examples {
		cfg, err := parseText(example)
		if err != nil {
			t.Errorf("%v in:\n%s", err, example)
			continue
		}
		again, err := parseText(cfg.Commented())
		fixture.Must(t, err)
		if diff := cmp.Diff(cfg, again, cmpopts.EquateEmpty(), redacted); diff != "" {
			t.Errorf("printed and read again: %s", diff)
		}
	}
}

func TestClaudeRoots(t *testing.T) {
	home := fixture.NewHome(t)
	home.Dir = home.Path("odd [home]")
	home.Env = append(home.Env, "HOME="+home.Dir, "CLAUDE_CONFIG_DIR="+home.Path("env"), "RECONCILER_CLAUDE_CONFIG_DIR=~/ours")
	for _, name := range []string{".claude/x", ".claude-work/sessions/x", ".claude-jobs/jobs/x", ".claude-notes/x", ".claude.json", "env/x", "ours/x", "extra/x"} {
		home.Write(name, "")
	}
	fixture.Must(t, os.Symlink(".claude-work", home.Path(".claude-xlink")))
	home.Configure("[claude]\nextra_roots = [\"~/extra\", \"~/absent\"]")
	var got []string
	for _, root := range home.Config().Roots(catalogue.Lookup("claude")) {
		got = append(got, home.Env.Abbreviate(root))
	}
	if want := []string{"~/env", "~/ours", "~/.claude", "~/extra", "~/.claude-jobs", "~/.claude-work"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheHomeItselfIsAbbreviated(t *testing.T) {
	got := homeOnly.Abbreviator()(`/home/user/a: "/home/user", /home/user2/b, /mnt/home/user/c and /home/user`)
	if want := `~/a: "~", /home/user2/b, /mnt/home/user/c and ~`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestTheStateFolderDependsOnlyOnHomeAndItsOwnVariable(t *testing.T) {
	for variable, want := range map[string]string{
		"TMPDIR=/x": "/home/user/.local/state/reconciler", "XDG_RUNTIME_DIR=/x": "/home/user/.local/state/reconciler",
		"XDG_STATE_HOME=relative": "/home/user/.local/state/reconciler", "XDG_STATE_HOME=/s": "/s/reconciler",
	} {
		if got := (config.Env{homeOnly[0], variable}).StateDir(); got != want {
			t.Errorf("with %s: %s", variable, got)
		}
	}
}
