//go:build e2e

// Package e2e drives the real agents in tmux against scripted models, and checks what reconciler says
// about them. Run it with `make e2e`, on Linux. The first run downloads the agents (4 GB) into the
// user's cache folder, or into $E2E_AGENTS.
//
// Every test begins with [isolated], which gives it a home, a process table and a network of its own:
//
//	func TestTurn(t *testing.T) {
//		isolated(t, func(m *machine) {
//			app := m.repo("app")
//			m.install(claude, app)
//			term := m.start(claude, app)
//			term.prompt("first SAY")
//			term.await(model.Done("first"))
//			m.expect("claude idle completed")
//		})
//	}
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"reconciler/hack/fixture"
)

// insideVar is set for the copy of this test binary that runs in isolation.
const insideVar = "E2E_INSIDE"

// Set by TestMain outside isolation.
var (
	isolateProgram string
	searchPath     string
)

func TestMain(m *testing.M) {
	if os.Getenv(insideVar) != "" {
		m.Run()
		return
	}
	if err := prepareAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

func prepareAndRun(m *testing.M) error {
	// Go's default is a test for each core, and one test's agents can take 1 GB. -parallel still overrides this.
	if err := flag.Set("test.parallel", strconv.Itoa(min(runtime.NumCPU(), 4))); err != nil {
		return err
	}
	tmux, err := exec.LookPath("tmux")
	if err != nil {
		return err
	}
	bin, err := os.MkdirTemp("", "e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	build := exec.Command("go", "build", "-trimpath", "-o", bin, "reconciler/cmd/reconciler", "reconciler/hack/isolate")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as it is released
	if err := loudly(build); err != nil {
		return err
	}
	server, err := fixture.NATSServer()
	if err != nil {
		return err
	}
	if err := os.Symlink(server, filepath.Join(bin, "nats-server")); err != nil {
		return err
	}
	isolateProgram = filepath.Join(bin, "isolate")
	if err := loudly(exec.Command(isolateProgram, "true")); err != nil {
		return err
	}
	agents, err := installAgents()
	if err != nil {
		return err
	}
	searchPath = strings.Join([]string{bin, agents, "/usr/bin", "/bin", filepath.Dir(tmux)}, ":")
	if zellij, err := exec.LookPath("zellij"); err == nil { // few distributions have it
		searchPath += ":" + filepath.Dir(zellij)
	}
	m.Run()
	return nil
}

func loudly(cmd *exec.Cmd) error {
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", cmd, err)
	}
	return nil
}

// isolated runs this one test again under hack/isolate, and calls story there. Whatever the story
// starts ends with it. It must be the test's only statement: anything else would also run outside.
func isolated(t *testing.T, story func(*machine)) {
	if os.Getenv(insideVar) == t.Name() {
		if os.Getppid() != 1 {
			t.Fatalf("%s is set, but this is not a private process table", insideVar)
		}
		m := newMachine(t)
		defer m.explainFailure()
		story(m)
		return
	}
	t.Parallel()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.CommandContext(t.Context(), isolateProgram,
		"-env", insideVar+"="+t.Name(), "-env", "PATH="+searchPath, "-env", "SHELL=/bin/bash", "-env", "CI",
		self, "-test.run", only, "-test.v")
	var said strings.Builder
	cmd.Stdout, cmd.Stderr = &said, &said
	err = cmd.Run()
	// The inner run's own verdict lines would be counted as tests of this one.
	t.Log("\n" + regexp.MustCompile(`(?m)^ *(=== RUN |--- \w+: |PASS$|FAIL$).*\n`).ReplaceAllString(said.String(), ""))
	switch {
	case err != nil:
		t.Fatal(err)
	case strings.Contains(said.String(), "--- SKIP: "+t.Name()+" "):
		t.SkipNow()
	case !strings.Contains(said.String(), "--- PASS: "+t.Name()+" "):
		t.Fatal("the test did not run in isolation")
	}
}
