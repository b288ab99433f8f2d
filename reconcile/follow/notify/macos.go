package notify

import (
	"context"
	"crypto/rand"
	"fmt"
	"os/exec"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/subprocess"
)

const terminalNotifier = "terminal-notifier"

// macScreen shows notices on macOS. With terminal-notifier they can be clicked and withdrawn.
type macScreen struct{ getenv func(string) string }

func (macScreen) close() {}

func (macScreen) available(context.Context) bool { return true }

func hasTerminalNotifier() bool {
	_, err := exec.LookPath(terminalNotifier)
	return err == nil
}

// ifUnseen is never empty, since both programs exit 0 when macOS hides what they send.
func (macScreen) ifUnseen() string {
	if hasTerminalNotifier() {
		return "if you saw none, allow terminal-notifier under System Settings > Notifications, and turn Focus off"
	}
	return "if you saw none, run `display notification \"test\"` once in Script Editor, allow Script Editor under " +
		"System Settings > Notifications, and turn Focus off.\nAfter `brew install terminal-notifier`, a click on an alert jumps to its agent"
}

func (s macScreen) show(ctx context.Context, n notice) (func(context.Context), error) {
	if !hasTerminalNotifier() {
		return nil, s.showByScript(ctx, n)
	}
	group := "reconciler-" + rand.Text()
	argv := []string{terminalNotifier, "-title", literal(n.title), "-message", literal(n.body), "-group", group}
	if n.clickLine != "" {
		argv = append(argv, "-execute", literal(n.clickLine))
	}
	err := s.run(ctx, argv...)
	if err == nil {
		return func(ctx context.Context) { _ = s.run(ctx, terminalNotifier, "-remove", group) }, nil // it may be dismissed
	}
	if scriptErr := s.showByScript(ctx, n); scriptErr != nil {
		return nil, fmt.Errorf("%w; %w", err, scriptErr)
	}
	return nil, fmt.Errorf("%w; it went to osascript instead", err)
}

// literal protects a value from terminal-notifier, which reads one that starts with - as an option
// and one that starts with a bracket or a quote as a property list. It removes one leading backslash.
func literal(text string) string { return `\` + text }

// showByScript hands the text to a fixed script as arguments, so none of it is ever read as AppleScript.
func (s macScreen) showByScript(ctx context.Context, n notice) error {
	return s.run(ctx, "osascript",
		"-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run",
		"--", n.title, n.body)
}

func (s macScreen) run(ctx context.Context, argv ...string) error {
	env := []string{"HOME=" + s.getenv("HOME"), "PATH=" + s.getenv("PATH"), "LANG=en_US.UTF-8"}
	return subprocess.Command{Argv: argv, Env: env, Timeout: desktopTimeout}.Run(ctx)
}

// lineFor returns the command with an agent's id added, as a line for /bin/sh, or "" if either is
// missing. macOS starts terminal-notifier afresh for a click, so the line sets its own environment.
func (c Command) lineFor(id agent.ID) string {
	if len(c.Argv) == 0 || id == "" {
		return ""
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	var line strings.Builder
	for _, variable := range c.Env {
		line.WriteString("export " + quote(variable) + "; ")
	}
	line.WriteString("exec")
	for _, arg := range c.Argv {
		line.WriteString(" " + quote(arg))
	}
	return line.String() + " " + quote(string(id))
}
