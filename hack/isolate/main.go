// Isolate runs a command where it can neither see nor harm the agents on this machine: with a
// throwaway home, an emptied environment, a process table of its own and a network that holds only
// loopback. The working folder and the rest of the file system stay as they are. Whatever the command
// starts ends with it.
//
//	go run ./hack/isolate -env PATH -env GOCACHE="$(go env GOCACHE)" go test ./...
//
// It needs Linux, and either root or unprivileged user namespaces. With -if-possible it makes do with
// the home and the environment elsewhere, and says so.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	// initName is argv[0] of the copy of this program that is pid 1 in the new process table.
	initName = "isolate-init"
	// failed is the exit code for a fault of our own, as in env(1) and timeout(1).
	failed = 125
)

func main() {
	start := run
	if os.Args[0] == initName {
		start = runInit
	}
	code, err := start(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "isolate:", err)
		code = failed
	}
	os.Exit(code)
}

func run(args []string) (code int, err error) {
	var passed []string
	flags := flag.NewFlagSet("isolate [flags] COMMAND [ARG...]", flag.ExitOnError)
	ifPossible := flags.Bool("if-possible", false, "where namespaces are refused, isolate only the home and the environment")
	flags.Func("env", "pass the variable `NAME` through, or set NAME=VALUE (repeats)", func(v string) error {
		if strings.Contains(v, "=") {
			passed = append(passed, v)
		} else if value, ok := os.LookupEnv(v); ok {
			passed = append(passed, v+"="+value)
		}
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return 0, err
	}
	if flags.NArg() == 0 {
		flags.Usage()
		return 2, nil
	}
	program, err := exec.LookPath(flags.Arg(0))
	if err != nil {
		return 0, err
	}
	argv := append([]string{program}, flags.Args()[1:]...)

	cmd, err := inNamespaces(argv)
	if err != nil {
		if !*ifPossible {
			return 0, fmt.Errorf("%w; run as root, allow user namespaces, or pass -if-possible", err)
		}
		fmt.Fprintf(os.Stderr, "isolate: %v; only the home and the environment are private\n", err)
		cmd = exec.Command(program, argv[1:]...)
	}

	dir, env, err := makeHome()
	if dir != "" {
		defer func() { err = errors.Join(err, remove(dir)) }()
	}
	if err != nil {
		return 0, err
	}
	cmd.Env = slices.Concat(env, passed)
	if err := startAttached(cmd); err != nil {
		return 0, err
	}
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return 0, err
	}
	return exitCode(cmd.ProcessState.Sys().(syscall.WaitStatus)), nil
}

// makeHome returns a new folder and the environment that points into it.
func makeHome() (dir string, env []string, err error) {
	// Not $TMPDIR: on macOS that is so long that a socket below it passes the limit of 104 bytes.
	// Links are resolved because /tmp is one there, and programs report the real path.
	parent, err := filepath.EvalSymlinks("/tmp")
	if err != nil {
		return "", nil, err
	}
	if dir, err = os.MkdirTemp(parent, "isolate"); err != nil {
		return "", nil, err
	}
	home, runtime, tmp := filepath.Join(dir, "home"), filepath.Join(dir, "run"), filepath.Join(dir, "tmp")
	return dir, []string{
		"HOME=" + home, "XDG_RUNTIME_DIR=" + runtime, "TMUX_TMPDIR=" + runtime, "TMPDIR=" + tmp,
		"PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "LANG=C.UTF-8", "TERM=xterm-256color", "SHELL=/bin/sh",
	}, errors.Join(os.Mkdir(home, 0o700), os.Mkdir(runtime, 0o700), os.Mkdir(tmp, 0o700))
}

// remove deletes dir, read-only folders included: Go's module cache makes those.
func remove(dir string) error {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what is still in the way.
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// startAttached starts cmd on our own standard streams and hands it the signals that would end us,
// so that we outlive it and can clean up.
func startAttached(cmd *exec.Cmd) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		for s := range signals {
			_ = cmd.Process.Signal(s) // It may have ended already.
		}
	}()
	return nil
}

// exitCode reports an end as a shell does.
func exitCode(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
