package main

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// badFiles put something at a path that would hang or exhaust a careless reader.
var badFiles = map[string]struct {
	put   func(path string) error
	cause string
}{
	"a FIFO":      {func(path string) error { return syscall.Mkfifo(path, 0o600) }, "a FIFO"},
	"a device":    {func(path string) error { return os.Symlink("/dev/zero", path) }, "a device"},
	"a link loop": {func(path string) error { return os.Symlink(path, path) }, "links"},
	"10 GB": {func(path string) error {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return err
		}
		return os.Truncate(path, 10e9)
	}, "over the limit"},
	"deep nesting": {func(path string) error {
		opening := `{"a":`
		if !strings.HasSuffix(path, ".json") {
			opening = "a = "
		}
		return os.WriteFile(path, []byte(opening+strings.Repeat("[", 1e6)), 0o600)
	}, ""},
}

func plant(home *fixture.Home, put func(string) error, names ...string) {
	for _, name := range names {
		fixture.Must(home.T, os.MkdirAll(filepath.Dir(home.Path(name)), 0o700))
		fixture.Must(home.T, os.RemoveAll(home.Path(name)))
		fixture.Must(home.T, put(home.Path(name)))
	}
}

// capped runs reconciler with 256 MiB to write in, and a minute to end. macOS has no such cap.
func capped(home *fixture.Home, args ...string) fixture.Result {
	script := `exec "$@"`
	if runtime.GOOS == "linux" {
		script = "ulimit -d 262144 && " + script
	}
	cmd := home.Command("sh", append([]string{"-c", script, "sh", fixture.Binary(home.T)}, args...)...)
	result := home.Begin(cmd).Result()
	if strings.Contains(result.Stderr, "goroutine ") {
		home.T.Fatalf("%v crashed: %.400s", args, result.Stderr)
	}
	return result
}

func TestABadFileCostsOnlyItself(t *testing.T) {
	const state = ".local/state/reconciler/"
	explained := []string{
		".claude/sessions/9999999.json", ".claude/jobs/j1/state.json", "runs/r1.json",
		state + "records/hooks/pi.0123456789abcdef.json", state + "records/declared/x.0123456789abcdef.json",
		state + "records/wrapper/x.0123456789abcdef.json",
		".gemini/settings.json", ".codex/hooks.json", ".hermes/config.yaml",
	}
	for name, bad := range badFiles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := fixture.NewConfinedHome(t, "codex-hooks = true\n"+runsProvider)
			good := home.StartClaude("app")
			home.StartClaude(home.Repo("head", "acme/head"))
			home.StartClaude(home.Repo("config", "acme/config"))
			plant(home, bad.put, explained...)
			plant(home, bad.put, "head/.git/HEAD", "config/.git/config", ".codex/config.toml", ".claude/settings.local.json",
				state+"daemon.json", state+"history/20260101T000000.000Z.jsonl")

			agents := fixture.Decode[reconcile.Snapshot](t, capped(home, "who", "--json").Stdout).Agents
			switch {
			case len(agents) != 3:
				t.Errorf("who: got %s, want three agents", fixture.JSON(t, agents))
			case !slices.ContainsFunc(agents, func(a agent.Agent) bool { return a.PID == good.PID && a.Worktree.Repo == "acme/app" }):
				t.Errorf("who: got %s, want the good session among them, in acme/app", fixture.JSON(t, agents))
			}
			switch result := capped(home, "once"); {
			case result.Code != 1:
				t.Errorf("once: got %+v, want exit 1", result)
			case !strings.Contains(home.Read(".claude/settings.json"), "reconciler/hook"):
				t.Errorf("once: got %+v, want the hooks to be in Claude's settings all the same", result)
			}
			report := strings.Split(capped(home, "doctor").Stdout, "\n")
			for _, path := range explained {
				if !slices.ContainsFunc(report, func(line string) bool { return strings.Contains(line, path) && strings.Contains(line, bad.cause) }) {
					t.Errorf("doctor does not name %s with its cause", path)
				}
			}
			if result := capped(home, "history", "--since=9000d"); result.Code != 0 {
				t.Errorf("history: %+v", result)
			}
		})
	}
}

func TestABadFileOfOurOwnIsRefusedByName(t *testing.T) {
	for name, bad := range badFiles {
		for path, code := range map[string]int{".config/reconciler/config.toml": 2, ".local/state/reconciler/install.json": 1} {
			if code == 1 && bad.cause == "" {
				continue // a ledger that does not parse counts as empty
			}
			t.Run(name+" as "+filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				home := fixture.NewHome(t)
				home.Write(".claude/settings.json", "{}\n")
				plant(home, bad.put, path)
				result := capped(home, "once")
				said := result.Stdout + result.Stderr
				switch {
				case result.Code != code:
					t.Errorf("want exit %d; exit %d: %.2000s", code, result.Code, said)
				case !strings.Contains(said, path):
					t.Errorf("want %s to be named; exit %d: %.2000s", path, result.Code, said)
				case !strings.Contains(said, bad.cause):
					t.Errorf("want the cause %q; exit %d: %.2000s", bad.cause, result.Code, said)
				case len(said) > 2000:
					t.Errorf("want at most 2000 bytes; exit %d: %.2000s", result.Code, said)
				}
			})
		}
	}
}

func TestAWriterReplacesABadRecord(t *testing.T) {
	for name, bad := range badFiles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := fixture.NewConfinedHome(t, "")
			declare := []string{"declare", "--id=1", "--tool=x", "--state=idle", "--worktree", home.Path("app")}
			const folder = ".local/state/reconciler/records/declared/"
			record := folder + "x." + string(agent.NewID("x", "1")) + ".json"
			plant(home, bad.put, record, record+".tmp", folder+".collected")
			switch result := capped(home, declare...); {
			case result.Code != 0:
				t.Errorf("got %+v, want exit 0", result)
			case home.Only().State != agent.Idle:
				t.Errorf("got %+v, want the state idle", result)
			}
		})
	}
}
