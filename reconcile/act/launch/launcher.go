// Package launch starts and resumes agents, and makes their worktrees.
//
// A new terminal runs `reconciler launch SOCKET`, the launcher. It gets the agent's arguments and
// environment through that socket, so no shell, tmux or file sees a prompt or a key. It stays as the
// agent's parent, and records whether the agent was quit or lost.
package launch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/proctree"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/subprocess"
)

// Command is the launcher's subcommand.
const Command = "launch"

// Spec is what the launcher runs.
type Spec struct {
	Argv []string
	// StartDir is the folder of its process, if that is not the session's.
	StartDir string
	// Stdin is a first prompt for a tool that takes it there.
	Stdin string
	Env   Environment
	// Session is recorded in StateDir before the agent starts.
	Session  sessions.Session
	StateDir string
}

// report is a message from the launcher: one once the agent runs or has failed to, and one at its exit.
type report struct {
	Launcher agent.Process
	Error    string
	// Exit is how the agent exited, such as "exit status 1".
	Exit string
}

// Serve is the launcher. It returns the exit code.
func Serve(socket string) int {
	conn, err := net.Dial("unix", socket)
	var spec Spec
	if err == nil {
		err = json.NewDecoder(conn).Decode(&spec)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "reconciler: the command that opened this terminal has ended, so nothing was started")
		return 1
	}
	encoder := json.NewEncoder(conn)
	code := run(spec, os.Environ(), func(r report) { _ = encoder.Encode(r) }) // the caller may have left
	// A caller that still waits reads the reason from this terminal.
	_ = conn.SetReadDeadline(time.Now().Add(connectTimeout))
	_, _ = io.Copy(io.Discard, conn)
	return code
}

// run starts the agent in this terminal, and waits for it. own is this terminal's environment.
func run(spec Spec, own []string, tell func(report)) (code int) {
	self, _ := process.NewTable().Get(os.Getpid())
	launcher, store := process.Identity(self), sessions.NewStore(spec.StateDir)
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT)
	defer signal.Stop(signals)

	cmd, err := spec.command(own, launcher)
	if err == nil {
		err = store.Claim(spec.Session, launcher)
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		tell(report{Launcher: launcher, Error: err.Error()})
		return 1
	}
	child, _ := process.NewTable().Get(cmd.Process.Pid)
	_ = store.Edit(func(s *sessions.Session) bool { return s.Run.Launcher == launcher && s.Run.Process.PID == 0 },
		func(s *sessions.Session) { s.Run.Process = process.Identity(child) }) // whoever lists it records this too
	tell(report{Launcher: launcher})

	end := await(cmd, signals)
	if err := store.Release(launcher, end); err != nil {
		fmt.Fprintln(os.Stderr, "reconciler:", agent.Printable(err.Error()))
	}
	tell(report{Launcher: launcher, Exit: cmd.ProcessState.String()})
	if code = cmd.ProcessState.ExitCode(); code < 0 {
		return 1
	}
	return code
}

func (spec Spec) command(own []string, launcher agent.Process) (*exec.Cmd, error) {
	dir := cmp.Or(spec.StartDir, spec.Session.Dir)
	env := append(spec.Env.in(own), "PWD="+dir, proctree.LaunchVariable+"="+launcher.NativeID())
	for _, name := range spec.Session.Needs {
		if config.Env(env).Get(name) == "" {
			return nil, fmt.Errorf("it had %s, which may have limited it and is not stored; set that, and resume it again", name)
		}
	}
	program, err := LookPath(env, spec.Argv[0])
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: program, Args: spec.Argv, Env: env, Dir: dir, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if spec.Stdin != "" {
		cmd.Stdin, cmd.WaitDelay = strings.NewReader(spec.Stdin), time.Second
	}
	return cmd, nil
}

// await passes on the signals that end a session, and returns how it ended. The terminal sends the
// agent Ctrl-C itself.
func await(cmd *exec.Cmd, signals <-chan os.Signal) sessions.End {
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	signalled, interrupted := false, false
	// Many agents exit with 0 at a signal, and in a shutdown ours may come a moment after theirs.
	var settled <-chan time.Time
	for {
		select {
		case received := <-signals:
			if received == syscall.SIGHUP || received == syscall.SIGTERM {
				signalled = true
				forward(cmd.Process, received)
			}
			interrupted = received == syscall.SIGINT
		case <-exited:
			settled = time.After(200 * time.Millisecond)
		case <-settled:
			if !signalled && (cmd.ProcessState.Success() || interrupted) {
				return sessions.Closed
			}
			return sessions.Lost
		}
	}
}

// forward signals the agent. At a hang-up the kernel signals only a session's leader, and the rest of
// the foreground once that has exited. A leader does that at once, since an agent's own launcher may
// not pass the signal on.
func forward(agent *os.Process, received os.Signal) {
	if received != syscall.SIGHUP || syscall.Getpgrp() != os.Getpid() {
		_ = agent.Signal(received) // it may have exited
		return
	}
	signal.Ignore(syscall.SIGHUP)
	_ = syscall.Kill(0, syscall.SIGHUP)
}

// LookPath finds a program on the PATH of an environment.
func LookPath(env config.Env, program string) (string, error) {
	if strings.Contains(program, "/") {
		return exec.LookPath(program)
	}
	return subprocess.LookPath(env.Get("PATH"), program)
}
