package wrap

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const shell = "/bin/sh"

// The exit codes that POSIX gives a shell.
const (
	exitCannotRun = 126
	exitNotFound  = 127
)

// start forks the child. Descriptors above 2 that we inherited are not
// close-on-exec, and so reach it under their own numbers.
func start(path string, argv, env []string) (pid int, err error) {
	if !strings.Contains(path, "/") {
		path, err = search(path, env)
		if err != nil {
			return 0, err
		}
	}
	attr := &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}, Sys: dieWithParent()}
	pid, err = syscall.ForkExec(path, argv, attr)
	if errors.Is(err, syscall.ENOEXEC) {
		// A shell runs a script that has no #! line, and refuses a foreign binary.
		return syscall.ForkExec(shell, append([]string{"sh", "-c", `exec "$0" "$@"`, path}, argv[min(1, len(argv)):]...), attr)
	}
	return pid, err
}

// search looks on PATH as a shell does: it allows relative entries, and tells
// a missing program from one that may not be run. exec.LookPath does neither.
func search(name string, env []string) (string, error) {
	failure := exec.ErrNotFound
	for _, dir := range filepath.SplitList(searchPath(env)) {
		candidate := filepath.Clean(dir) + "/" + name
		_, err := exec.LookPath(candidate)
		if err == nil {
			return candidate, nil
		}
		if info, statErr := os.Stat(candidate); statErr == nil && !info.IsDir() {
			failure = syscall.EACCES
		}
	}
	return "", failure
}

func searchPath(env []string) string {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PATH="); ok {
			return value
		}
	}
	return "/usr/bin:/bin"
}

// explain gives the exit code and the reason for a failure to start.
func explain(path string, err error) (code int, reason string) {
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return exitNotFound, "not found on PATH"
	case !errors.Is(err, fs.ErrNotExist):
		return exitCannotRun, err.Error()
	}
	if _, statErr := os.Stat(path); statErr == nil || !strings.Contains(path, "/") {
		return exitNotFound, "its interpreter is missing; check its #! line"
	}
	return exitNotFound, err.Error()
}
