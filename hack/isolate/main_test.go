package main

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// TestMain lets the test binary stand in for the program, which starts itself again as init.
func TestMain(m *testing.M) {
	if os.Args[0] == "isolate" || os.Args[0] == initName {
		main()
	}
	os.Exit(m.Run())
}

func isolate(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Args[0] = "isolate"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=/nowhere", "SECRET=s", "WANTED=w"}
	cmd.Stderr = t.Output()
	return cmd
}

func output(t *testing.T, args ...string) string {
	t.Helper()
	out, err := isolate(t, args...).Output()
	if err != nil {
		t.Fatalf("isolate %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func needNamespaces(t *testing.T) {
	t.Helper()
	if _, err := inNamespaces(nil); err != nil {
		t.Skip(err)
	}
}

func TestOnlyChosenVariablesPass(t *testing.T) {
	got := output(t, "-if-possible", "-env", "WANTED", "-env", "UNSET", "-env", "TERM=a=b",
		"sh", "-c", `echo "${SECRET-none} $WANTED ${UNSET-none} $TERM"`)
	if want := "none w none a=b"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHomeIsThrownAway(t *testing.T) {
	home := output(t, "-if-possible", "sh", "-ec", `mkdir -p ~/locked/in; chmod 0 ~/locked; echo ~`)
	if _, err := os.Stat(home); home == "/nowhere" || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("home %s after the run: %v", home, err)
	}
}

func TestWorkingFolderStays(t *testing.T) {
	if got := output(t, "-if-possible", "ls", "main_test.go"); got != "main_test.go" {
		t.Errorf("got %q", got)
	}
}

func TestExitCodes(t *testing.T) {
	for want, args := range map[int][]string{
		7:      {"sh", "-c", "exit 7"},
		137:    {"sh", "-c", "kill -9 $$"},
		failed: {"no-such-command"},
		2:      {},
	} {
		cmd := isolate(t, append([]string{"-if-possible"}, args...)...)
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("%q: %v, want exit code %d", args, err, want)
		}
	}
}

func TestProcessTableAndNetworkArePrivate(t *testing.T) {
	needNamespaces(t)
	for script, want := range map[string]string{
		`set -- /proc/[0-9]*; echo $# $PPID`:                 "2 1",
		`tail -n +2 /proc/net/route | wc -l`:                 "0",
		`grep -q 127.0.0.1 /proc/net/fib_trie && echo up`:    "up",
		`awk '/^CapAmb/ { print $2 + 0 }' /proc/self/status`: "0",
	} {
		if got := output(t, "sh", "-c", script); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestOrphansAreReaped(t *testing.T) {
	needNamespaces(t)
	// A zombie keeps its folder in /proc.
	output(t, "timeout", "60", "sh", "-c", `p=$(sleep 0.1 >&- & echo $!); while [ -e /proc/$p ]; do sleep 0.05; done`)
}

func TestEverythingEndsWithUs(t *testing.T) {
	needNamespaces(t)
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		cmd := isolate(t, "sh", "-c", `setsid sleep 3600 & dirname ~; wait`)
		pipe, err := cmd.StdoutPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		dir, err := bufio.NewReader(pipe).ReadString('\n')
		if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Process.Signal(sig); err != nil {
			t.Fatal(err)
		}
		// The sleep holds the pipe open for as long as it lives.
		if _, err := io.ReadAll(pipe); err != nil {
			t.Error(err)
		}
		if err := cmd.Wait(); err == nil {
			t.Errorf("%v: exited 0", sig)
		}
		if err := remove(strings.TrimSpace(dir)); err != nil {
			t.Error(err)
		}
	}
}
