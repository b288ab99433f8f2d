package install_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"reconciler/hack/fixture"
	"reconciler/install"
)

const ledgerFile = ".local/state/reconciler/install.json"

func TestTheSampleLedgerIsReadWhole(t *testing.T) {
	m := newMachine(t)
	sample, err := os.ReadFile("testdata/compat/install.json")
	m.must(err)
	m.Write("work/settings.json", `{"hooks": { }}`)
	m.Write(".vibe/hooks.toml", "# mine")
	m.mkdir(".gemini", ".pi/agent")
	before, plain := m.Tree(), m.Env
	m.Env = append(m.Env, "CLAUDE_CONFIG_DIR="+m.Path("work"))
	m.tool("vibe", "2.21.0")
	m.do(install.Pass)
	m.must(os.RemoveAll(m.Path("bin")))
	m.Env = plain

	// Without its line ends the ledger differs from what would be stored, so a change rewrites it all.
	stored := strings.ReplaceAll(string(sample), "/home/user", m.Dir)
	m.Write(ledgerFile, strings.ReplaceAll(stored, "\n", ""))
	m.must(os.Remove(m.Path(".pi/agent/extensions/reconciler.ts")))
	switch plan := m.do(install.Pass); {
	case len(plan.Changes) != 1:
		t.Errorf("got %+v, want one change", plan.Actions())
	case plan.Version("vibe") != "2.21.0":
		t.Errorf("got version %q of vibe, want 2.21.0", plan.Version("vibe"))
	}
	if diff := cmp.Diff(fixture.Decode[any](t, stored), fixture.Decode[any](t, m.Read(ledgerFile))); diff != "" {
		t.Errorf("the ledger lost something:\n%s", diff)
	}
	m.do(install.Uninstall)
	m.wantTree(before)
}

func TestUninstallNeedsNoLedger(t *testing.T) {
	for _, damaged := range []string{"", `{"version": 1, "files": [`, `{"version": 1, "files": 3}`} {
		m := newMachine(t)
		m.Write(claudeSettings, "{\n  \"model\": \"opus\"\n}\n")
		m.mkdir(".pi/agent/extensions", ".local/share/reconciler")
		before := m.Tree()
		m.do(install.Pass)
		m.Write(ledgerFile, damaged)
		m.do(install.Uninstall)
		m.wantTree(before)
	}
}

func TestANewerLedgerIsLeftToItsRelease(t *testing.T) {
	m := newMachine(t)
	m.mkdir(".claude")
	m.Write(ledgerFile, `{"version": 2, "files": "another shape"}`)
	fixture.WantIn(t, fmt.Sprint(m.try(install.Pass).Err), "from a newer reconciler")
	m.wantNoWrite(install.Install, "claude")
}

func TestAnOddFileIsRefusedAndCostsOnlyItself(t *testing.T) {
	fixture.Slow(t)
	for want, prepare := range map[string]func(m *machine, path string){
		"not a regular file": func(m *machine, path string) { m.must(syscall.Mkfifo(path, 0o600)) },
		"regular file":       func(m *machine, path string) { m.link(path, "/dev/zero") },
		"symbolic links":     func(m *machine, path string) { m.link(path, path) },
		"16 MiB":             func(m *machine, path string) { m.must(os.Truncate(m.Write(path, ""), 10<<30)) },
		"100 levels":         func(m *machine, path string) { m.Write(path, strings.Repeat("[", 1<<20)) },
		"UTF-16":             func(m *machine, path string) { m.Write(path, "\xff\xfe{\x00}\x00") },
		"not an object":      func(m *machine, path string) { m.Write(path, "[]") },
		"no such file":       func(m *machine, path string) { m.link(path, "/nowhere/settings.json") },
	} {
		m := newMachine(t)
		m.mkdir(".claude", ".qwen")
		prepare(m, m.Path(claudeSettings))
		fixture.WantIn(t, failures(m.try(install.Pass)), "~/.claude/settings.json", want)
		fixture.WantIn(t, m.events(".qwen/settings.json", "qwen"), "Stop")
		m.wantNoWrite(install.Pass)
	}
}
