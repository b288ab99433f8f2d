package notify

import (
	"bufio"
	"context"
	"os"
	"path/filepath"
	"syscall"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/statedir"
	"reconciler/reconcile/system/terminal"
)

// ClickLine returns the line of shell that terminal-notifier runs for a click. It only passes the id
// to the daemon, through a named pipe, since macOS lets nothing under terminal-notifier script a
// terminal. Opening the pipe for reading too keeps it from waiting when no daemon runs.
func ClickLine(stateDir string, id agent.ID) string {
	if id == "" {
		return ""
	}
	pipe := terminal.ShellLine(statedir.Clicks.In(stateDir))
	return "test -p " + pipe + " && echo " + terminal.ShellLine(string(id)) + " 1<>" + pipe
}

// listenForClicks calls jump for each click until the context ends.
func listenForClicks(ctx context.Context, stateDir string, jump func(agent.ID)) error {
	path := statedir.Clicks.In(stateDir)
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // Mkfifo reports a failure
	_ = os.Remove(path)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	// On macOS, closing a named pipe does not end a read that waits.
	context.AfterFunc(ctx, func() { _, _ = pipe.WriteString("\n") })
	go func() {
		defer pipe.Close()
		for lines := bufio.NewScanner(pipe); lines.Scan() && ctx.Err() == nil; {
			jump(agent.ID(lines.Text()))
		}
	}()
	return nil
}
