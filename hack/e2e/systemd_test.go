//go:build e2e && linux

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// startUserManager runs a real `systemd --user` for the home. It gets a cgroup of its own, below the
// test's, which is all that is made outside the isolation.
func (m *machine) startUserManager() {
	m.Helper()
	const manager = "/lib/systemd/systemd"
	m.need(manager, "systemctl", "systemd-analyze", "findmnt")
	if os.Geteuid() != 0 {
		m.Skip("a user manager of our own takes root")
	}
	root, _, _ := strings.Cut(m.run("findmnt", "--noheadings", "--types=cgroup2", "--output=TARGET"), "\n")
	_, own, _ := strings.Cut("\n"+m.run("cat", "/proc/self/cgroup"), "\n0::")
	group, err := os.MkdirTemp(filepath.Join(root, own), "reconciler-e2e")
	if err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() { m.until(func() error { return removeCgroup(group) }) })

	// systemd runs only where it seems to have booted the machine. The mounts are this test's own.
	m.run("mount", "-t", "tmpfs", "tmpfs", "/run")
	m.run("mkdir", "-p", "/run/systemd/system")
	cmd := exec.Command("sh", "-c", `echo 0 >"$1/cgroup.procs" && exec unshare --cgroup --mount sh -c "$2"`, "-", group,
		"mount -t cgroup2 cgroup2 /sys/fs/cgroup && exec "+manager+" --user")
	if err := cmd.Start(); err != nil {
		m.Fatal(err)
	}
	m.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it stops its units first
		_ = cmd.Wait()
	})
	m.until(func() error { return exec.Command("systemctl", "--user", "start", "default.target").Run() })
}

func removeCgroup(group string) error {
	var groups []string
	err := filepath.WalkDir(group, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			groups = append(groups, path)
		}
		return err
	})
	for _, path := range slices.Backward(groups) {
		err = os.Remove(path)
	}
	return err
}

func (m *machine) unitProperty(name string) string {
	m.Helper()
	return m.run("systemctl", "--user", "show", "--value", "--property", name, "reconciler")
}

// awaitService waits until the unit is ready after that many restarts, as that program, and status agrees.
func (m *machine) awaitService(restarts int, program string) {
	m.Helper()
	m.until(func() error {
		pid := m.unitProperty("MainPID")
		running, _ := os.Readlink("/proc/" + pid + "/exe")
		got := fmt.Sprint(m.unitProperty("SubState"), " ", m.unitProperty("NRestarts"), " ", running)
		if want := fmt.Sprint("running ", restarts, " ", program); got != want {
			return fmt.Errorf("the unit is %s, want %s", got, want)
		}
		if status, err := exec.Command("reconciler", "service", "status").Output(); err != nil ||
			!strings.Contains(string(status), "pid "+pid+" ") || strings.Contains(string(status), "warning") {
			return fmt.Errorf("status says:\n%s", status)
		}
		return nil
	})
}

// release unpacks the program into a versioned folder and points ~/bin at it, as a package manager does.
func (m *machine) release(from, version string) string {
	m.Helper()
	program := filepath.Join(m.home, "versions", version, "reconciler")
	m.run("install", "-D", from, program)
	m.run("mkdir", "-p", "bin")
	m.run("ln", "-sf", program, "bin/reconciler")
	return program
}

func TestSystemd(t *testing.T) {
	for name, folder := range map[string]string{"percent": "a user 100%h", "quotes": `it's "$HOME" \é`} {
		t.Run(name, func(t *testing.T) {
			isolated(t, func(m *machine) {
				m.home = filepath.Join(m.home, folder)
				m.write(filepath.Join(m.home, "profile/settings.json"), "{}")
				m.Chdir(m.home)
				m.Setenv("HOME", m.home)
				m.startUserManager()
				serviceStory(m)
			})
		})
	}
}

func serviceStory(m *machine) {
	m.step("install, with a PATH and a folder that the manager does not have")
	built := m.run("sh", "-c", "command -v reconciler")
	program := m.release(built, "1")
	m.Setenv("PATH", filepath.Join(m.home, "bin")+":"+os.Getenv("PATH"))
	m.Setenv("CLAUDE_CONFIG_DIR", filepath.Join(m.home, "profile"))
	m.reconciler("declare", "--id", "a", "--state", "needs_input", "--worktree", m.repo("app"))
	m.reconciler("service", "install")
	m.awaitService(0, program)
	unit := ".config/systemd/user/reconciler.service"
	m.run("systemd-analyze", "--user", "--recursive-errors=no", "verify", unit)
	m.run("systemctl", "--user", "is-enabled", "reconciler")
	m.until(func() error { return exec.Command("reconciler", "once", "--check").Run() })
	if status := m.unitProperty("StatusText"); status != "1 agent, 1 waiting for you" {
		m.Errorf("the status is %q", status)
	}

	m.step("a second install and a reload leave it running")
	pid := m.unitProperty("MainPID")
	m.reconciler("service", "install")
	m.run("systemctl", "--user", "reload", "reconciler")
	if m.awaitService(0, program); m.unitProperty("MainPID") != pid {
		m.Error("it was restarted")
	}

	m.step("kill -9")
	m.run("systemctl", "--user", "kill", "--signal=KILL", "reconciler")
	m.awaitService(1, program)

	m.step("an upgrade deletes the old version")
	program = m.release(built, "2")
	m.run("rm", "-r", "versions/1")
	m.awaitService(1, program)

	m.step("the binary is replaced in its place")
	m.run("install", built, program+".new")
	m.run("mv", program+".new", program)
	m.awaitService(1, program)

	m.step("a daemon that makes no pass starves the watchdog")
	m.write(unit+".d/watchdog.conf", "[Service]\nWatchdogSec=6\n")
	m.run("systemctl", "--user", "daemon-reload")
	m.run("systemctl", "--user", "restart", "reconciler")
	m.awaitService(0, program)
	m.run("systemctl", "--user", "kill", "--signal=STOP", "reconciler")
	m.awaitService(1, program)
	if events := m.reconciler("history", "--json"); strings.Count(events, `"tool"`) != 1 || !strings.Contains(events, "needs_input") {
		m.Errorf("the agent did not stay one through the restarts: %s", events)
	}

	m.step("uninstall")
	m.reconciler("service", "uninstall")
	left := m.run("find", ".config/systemd", "-name", "reconciler.service")
	if state := m.unitProperty("LoadState") + " " + m.unitProperty("MainPID"); left != "" || state != "not-found 0" {
		m.Errorf("the unit is %s, and these are left: %s", state, left)
	}
}

func TestSystemdWithOtherXDGFoldersThanTheShell(t *testing.T) {
	isolated(t, func(m *machine) {
		m.startUserManager()
		m.Setenv("XDG_CONFIG_HOME", filepath.Join(m.home, "settings"))
		m.Setenv("XDG_STATE_HOME", filepath.Join(m.home, "state"))
		for range 2 {
			m.reconciler("service", "install")
			m.awaitService(0, m.run("sh", "-c", "command -v reconciler"))
		}
		m.reconciler("service", "uninstall")
		if left := m.run("find", ".", "-name", "reconciler.service"); left != "" || m.unitProperty("MainPID") != "0" {
			m.Errorf("pid %s, and these are left: %s", m.unitProperty("MainPID"), left)
		}
	})
}
