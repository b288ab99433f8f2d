// Package setup sets reconciler up on a machine, and takes it away again: hooks, service, tmux line and data.
package setup

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/tmuxsetup"
	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile"
	"reconciler/reconcile/system/terminal"
)

// Installation is this program as one user has it set up.
type Installation struct {
	Env                 config.Env
	ConfigFlag, Release string
	LoadConfig          func() (*config.Config, error)
	// HookTimeout is the longest that a hook runs, and SplitCommand finds the command in our arguments.
	HookTimeout  time.Duration
	SplitCommand func(args []string) (command string, rest []string)
	Console
}

// Console is where the user reads and answers.
type Console struct {
	Screen  table.Screen
	Stderr  io.Writer
	Print   func(text string) error
	Confirm func(question string, byDefault bool) (bool, error)
	Warn    func(text string)
	Report  func(error)
	// Fill wraps text to a width, and List formats the agents.
	Fill func(text string, width int) string
	List func(*config.Config, reconcile.Snapshot) string
}

// Options are the flags that setting up and purging share.
type Options struct{ DryRun, Full, Yes bool }

// ErrIncomplete means that a step failed, and that the user has been told why.
var ErrIncomplete = errors.New("not everything could be done")

// PlanOrApply only plans a request if preview is set.
func PlanOrApply(ctx context.Context, installer *install.Installer, request install.Request, preview bool) *install.Plan {
	if preview {
		return installer.Plan(ctx, request)
	}
	return installer.Converge(ctx, request)
}

// TmuxServer names this program by its place on PATH if it has one, since that outlasts an upgrade.
func (in *Installation) TmuxServer() (tmuxsetup.Server, error) {
	server := tmuxsetup.Server{Terminals: terminal.Controller{Env: in.Env}}
	program, err := os.Executable()
	if onPath, missing := exec.LookPath("reconciler"); missing == nil {
		self, _ := os.Stat(program)
		if other, _ := os.Stat(onPath); os.SameFile(self, other) {
			program = onPath
		}
	}
	server.Program = program
	if in.ConfigFlag != "" && err == nil {
		var path string
		path, err = filepath.Abs(in.ConfigFlag)
		server.Flags = []string{"--config", path}
	}
	return server, err
}
