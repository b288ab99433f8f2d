package tmuxsetup

import (
	"os"
	"slices"
	"testing"

	"reconciler/hack/fixture"
)

const testLine = "run-shell 'reconciler tmux'"

func TestRemovingTheLineGivesBackTheSameBytes(t *testing.T) {
	for _, original := range []string{"", "set -g mouse on", "set -g mouse on\n", "# a\r\n\n", testLine + "\n"} {
		home := fixture.NewHome(t)
		path := home.Write(".config/tmux/tmux.conf", original)
		fixture.Must(t, AddLine(ConfigPath(home.Env), testLine))
		if found := FindLines(home.Env); !slices.Contains(found, Line{path, true}) {
			t.Errorf("%q: found %v", original, found)
		}
		fixture.Must(t, RemoveLine(path))
		if got := home.Read(path); got != original {
			t.Errorf("got %q, want %q", got, original)
		}
	}
}

func TestAConfigThatWeMadeGoesUnlessTheUserAddedToIt(t *testing.T) {
	home := fixture.NewHome(t)
	path := ConfigPath(home.Env)
	fixture.Must(t, AddLine(path, testLine))
	made := home.Read(".tmux.conf")
	fixture.Must(t, RemoveLine(path))
	if _, err := os.Stat(path); err == nil {
		t.Error("the file is still there")
	}
	home.Write(path, made+"set -g mouse on\n")
	fixture.Must(t, RemoveLine(path))
	if got := home.Read(path); got != "set -g mouse on\n" {
		t.Errorf("got %q", got)
	}
}

func TestAReadOnlyConfigOrAFrameworksIsNotAppendedTo(t *testing.T) {
	home := fixture.NewHome(t)
	readOnly, framework := home.Write("a.conf", ""), home.Write("b.conf", "")
	home.Write("b.conf.local", "")
	fixture.Must(t, os.Chmod(readOnly, 0o444))
	if CanAppend(readOnly) || CanAppend(framework) || !CanAppend(home.Path("new.conf")) {
		t.Errorf("read-only: %v, a framework's: %v, new: %v", CanAppend(readOnly), CanAppend(framework), CanAppend(home.Path("new.conf")))
	}
}
