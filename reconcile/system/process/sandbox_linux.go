package process

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

// hostNamespace is the pid namespace that contains all others. The kernel fixes its number.
const hostNamespace = "pid:[4026531836]"

var ownMountNamespace = sync.OnceValue(func() string {
	namespace, _ := os.Readlink("/proc/self/ns/mnt")
	return namespace
})

// readMountNamespace returns "" for our own namespace.
func readMountNamespace(pid int) string {
	if namespace, _ := os.Readlink(procPath(pid, "ns/mnt")); differ(namespace, ownMountNamespace()) {
		return namespace
	}
	return ""
}

// readMounts takes pid 0 for this process.
func readMounts(pid int) []mount {
	path := "/proc/self/mountinfo"
	if pid != 0 {
		path = procPath(pid, "mountinfo")
	}
	data, _ := os.ReadFile(path) // the process has ended
	return parseMounts(string(data))
}

func parseMounts(mountinfo string) []mount {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	var mounts []mount
	for line := range strings.Lines(mountinfo) {
		if fields := strings.Fields(line); len(fields) > 4 {
			mounts = append(mounts, mount{fields[2], unescape(fields[3]), unescape(fields[4])})
		}
	}
	return mounts
}

// readInnerPID returns zero for a process in our own namespace.
func readInnerPID(pid int) innerPID {
	namespace, _ := os.Readlink(procPath(pid, "ns/pid"))
	if !differ(namespace, here().Namespace) {
		return innerPID{}
	}
	status, _ := os.ReadFile(procPath(pid, "status"))
	_, rest, _ := strings.Cut(string(status), "\nNSpid:")
	line, _, _ := strings.Cut(rest, "\n")
	inner, _ := strconv.Atoi(line[strings.LastIndex(line, "\t")+1:])
	return innerPID{namespace, inner}
}
