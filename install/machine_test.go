package install_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/install"
)

func TestMain(m *testing.M) { fixture.Main(m) }

const (
	claudeSettings = ".claude/settings.json"
	launcherPath   = ".local/share/reconciler/hook"
	// recorder stands in for our binary, and keeps what a hook gave it.
	recorder = "#!/bin/sh\n{ echo \"$0 $* $XDG_STATE_HOME\"; cat; } >\"$HOME/called\"\n"
)

// machine is a home, and the reconciler that is installed in it.
type machine struct {
	*fixture.Home
	t       *testing.T
	program install.Program
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	return machineIn(t, fixture.NewHome(t))
}

func machineIn(t *testing.T, home *fixture.Home) *machine {
	t.Helper()
	return &machine{home, t, install.Program{Path: home.Write("opt/1.0.0/reconciler", recorder), Release: "1.0.0"}}
}

func (m *machine) must(errs ...error) {
	m.t.Helper()
	fixture.Must(m.t, errors.Join(errs...))
}

func (m *machine) mkdir(names ...string) {
	m.t.Helper()
	for _, name := range names {
		m.must(os.MkdirAll(m.Path(name), 0o755))
	}
}

func (m *machine) link(name, target string) {
	m.t.Helper()
	m.mkdir(filepath.Dir(name))
	m.must(os.Symlink(target, m.Path(name)))
}

func (m *machine) has(name string) bool {
	_, err := os.Stat(m.Path(name))
	return err == nil
}

// tool puts a program on PATH that has that version, and counts in ~/asked how often it is run.
func (m *machine) tool(command, version string) {
	m.Write("bin/"+command, "#!/bin/sh\necho >>"+fixture.Quote(m.Path("asked"))+"\necho '"+command+" "+version+"'\n")
	if !m.has("asked") {
		m.Write("asked", "")
	}
}

// age makes every file look long since saved, which spares a converge the wait for its writer.
func (m *machine) age() {
	m.t.Helper()
	long := time.Now().Add(-time.Hour)
	m.must(filepath.Walk(m.Dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() && time.Since(info.ModTime()) < time.Minute {
			err = os.Chtimes(path, long, long)
		}
		return err
	}))
}

func (m *machine) try(verb install.Verb, tools ...string) *install.Plan {
	m.t.Helper()
	m.age()
	defer m.age()
	return install.New(m.Config(), m.program).Converge(m.t.Context(), install.Request{Verb: verb, Tools: tools})
}

func (m *machine) do(verb install.Verb, tools ...string) *install.Plan {
	m.t.Helper()
	plan := m.try(verb, tools...)
	if plan.Failed() {
		m.T.Fatalf("failed: %+v", plan.Actions())
	}
	return plan
}

func (m *machine) plan() *install.Plan {
	return install.New(m.Config(), m.program).Plan(m.t.Context(), install.Request{})
}

// wantNoWrite requires that a request leaves every file and folder as it is.
func (m *machine) wantNoWrite(verb install.Verb, tools ...string) {
	m.t.Helper()
	m.age()
	before := m.Stamps()
	m.try(verb, tools...)
	if diff := cmp.Diff(before, m.Stamps()); diff != "" {
		m.T.Fatalf("something was written:\n%s", diff)
	}
}

func (m *machine) wantTree(want map[string]string) {
	m.t.Helper()
	got := m.Tree()
	delete(got, "asked")
	delete(want, "asked")
	if diff := cmp.Diff(want, got); diff != "" {
		m.T.Fatalf("the home is not as it was:\n%s", diff)
	}
}

// events lists those for which a file has a hook of ours.
func (m *machine) events(name, tool string) string {
	m.t.Helper()
	var events []string
	for _, rest := range strings.Split(m.Read(name), `" `+tool+" ")[1:] {
		events = append(events, strings.Fields(rest)[0])
	}
	return strings.Join(events, " ")
}

func (m *machine) wantEvents(name, tool, want string) {
	m.t.Helper()
	if got := m.events(name, tool); got != want {
		m.t.Errorf("%s has hooks for %q, want %q", name, got, want)
	}
}

const minimalClaude = "UserPromptSubmit PreToolUse Stop SessionEnd"

// failures joins each failure of a plan with its fix.
func failures(plan *install.Plan) string {
	var text strings.Builder
	for _, change := range plan.Changes {
		if change.Err != nil {
			text.WriteString(change.Err.Error() + "\n" + change.Fix + "\n")
		}
	}
	return text.String()
}
