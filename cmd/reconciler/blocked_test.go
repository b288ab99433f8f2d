package main

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/agent"
)

// fullPipe returns the ends of a pipe on which any write blocks.
func fullPipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	fixture.Must(t, err)
	t.Cleanup(func() { _ = errors.Join(reader.Close(), writer.Close()) })
	fd := int(writer.Fd())
	fixture.Must(t, syscall.SetNonblock(fd, true))
	for _, size := range []int{4096, 1} {
		for err = nil; err == nil; {
			_, err = syscall.Write(fd, make([]byte, size))
		}
	}
	fixture.Must(t, syscall.SetNonblock(fd, false))
	return reader, writer
}

// startCommand starts a command, and returns a function that sends it one SIGTERM and waits for its end.
func startCommand(t *testing.T, cmd *exec.Cmd) (terminate func() *os.ProcessState) {
	fixture.Must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	return func() *os.ProcessState {
		fixture.Must(t, cmd.Process.Signal(syscall.SIGTERM))
		fixture.Eventually(t, "SIGTERM ends it", func() bool { return len(done) > 0 })
		<-done
		return cmd.ProcessState
	}
}

func TestTheDaemonWorksWhileItsLogIsFullOrClosed(t *testing.T) {
	fixture.Slow(t)
	for _, state := range []string{"full", "closed"} {
		t.Run(state, func(t *testing.T) {
			home := daemonHome(t, keepAlerts)
			reader, writer := fullPipe(t)
			if state == "closed" {
				fixture.Must(t, reader.Close())
			}
			cmd := home.Command(fixture.Binary(t), "run")
			cmd.Stderr = writer
			terminate := startCommand(t, cmd)
			awaitDoctor(home, "ok", "running as pid")
			home.StartClaude("app").SetStatus("waiting", "permission prompt")
			awaitAlerts(t, home, "claude acme/app permission")
			if ended := terminate(); !ended.Success() {
				t.Errorf("it ended with %s", ended)
			}
		})
	}
}

func TestSIGTERMEndsEventsWhileItsOutputIsBlocked(t *testing.T) {
	fixture.Slow(t)
	home := daemonHome(t, keepAlerts)
	home.Declare("a", agent.Working)
	_, writer := fullPipe(t)
	cmd := home.Command(fixture.Binary(t), "events", "--since=1m")
	warnings, err := os.Create(home.Path("warnings"))
	fixture.Must(t, err)
	defer warnings.Close()
	cmd.Stdout, cmd.Stderr = writer, warnings
	terminate := startCommand(t, cmd)
	fixture.Eventually(t, "it has started", func() bool { return strings.Contains(home.Read("warnings"), "gap") })
	// Once another loop has seen a newer agent settle, this one has a transition to print.
	home.Declare("b", agent.Idle)
	home.OK("wait", "--native-id=b")
	terminate()
}

func TestAnAlertDoesNotWaitForAVersionProbe(t *testing.T) {
	home := daemonHome(t, strings.Replace(keepAlerts, "hooks = false", "", 1))
	home.Write(".claude/settings.json", "{}\n")
	home.Write("bin/claude", "#!/bin/sh\necho $$ >~/probe\nwhile [ -e ~/app ]; do sleep 0.1; done\n")
	home.Env = append(home.Env, "PATH="+home.Path("bin")+":"+home.Env.Get("PATH"))
	d := home.StartDaemon(often)
	fixture.Eventually(t, "the probe has started", func() bool {
		_, err := os.Stat(home.Path("probe"))
		return err == nil
	})
	home.Declare("a", agent.NeedsInput)
	awaitAlerts(t, home, "bot acme/app ")
	if d.Count("repaired") > 0 {
		t.Error("repair finished before the alert, so the alert waited for the probe to time out")
	}
	d.Stop(syscall.SIGTERM)
}

func TestExitWatchesLeaveDescriptorsForAlerts(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes a descriptor for each process")
	}
	home := daemonHome(t, keepAlerts)
	for i := range 64 {
		sleeper := home.Begin(home.Command("sleep", "999"))
		home.Declare(strconv.Itoa(i), agent.Working, "--pid", strconv.Itoa(sleeper.Process.Pid))
	}
	d := home.LaunchDaemon(home.Write("limited", "#!/bin/sh\nulimit -n 64\nexec "+fixture.Quote(fixture.Binary(t))+` "$@"`+"\n"))
	awaitDoctor(home, "warning", "over the limit of 16 processes")
	d.Passes(1)
	home.Declare("asks", agent.NeedsInput)
	awaitAlerts(t, home, "bot acme/app ")
}
