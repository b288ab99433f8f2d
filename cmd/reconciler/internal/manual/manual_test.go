package manual

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func TestTabInRealShells(t *testing.T) {
	t.Parallel()
	for shell, c := range map[string]struct{ file, text, start string }{
		"bash": {".bashrc", `eval "$(reconciler completion bash)"; PS1='ready> '`, "bash --rcfile ~/.bashrc"},
		"zsh":  {".zshrc", `autoload compinit; compinit -u -D; eval "$(reconciler completion zsh)"; PS1='ready> '; bindkey -e`, "zsh -d"},
		"fish": {".config/fish/config.fish", "function fish_prompt; echo 'ready> '; end", "fish"},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			home := fixture.NewConfinedHome(t, "")
			home.Need(t, shell)
			home.Write(c.file, c.text+"\n")
			home.Write(".config/fish/completions/reconciler.fish", home.OK("completion", "fish"))
			// Without this folder, fish leaves a process behind to read every man page.
			home.Write(".local/share/fish/generated_completions/none", "")
			home.Write(".cache/fish/generated_completions/none", "")
			home.Write("my settings.toml", "")
			id := home.Declare("a", agent.Working).Short()
			pane := home.Tmux(t, "shell").Session(120, 20, "exec "+c.start)
			pane.Await("ready>")
			for _, pair := range [][2]string{
				{"wat", "watch "}, {"help doc", "help doctor "}, {"jump ", "jump app "}, {"jump " + id[:3], "jump " + id + " "}, {"wait --tim", "wait --timeout "},
				{"install cla", "install claude "}, {"who --tool bo", "who --tool bot "}, {"--repo ac", "--repo acme/app "},
				{"wait --for fin", "wait --for finished "}, {"who --state=nee", "who --state=needs_input "},
				{"who --state idle,wo", "who --state idle,working "}, {"status --style way", "status --style waybar "},
				{"service sta", "service status "}, {"completion z", "completion zsh "}, {"who --worktree ap", "who --worktree app/"},
				{"who --config my", `who --config my\ settings.toml `}, {"who --config=my", `who --config=my\ settings.toml `},
				{"who --worktree=ap", "who --worktree=app/"}, {"wrap -- reconcil", "wrap -- reconciler "}, {"version ap", "version ap"},
			} {
				// The mark shows where the cursor came to rest, and that this is no mere suggestion.
				pane.Press("C-e", "C-u", "reconciler "+pair[0], "Tab", "@")
				pane.Await("ready> reconciler " + pair[1] + "@")
			}
		})
	}
}

func TestCompletionSurvivesWhatItCannotUse(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Declare("a", agent.Working, "--worktree", home.Repo("odd", "acme/a;b"))
	home.Write("bad.toml", "interval =")
	for _, words := range [][]string{{"who", "--repo", ""}, {"who", "--config", "bad.toml", ""}, {"who", "--nope=", "--nope=x"}} {
		if result := home.Run(append([]string{"completion", "words", "--"}, words...)...); result != (fixture.Result{}) {
			t.Errorf("%q: %+v", words, result)
		}
	}
	switch result := home.Run("completion", "tcsh"); {
	case result.Code != 2:
		t.Errorf("got %+v, want exit 2", result)
	case !strings.Contains(result.Stderr, "bash, zsh, fish"):
		t.Errorf("got %+v, want an error that lists the shells", result)
	}
}

func TestTheManPageAndCompletionHaveAllThatHelpHas(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	page, overview := home.OK("completion", "man"), home.OK("help", "--all")
	commands := strings.Split(strings.TrimSpace(home.OK("completion", "words", "--", "")), "\n")
	if listed := len(regexp.MustCompile(`\n  \S`).FindAllString(strings.Split(overview, "Examples:")[0], -1)); listed != len(commands) {
		t.Errorf("help lists %d commands, and completion %d", listed, len(commands))
	}
	for _, line := range commands {
		name, summary, _ := strings.Cut(line, "\t")
		switch {
		case !strings.Contains(overview, summary):
			t.Errorf("want the summary of %s in the help, got:\n%s", name, overview)
		case !strings.Contains(page, ".SS "+roff(name)):
			t.Errorf("the man page has no section for %s, want one", name)
		}
		offered := home.OK("completion", "words", "--", name, "--")
		for line := range strings.Lines(home.OK("help", name)) {
			if flag, isFlag := strings.CutPrefix(strings.TrimSpace(line), "--"); isFlag {
				switch flag = "--" + strings.Fields(flag)[0]; {
				case !strings.Contains(offered, flag+"\t"):
					t.Errorf("%s: want completion to offer %s, got %q", name, flag, offered)
				case !strings.Contains(page, roff(flag)):
					t.Errorf("%s: the man page lacks %s, want every flag there", name, flag)
				}
			}
		}
	}
}

func TestGroffReadsTheManPageWithNoWarning(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	page := home.Write("reconciler.1", home.OK("completion", "man"))
	result := fixture.Finish(t, home.Command(home.Need(t, "groff"), "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n", page))
	switch {
	case result.Code != 0:
		t.Errorf("got %+v, want exit 0", result)
	case result.Stderr != "":
		t.Errorf("got %+v, want nothing on standard error", result)
	case !strings.Contains(result.Stdout, "reconciler who --long --repo 'acme/*'"):
		t.Errorf("got %+v, want the example with --long and --repo", result)
	}
}

func TestAMistypedCommandSuggestsTheRightOne(t *testing.T) {
	t.Parallel()
	home := fixture.NewHome(t)
	for typed, meant := range map[string]string{"wach": "watch", "stauts": "status", "event": "events", "JUMP": "jump", "list": "who", "daemon": "run"} {
		switch result := home.Run(typed); {
		case result.Code != 2:
			t.Errorf("%s: got %+v, want exit 2", typed, result)
		case !strings.Contains(result.Stderr, "did you mean "+strconv.Quote(meant)):
			t.Errorf("%s: got %+v, want %s to be suggested", typed, result, meant)
		}
	}
}
