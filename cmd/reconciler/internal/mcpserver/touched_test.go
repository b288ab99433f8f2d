package mcpserver

import (
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

func TestWhoTouched(t *testing.T) {
	t.Parallel()
	home := fixture.NewConfinedHome(t, "")
	home.Write("app/src/mine.go", "")
	home.Write(home.Worktree("app", "busy", "busy")+"/src/auth.go", "")
	home.Write(home.Worktree("app", "left", "left")+"/src/auth.go", "")
	home.Write(home.Repo("clone", "acme/app")+"/src/auth.go", "")
	home.Declare("busy", agent.Working, "--worktree", "busy")
	home.Declare("left", agent.Done, "--worktree", "left")
	home.Declare("clone", agent.Working, "--worktree", "clone")
	c := connect(t, home)
	for path, want := range map[string]string{
		"src/auth.go":                "busy bot src/auth.go",
		home.Path("app/src/auth.go"): "busy bot src/auth.go",
		"src/":                       "busy bot src/auth.go",
		"src/auth":                   "",
		"src/mine.go":                "",
		"new/folder/file":            "",
	} {
		text, _ := c.call("who_touched", fixture.Fields{"path": path})
		var got []string
		for _, w := range fixture.Decode[touchedOutput](t, text).Worktrees {
			got = append(append(got, w.Branch, w.Agents[0].Tool), w.Files...)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %q", path, text, want)
		}
	}
	for _, path := range []string{"", "../outside"} {
		if text, failed := c.call("who_touched", fixture.Fields{"path": path}); !failed {
			t.Errorf("%q: got %s, want an error", path, text)
		}
	}
}
