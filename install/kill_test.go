package install_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/install"
)

const lockFile = ".local/state/reconciler/install.lock"

// victim is a machine whose converges get killed. It has a user's file in each format, each with a
// number that the user keeps raising.
type victim struct {
	*machine
	random *rand.Rand
	// off and on are the files without and with our entries, and numbers what each should say now.
	off, on map[string]string
	numbers map[string]int
	// window is about how long a converge holds its lock.
	window time.Duration
}

func mark(number int) string { return fmt.Sprintf("edit %d.", number) }

func newVictim(t *testing.T, seed uint64) *victim {
	t.Helper()
	v := &victim{machine: newMachine(t), random: rand.New(rand.NewPCG(seed, 0)), window: 5 * time.Millisecond, on: map[string]string{}, numbers: map[string]int{}}
	v.program = install.Program{Path: fixture.Binary(t), Release: strings.Fields(v.OK("version"))[1]}
	v.off = map[string]string{
		claudeSettings:        "{\n  \"note\": \"" + mark(0) + "\"\n}\n",
		".vibe/hooks.toml":    "# " + mark(0) + "\n",
		".hermes/config.yaml": "note: " + mark(0) + "\nplugins:\n  enabled: [a]\n",
	}
	v.tool("vibe", "2.21.0")
	for name, text := range v.off {
		v.must(os.Chmod(v.Write(name, text), 0o600))
	}
	v.do(install.Pass)
	for name := range v.off {
		v.on[name] = v.Read(name)
	}
	return v
}

// edit is the user raising a file's number, by a rename or in place.
func (v *victim) edit(name string, inPlace bool) {
	text := strings.Replace(v.Read(name), mark(v.numbers[name]), mark(v.numbers[name]+1), 1)
	v.numbers[name]++
	if inPlace {
		v.Write(name, text)
		return
	}
	long := time.Now().Add(-time.Hour) // so that only the check at the last moment can save it
	v.must(os.WriteFile(v.Path("saving"), []byte(text), 0o600), os.Chtimes(v.Path("saving"), long, long), os.Rename(v.Path("saving"), v.Path(name)))
}

func (v *victim) wantWhole(states ...map[string]string) {
	v.t.Helper()
	for name := range v.off {
		got := v.Read(name)
		if !slices.ContainsFunc(states, func(state map[string]string) bool {
			return got == strings.Replace(state[name], mark(0), mark(v.numbers[name]), 1)
		}) {
			v.t.Fatalf("%s should have %q, and holds:\n%s", name, mark(v.numbers[name]), got)
		}
	}
}

// round starts a converge amid one kind of trouble, kills it, and reports whether that was while it wrote.
func (v *victim) round(on bool) bool {
	v.Configure(fmt.Sprint("hooks = ", on))
	trouble := []string{"full disk", "read-only folder", "rename", "in place", "none"}[v.random.IntN(5)]
	cmd := v.Command(v.program.Path, map[bool]string{true: "install", false: "uninstall"}[on])
	switch trouble {
	case "full disk": // a write past the limit is cut short and fails
		cmd = v.Command("/bin/sh", append([]string{"-c", fmt.Sprintf(`ulimit -f %d; exec "$0" "$@"`, v.random.IntN(8))}, cmd.Args...)...)
	case "read-only folder":
		v.must(os.Chmod(v.Path(".hermes"), 0o555))
	}
	v.must(cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && !v.has(lockFile) {
		time.Sleep(100 * time.Microsecond)
	}
	moment := func() { time.Sleep(time.Duration(v.random.Int64N(int64(v.window) / 2))) }
	moment()
	// Only Linux tells us of a writer that has opened a file and not yet written.
	edits := trouble == "rename" || trouble == "in place" && runtime.GOOS == "linux"
	if edits {
		v.edit(slices.Sorted(maps.Keys(v.off))[v.random.IntN(len(v.off))], trouble == "in place")
	}
	moment()
	if err := cmd.Process.Kill(); !errors.Is(err, os.ErrProcessDone) {
		v.must(err)
	}
	<-ended
	v.must(os.Chmod(v.Path(".hermes"), 0o755))
	// An edit at the very moment of the kill may be in a temporary file until the next pass.
	if !edits {
		v.wantWhole(v.off, v.on)
	}

	hit := v.has(lockFile)
	if hit && trouble == "none" {
		v.window = min(v.window*11/10, time.Second)
	} else if trouble == "none" {
		v.window = max(v.window*6/10, 100*time.Microsecond)
	}
	return hit
}

func TestAThousandKilledConvergesHarmNothing(t *testing.T) {
	fixture.Slow(t)
	const machines, rounds = 4, 250
	for seed := range uint64(machines) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			v, hits := newVictim(t, seed), 0
			for i := range rounds {
				on := i%2 == 1
				if v.round(on) {
					hits++
				}
				v.do(install.Pass)
				v.wantWhole(map[bool]map[string]string{true: v.on, false: v.off}[on])
				for name := range v.Stamps() {
					switch {
					case strings.Contains(name, "reconciler-tmp"):
						t.Fatalf("round %d left %s, want no temporary file", i, name)
					case name == lockFile:
						t.Fatalf("round %d left %s, want no lock file", i, name)
					case !on && strings.HasPrefix(name, ".hermes/plugins"):
						t.Fatalf("round %d left %s, want no plugin of Hermes after an uninstall", i, name)
					}
				}
			}
			t.Logf("%d of %d kills came while the lock was held", hits, rounds)
			if hits == 0 {
				t.Error("no kill came in time")
			}
		})
	}
}

func TestAKillWhileAToolIsAskedItsVersionLeavesNothing(t *testing.T) {
	fixture.Slow(t)
	m := newMachine(t)
	m.mkdir(".claude", "tmp")
	m.Env = append(m.Env, "TMPDIR="+m.Path("tmp"))
	for wantLeft, script := range slices.Backward([]string{"echo 2.1.358", "kill -9 $PPID"}) {
		m.Write("bin/claude", "#!/bin/sh\n"+script+"\n")
		m.Run("once")
		switch left, err := os.ReadDir(m.Path("tmp")); {
		case err != nil:
			t.Errorf("after %q: got %v, %v; want no error", script, left, err)
		case len(left) != wantLeft:
			t.Errorf("after %q: got %v, %v; want %d files left", script, left, err, wantLeft)
		}
	}
}

func TestManyConvergesAtOnceAgree(t *testing.T) {
	m := newMachine(t)
	m.Write(claudeSettings, "{ }")
	m.mkdir(".pi/agent")
	before := m.Tree()
	for _, verb := range []string{"install", "uninstall"} {
		var waits []func() error
		for range 6 {
			cmd := m.Command(fixture.Binary(t), verb)
			m.must(cmd.Start())
			waits = append(waits, cmd.Wait)
		}
		for _, wait := range waits {
			m.must(wait())
		}
		m.OK("once", "--check")
	}
	m.wantTree(before)
}
