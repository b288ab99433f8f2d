package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// inNamespaces returns a command that runs argv under our init. It tries an empty init first, because
// containers and AppArmor can grant the namespaces and still refuse the mount.
func inNamespaces(argv []string) (*exec.Cmd, error) {
	if said, err := initCommand(nil).CombinedOutput(); err != nil {
		if len(said) > 0 {
			err = errors.New(string(bytes.TrimPrefix(bytes.TrimSpace(said), []byte("isolate: "))))
		}
		return nil, fmt.Errorf("no private process table and network (%w)", err)
	}
	return initCommand(argv), nil
}

func initCommand(argv []string) *exec.Cmd {
	attr := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWNS | unix.CLONE_NEWNET,
		Pdeathsig:  unix.SIGKILL,
	}
	if uid, gid := os.Geteuid(), os.Getegid(); uid != 0 {
		// The user stays who they are, so file modes still bind the command. Only init needs more.
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	return &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{initName}, argv...), SysProcAttr: attr}
}

// runInit is pid 1. When it returns, the kernel kills whatever is left in its process table.
func runInit(argv []string) (int, error) {
	if os.Getpid() != 1 {
		return 0, errors.New("init was started outside a new process table")
	}
	if err := mountProc(); err != nil {
		return 0, fmt.Errorf("mounting /proc: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return 0, fmt.Errorf("bringing up loopback: %w", err)
	}
	if len(argv) == 0 {
		return 0, nil
	}
	// Capabilities belong to a thread, so the one that drops them must be the one that forks.
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("dropping capabilities: %w", err)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	if err := startAttached(cmd); err != nil {
		return 0, err
	}
	return reapUntil(cmd.Process.Pid)
}

func mountProc() error {
	// Under systemd mounts are shared, and the new /proc would cover the machine's own.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	return unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

// reapUntil collects every child, adopted orphans included, until pid itself ends.
func reapUntil(pid int) (int, error) {
	for {
		var status syscall.WaitStatus
		ended, err := syscall.Wait4(-1, &status, 0, nil)
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return 0, fmt.Errorf("waiting for the command: %w", err)
		}
		if ended == pid {
			return exitCode(status), nil
		}
	}
}
