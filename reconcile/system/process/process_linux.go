package process

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"reconciler/reconcile/agent"
)

const getTermios = unix.TCGETS

// tick is USER_HZ, which Linux fixes at 100 on every architecture that we build for.
const tick = 10 * time.Millisecond

var here = sync.OnceValue(func() agent.Process {
	var buffer [64]byte
	text := func(path string) string {
		data, _ := readSmall(path, buffer[:])
		return strings.TrimSpace(string(data))
	}
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return agent.Process{
		Boot:      text("/proc/sys/kernel/random/boot_id"),
		Machine:   text("/etc/machine-id"),
		Namespace: namespace,
	}
})

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// procFolder stays open. Finding /proc again for each file of each process is a tenth of a scan.
var procFolder = sync.OnceValue(func() int {
	fd, _ := unix.Open("/proc", unix.O_PATH|unix.O_CLOEXEC, 0)
	return fd
})

// readSmall takes three system calls where os.ReadFile takes eight, for every process there is.
func readSmall(path string, buffer []byte) ([]byte, error) {
	folder := unix.AT_FDCWD
	if relative, ok := strings.CutPrefix(path, "/proc/"); ok && procFolder() >= 0 {
		folder, path = procFolder(), relative
	}
	fd, err := unix.Openat(folder, path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	n, err := unix.Read(fd, buffer)
	_ = unix.Close(fd)
	return buffer[:max(n, 0)], err
}

// readInfo does without gopsutil, whose start time has whole seconds and moves with the clock.
func readInfo(pid int) (Info, error) {
	var buffer [1024]byte
	data, err := readSmall(procPath(pid, "stat"), buffer[:])
	return parseStat(data), err
}

// readAllInfos returns nothing, since Linux has no such call.
func readAllInfos() []Info { return nil }

func readName(pid int) (string, error) {
	var buffer [64]byte
	data, err := readSmall(procPath(pid, "comm"), buffer[:])
	return strings.TrimSuffix(string(data), "\n"), err
}

func listPIDs() ([]int, error) { return numberedEntries("/proc") }

func numberedEntries(path string) ([]int, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	numbers := make([]int, 0, len(names))
	for _, name := range names {
		if number, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

// readArgs does without gopsutil, which reads /proc/stat at the start of every command that links it.
func readArgs(pid int) ([]string, error) {
	var buffer [1024]byte
	line, err := readSmall(procPath(pid, "cmdline"), buffer[:])
	if len(line) == len(buffer) {
		line, err = os.ReadFile(procPath(pid, "cmdline"))
		line = bytes.TrimRight(line, "\x00") // a program that sets its title pads the rest
	}
	if len(line) == 0 {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00"), err
}

func readDir(pid int) string {
	dir, _ := os.Readlink(procPath(pid, "cwd"))
	return strings.TrimSuffix(dir, " (deleted)")
}

func readOpenFiles(pid int) ([]string, error) {
	fds, err := numberedEntries(procPath(pid, "fd"))
	var files []string
	for _, fd := range fds {
		if path, _ := os.Readlink(procPath(pid, "fd/"+strconv.Itoa(fd))); strings.HasPrefix(path, "/") {
			files = append(files, path)
		}
	}
	return files, err
}

// readSockets does without gopsutil, which loses the path of a socket that has a space in it.
func readSockets(pid int) []string {
	fds, _ := numberedEntries(procPath(pid, "fd"))
	table, _ := os.ReadFile(procPath(pid, "net/unix"))
	bound := parseUnixSockets(string(table))
	var paths []string
	for _, fd := range fds {
		link, _ := os.Readlink(procPath(pid, "fd/"+strconv.Itoa(fd)))
		if path := bound[link]; strings.HasPrefix(path, "/") {
			paths = append(paths, path)
		} else if path != "" {
			paths = append(paths, readDir(pid)+"/"+path)
		}
	}
	return paths
}

// parseUnixSockets maps a descriptor's link, such as socket:[81], to the path that it is bound to.
// The columns are Num, RefCount, Protocol, Flags, Type, St, Inode and Path.
func parseUnixSockets(table string) map[string]string {
	bound := map[string]string{}
	for line := range strings.SplitSeq(table, "\n") {
		var inode string
		for range 7 {
			inode, line, _ = strings.Cut(strings.TrimLeft(line, " "), " ")
		}
		if !strings.HasPrefix(line, "@") { // an abstract name is no path
			bound["socket:["+inode+"]"] = line
		}
	}
	return bound
}

func (*Table) isMine(pid int) bool {
	var stat unix.Stat_t
	return unix.Stat(procPath(pid, ""), &stat) == nil && int(stat.Uid) == os.Geteuid()
}

func bootTime() time.Time {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime) // fails only for a clock that does not exist
	// Rounded, so that a start time does not wobble by microseconds from one pass to the next.
	return time.Now().Add(-time.Duration(uptime.Nano())).Round(tick)
}

func startedAt(start uint64, boot func() time.Time) time.Time {
	return boot().Add(time.Duration(start) * tick)
}
