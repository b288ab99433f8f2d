package launch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/terminal"
)

// connectTimeout allows for a terminal and a login shell that are slow to start.
const connectTimeout = 45 * time.Second

// Opener opens terminals for agents.
type Opener struct {
	Config *config.Config
	// InCaller lets an agent run in the caller's own terminal, where there is no other.
	InCaller bool
}

// Started is an agent that has been started.
type Started struct {
	Launcher agent.Process
	// Wait is set if the agent has the caller's terminal. It returns the exit code.
	Wait func() int

	reports   chan report
	lastLines func() string
	close     func()
}

// Close lets the agent go on alone.
func (s *Started) Close() { s.close() }

// Exited returns an error once the agent has exited, with what its terminal last showed.
func (s *Started) Exited(timeout time.Duration) *ExitError {
	select {
	case r := <-s.reports:
		return &ExitError{cmp.Or(r.Exit, "its terminal was closed"), s.lastLines()}
	case <-time.After(timeout):
		return nil
	}
}

// ExitError is an agent that exited as it started.
type ExitError struct {
	How string
	// Said may be prose, so it is shown and never kept.
	Said string
}

func (e *ExitError) Error() string {
	if e.Said == "" {
		return "it ended at once (" + e.How + ")"
	}
	return fmt.Sprintf("it ended at once (%s): %.400s", e.How, agent.Printable(e.Said))
}

func (o Opener) hasTmux() bool {
	_, err := LookPath(o.Config.Env, "tmux")
	return err == nil
}

// Check reports why no terminal could be opened.
func (o Opener) Check() error {
	if command := o.Config.Sessions.Terminal; len(command) > 0 {
		if _, err := LookPath(o.Config.Env, command[0]); err != nil {
			return fmt.Errorf("sessions.terminal: %w", err)
		}
		return nil
	}
	if !o.hasTmux() && !o.InCaller {
		return errors.New("there is no terminal to run it in: install tmux, or set terminal under [sessions]")
	}
	return nil
}

// Open starts an agent. One that was in tmux goes back to its window.
func (o Opener) Open(ctx context.Context, spec Spec) (*Started, error) {
	started := &Started{reports: make(chan report, 3), lastLines: func() string { return "" }, close: func() {}}
	inTmux := o.hasTmux() && (len(o.Config.Sessions.Terminal) == 0 || spec.Session.Run.Terminal.Tmux.Socket != "")
	if err := o.Check(); err != nil && !inTmux {
		return nil, err
	}
	if !inTmux && len(o.Config.Sessions.Terminal) == 0 {
		code := make(chan int, 1)
		go func() { code <- run(spec, o.Config.Env, func(r report) { started.reports <- r }) }()
		started.Wait = func() int { return <-code }
	} else if err := o.connect(ctx, spec, inTmux, started); err != nil {
		return nil, err
	}
	first := <-started.reports
	started.Launcher = first.Launcher
	if first.Error != "" || first.Launcher.PID == 0 {
		started.Close()
		return started, errors.New(cmp.Or(first.Error, "its terminal closed before it started"))
	}
	return started, nil
}

// connect opens a terminal with a launcher in it, and gives that the spec.
func (o Opener) connect(ctx context.Context, spec Spec, inTmux bool, started *Started) error {
	dir, err := socketDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	if err != nil {
		return err
	}
	defer listener.Close()
	argv, err := o.launcherArgv(listener.Addr().String(), spec.Env.Login)
	if err != nil {
		return err
	}
	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if inTmux {
		err = o.openPane(ctx, argv, &spec.Session, started)
	} else {
		err = o.openOther(argv, spec.Session.Dir, stop)
	}
	if err != nil {
		return err
	}
	timeout := time.AfterFunc(connectTimeout, func() { stop(errors.New("the new terminal did not run the command that it was given")) })
	defer timeout.Stop()
	context.AfterFunc(waiting, func() { _ = listener.Close() })
	conn, err := listener.Accept()
	if err != nil {
		return cmp.Or(context.Cause(waiting), err)
	}
	started.close = func() { _ = conn.Close() }
	go func() {
		defer close(started.reports)
		decoder := json.NewDecoder(conn)
		for range 2 {
			var r report
			if decoder.Decode(&r) != nil {
				return
			}
			started.reports <- r
		}
	}()
	return json.NewEncoder(conn).Encode(spec)
}

// socketDir makes a private folder whose path leaves room for a socket's name.
func socketDir() (string, error) {
	const longest = 60
	if len(os.TempDir()) > longest {
		return os.MkdirTemp("/tmp", "reconciler-")
	}
	return os.MkdirTemp("", "reconciler-")
}

func (o Opener) launcherArgv(socket string, login bool) ([]string, error) {
	self, err := os.Executable()
	argv := []string{strings.TrimSuffix(self, " (deleted)"), Command, socket}
	if !login {
		return argv, err
	}
	shell := cmp.Or(o.Config.Env.Get("SHELL"), "/bin/sh")
	if strings.HasSuffix(shell, "csh") { // it takes -l only alone
		return []string{shell, "-i", "-c", "exec " + terminal.ShellLine(argv...)}, err
	}
	return []string{shell, "-l", "-i", "-c", "exec " + terminal.ShellLine(argv...)}, err
}

func (o Opener) openPane(ctx context.Context, argv []string, s *sessions.Session, started *Started) error {
	terminals := terminal.Controller{Env: Inheritable(o.Config.Env)}
	pane, err := terminals.OpenPane(ctx, terminal.Opening{Argv: argv, Dir: s.Dir, Name: s.Agent().Label, Former: s.Run.Terminal.Tmux, Detach: o.detach()})
	started.lastLines = func() string { return terminals.LastLines(ctx, pane) }
	return err
}

// openOther runs the user's command, which may return at once or stay for as long as its window is open.
func (o Opener) openOther(argv []string, dir string, fail func(error)) error {
	argv = slices.Concat(o.detach(), o.Config.Sessions.Terminal, argv)
	program, err := LookPath(o.Config.Env, argv[0])
	if err != nil {
		return err
	}
	cmd := &exec.Cmd{Path: program, Args: argv, Dir: dir, Env: Inheritable(o.Config.Env), SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("sessions.terminal: %w", err)
	}
	go func() {
		if err := cmd.Wait(); err != nil {
			fail(fmt.Errorf("sessions.terminal: %s: %w", o.Config.Sessions.Terminal[0], err))
		}
	}()
	return nil
}

// detach returns what goes before a command so that systemd does not end it together with our service.
func (o Opener) detach() []string {
	cgroup, _ := os.ReadFile("/proc/self/cgroup")
	if !strings.Contains(string(cgroup), "/reconciler.service\n") {
		return nil
	}
	return []string{"systemd-run", "--user", "--scope", "--quiet", "--collect", "--"}
}
