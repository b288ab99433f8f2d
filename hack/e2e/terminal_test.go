//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A terminal is a tmux session with an interactive bash in it, so that job control is real.
type terminal struct {
	m    *machine
	pane string // such as %3
}

const (
	shellPrompt  = "shell>"
	releaseNotes = "What's new in 2."
)

// terminal opens a shell in dir. Each of env is NAME=VALUE. CI is unset there, because Gemini
// runs headless when it is true.
func (m *machine) terminal(dir string, env ...string) *terminal {
	m.Helper()
	args := []string{"-f", os.DevNull, "new-session", "-d", "-x", "160", "-y", "50", "-c", dir, "-P", "-F", "#{pane_id}", "env", "-u", "CI"}
	args = append(append(args, env...), "PS1="+shellPrompt+" ", "bash", "--norc", "--noprofile")
	term := &terminal{m: m, pane: m.run("tmux", args...)}
	m.terminals = append(m.terminals, term)
	term.await(shellPrompt)
	return term
}

func (t *terminal) screen() string {
	t.m.Helper()
	return t.m.run("tmux", "capture-pane", "-p", "-J", "-t", t.pane)
}

// format expands a tmux format, such as #{pane_tty}.
func (t *terminal) format(format string) string {
	t.m.Helper()
	return t.m.run("tmux", "display-message", "-p", "-t", t.pane, format)
}

// await waits until text is on the screen.
func (t *terminal) await(text string) {
	t.m.Helper()
	t.m.until(func() error {
		t.closeReleaseNotes()
		return t.shows(text)
	})
}

func (t *terminal) shows(text string) error {
	if !strings.Contains(t.screen(), text) {
		return fmt.Errorf("terminal %s does not show %q", t.pane, text)
	}
	return nil
}

// closeReleaseNotes closes the dialog that OpenCode 2 opens at its second start, and reports whether it was
// open. It appears some time after the prompt does, and is drawn before it takes keys.
func (t *terminal) closeReleaseNotes() (wasOpen bool) {
	t.m.Helper()
	t.m.until(func() error {
		if !strings.Contains(t.screen(), releaseNotes) {
			return nil
		}
		wasOpen = true
		t.press("Escape")
		time.Sleep(keyGap)
		return fmt.Errorf("terminal %s keeps its release notes open", t.pane)
	})
	return wasOpen
}

// awaitGone waits until text has left the screen.
func (t *terminal) awaitGone(text string) {
	t.m.Helper()
	t.m.until(func() error {
		if strings.Contains(t.screen(), text) {
			return fmt.Errorf("terminal %s still shows %q", t.pane, text)
		}
		return nil
	})
}

// press sends keys by their tmux names: Enter, Escape, C-z.
func (t *terminal) press(keys ...string) {
	t.m.Helper()
	t.m.run("tmux", append([]string{"send-keys", "-t", t.pane}, keys...)...)
}

// shell runs a command line at the shell's prompt, on a cleared screen.
func (t *terminal) shell(line string) {
	t.m.Helper()
	t.press("-l", "clear; "+line)
	t.press("Enter")
}

// keyGap is a typist's pause. Codex and Gemini take an Enter that follows text more closely for part of a paste.
const keyGap = 300 * time.Millisecond

// prompt types a line into an agent and submits it.
func (t *terminal) prompt(line string) {
	t.m.Helper()
	t.press("-l", line)
	t.m.until(func() error {
		if t.closeReleaseNotes() && t.shows(line) != nil { // the dialog took the keys
			t.press("-l", line)
		}
		return t.shows(line)
	})
	time.Sleep(keyGap)
	t.closeReleaseNotes()
	t.press("Enter")
}

// foreground returns the process group that has the terminal, and whether it is the shell's.
func (t *terminal) foreground() (group int, isShell bool) {
	t.m.Helper()
	shell := t.format("#{pane_pid}")
	leader := t.m.run("ps", "-o", "tpgid=", "-p", shell)
	group, err := strconv.Atoi(leader)
	if err != nil || group <= 1 {
		t.m.Fatalf("terminal %s has the foreground group %q", t.pane, leader)
	}
	return group, leader == shell
}

// awaitShell waits until the command has ended or stopped, and the shell has the terminal again.
func (t *terminal) awaitShell() {
	t.m.Helper()
	t.m.until(func() error {
		if group, isShell := t.foreground(); !isShell {
			return fmt.Errorf("process group %d still has terminal %s", group, t.pane)
		}
		return nil
	})
}

// kill is kill -9 of the command in the foreground, its launcher included.
func (t *terminal) kill() {
	t.m.Helper()
	t.signal(syscall.SIGKILL)
}

// signal sends the command in the foreground a signal that ends it.
func (t *terminal) signal(signal syscall.Signal) {
	t.m.Helper()
	group, isShell := t.foreground()
	if isShell {
		t.m.Fatalf("terminal %s runs nothing to kill", t.pane)
	}
	if err := syscall.Kill(-group, signal); err != nil {
		t.m.Fatal(err)
	}
	t.awaitShell()
}
