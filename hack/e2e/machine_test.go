//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"reconciler/hack/fixture"
	"reconciler/hack/model"
)

// patience bounds every wait. An agent can take over a minute to start on a loaded machine.
const patience = 3 * time.Minute

// A machine is one test's private world. Its methods end the test when they fail.
type machine struct {
	*testing.T
	home      string
	model     *model.Model
	modelURL  string
	terminals []*terminal
	began     time.Time
}

func newMachine(t *testing.T) *machine {
	m := &machine{T: t, home: os.Getenv("HOME"), model: new(model.Model), began: time.Now()}
	m.modelURL = httptest.NewServer(m.model).URL // Not closed: that would wait for open streams.
	t.Chdir(m.home)
	return m
}

// step names the part of the story that follows, in the log.
func (m *machine) step(name string) {
	m.Helper()
	m.Logf("%3.0fs %s", time.Since(m.began).Seconds(), name)
}

// explainFailure logs what a person would look at first.
func (m *machine) explainFailure() {
	if !m.Failed() {
		return
	}
	for _, term := range m.terminals {
		screen, _ := exec.Command("tmux", "capture-pane", "-p", "-t", term.pane).CombinedOutput()
		m.Logf("terminal %s:\n%s", term.pane, strings.TrimSpace(string(screen)))
	}
	for _, argv := range [][]string{{"ps", "axf", "-o", "pid,stat,tty,args", "--cols", "200"}, {"reconciler", "doctor"}} {
		out, _ := exec.Command(argv[0], argv[1:]...).CombinedOutput()
		m.Logf("%s:\n%s", argv[0], out)
	}
}

// need skips the test where a program is missing, except in CI.
func (m *machine) need(programs ...string) {
	m.Helper()
	for _, program := range programs {
		fixture.Installed(m.T, program)
	}
}

// run returns the standard output of a command, which must succeed.
func (m *machine) run(name string, args ...string) string {
	m.Helper()
	var stderr strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		m.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (m *machine) reconciler(args ...string) string {
	m.Helper()
	return m.run("reconciler", args...)
}

// write makes a file and its folders. A relative path starts at the home folder.
func (m *machine) write(path, content string) {
	m.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		m.Fatal(err)
	}
}

// configure writes reconciler's config.toml.
func (m *machine) configure(toml string) {
	m.Helper()
	m.write(".config/reconciler/config.toml", toml)
}

// repo makes a checkout of acme/NAME on the branch main, and returns its path.
func (m *machine) repo(name string) string {
	m.Helper()
	dir := filepath.Join(m.home, name)
	m.run("git", "init", "-q", "-b", "main", dir)
	m.run("git", "-C", dir, "remote", "add", "origin", "git@git.example:acme/"+name+".git")
	m.run("git", "-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "commit", "-q", "--allow-empty", "-m", "Begin")
	return dir
}

// until looks again and again for check to pass, and fails with its last complaint.
func (m *machine) until(check func() error) {
	m.Helper()
	m.within(patience, check)
}

func (m *machine) within(limit time.Duration, check func() error) {
	m.Helper()
	deadline := time.Now().Add(limit)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			m.Fatalf("after %v: %v", limit, err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// awaitStreams waits until the model is in the middle of exactly n SLOW replies.
func (m *machine) awaitStreams(n int) {
	m.Helper()
	m.until(func() error {
		if got := m.model.Streams(); got != n {
			return fmt.Errorf("the model is streaming %d replies, want %d", got, n)
		}
		return nil
	})
}

// A longCommand is a shell command that runs until the test lets it end.
type longCommand struct {
	m    *machine
	line string
	dir  string
}

func (m *machine) longCommand() longCommand {
	m.Helper()
	dir, err := os.MkdirTemp(m.home, "job")
	if err != nil {
		m.Fatal(err)
	}
	script := filepath.Join(dir, "build")
	m.write(script, "cd "+dir+"; touch started; until [ -e finish ]; do sleep 0.2; done\n")
	return longCommand{m: m, line: "sh " + script, dir: dir}
}

func (c longCommand) awaitStart() {
	c.m.Helper()
	c.m.until(func() error {
		_, err := os.Stat(filepath.Join(c.dir, "started"))
		return err
	})
}

func (c longCommand) finish() {
	c.m.Helper()
	c.m.write(filepath.Join(c.dir, "finish"), "")
}
