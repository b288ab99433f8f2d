package process

import (
	"net/netip"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

var kernel procInfo = callKernel

func callKernel(call, pid, flavor int, arg uint64, buffer []byte) (int, error) {
	//nolint:staticcheck // x/sys has no wrapper for proc_info, and libproc would take cgo
	n, _, errno := unix.Syscall6(unix.SYS_PROC_INFO, uintptr(call), uintptr(pid), uintptr(flavor), uintptr(arg),
		uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)))
	if errno != 0 {
		return 0, os.NewSyscallError("proc_info", errno)
	}
	return int(int32(n)), nil
}

func readDir(pid int) string { return kernel.dir(pid) }

func readOpenFiles(pid int) ([]string, error) {
	open, _, err := kernel.files(pid)
	return open, err
}

func readSockets(pid int) []string { return kernel.sockets(pid) }

// PathsInUse returns, for each process that we may inspect, its folder, its program and the files
// that it has open or watches. It fails with ErrHidden in a sandbox.
func PathsInUse() (map[int][]string, error) {
	paths := map[int][]string{}
	return paths, inspectEach(readAllInfos(), func(pid int) error {
		open, watched, err := kernel.files(pid)
		all := slices.Concat(open, watched, []string{kernel.dir(pid), kernel.program(pid)})
		paths[pid] = slices.DeleteFunc(all, func(path string) bool { return path == "" })
		return err
	})
}

// ClientOf returns the process that has a TCP connection from client to server, or 0 if none that
// we may inspect has.
func ClientOf(client, server netip.AddrPort) (owner int, err error) {
	err = inspectEach(readAllInfos(), func(pid int) error {
		found, err := kernel.connected(pid, client, server)
		if found {
			owner = pid
		}
		return err
	})
	return owner, err
}
