package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/subprocess"
)

const terminalNotifier = "terminal-notifier"

// macScreen shows notices on macOS. With terminal-notifier they can be clicked and withdrawn.
type macScreen struct {
	getenv func(string) string
	// timeout is how long an alert waits for terminal-notifier, and sending holds a run that outlasts that.
	timeout time.Duration
	sending *fileio.Guard[string, bool]
}

func newMacScreen(getenv func(string) string) macScreen {
	return macScreen{getenv, desktopTimeout, &fileio.Guard[string, bool]{}}
}

// dialogTimeout is how long terminal-notifier may wait for the user to allow notifications, as
// version 3 does the first time.
const dialogTimeout = 10 * time.Minute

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
	_, err := s.sending.Start(terminalNotifier, func() (bool, error) {
		return true, s.command(dialogTimeout, argv).Run(context.WithoutCancel(ctx))
	}).Wait(ctx, s.timeout)
	if errors.Is(err, fileio.ErrHung) {
		err = errors.New("terminal-notifier has not answered, and may be asking you to allow notifications")
	}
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
	return s.command(desktopTimeout, argv).Run(ctx)
}

func (s macScreen) command(timeout time.Duration, argv []string) subprocess.Command {
	env := []string{"HOME=" + s.getenv("HOME"), "PATH=" + s.getenv("PATH"), "LANG=en_US.UTF-8"}
	return subprocess.Command{Argv: argv, Env: env, Timeout: timeout}
}
