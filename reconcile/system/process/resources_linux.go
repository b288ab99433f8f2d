package process

import (
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Memory returns a process's resident bytes, or 0.
func Memory(pid int) int64 {
	var buffer [128]byte
	data, _ := readSmall(procPath(pid, "statm"), buffer[:])
	fields := strings.Fields(string(data))
	if len(fields) < 2 {
		return 0
	}
	pages, _ := strconv.ParseInt(fields[1], 10, 64)
	return pages * int64(os.Getpagesize())
}

// CPUTime returns the processor time that a process has used. Its clock, which is the one that
// clock_getcpuclockid names, is far finer than the ticks in /proc.
func CPUTime(pid int) time.Duration {
	const schedulerClock = 2
	var used unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|schedulerClock), &used) // it may have ended
	return time.Duration(used.Nano())
}

// Ports returns the TCP ports that each of some processes listens on.
func Ports(pids []int) map[int][]int {
	listeners, read, ports := map[string]int{}, map[string]bool{}, map[int][]int{}
	for _, pid := range pids {
		sockets := socketLinks(pid)
		if len(sockets) == 0 {
			continue
		}
		network, _ := os.Readlink(procPath(pid, "ns/net"))
		if !read[network] {
			read[network] = true
			for _, name := range []string{"net/tcp", "net/tcp6"} {
				table, _ := os.ReadFile(procPath(pid, name))
				parseListeners(string(table), listeners)
			}
		}
		for _, link := range sockets {
			if listeners[link] != 0 {
				ports[pid] = append(ports[pid], listeners[link])
			}
		}
	}
	return ports
}

func socketLinks(pid int) (links []string) {
	fds, _ := numberedEntries(procPath(pid, "fd"))
	for _, fd := range fds {
		link, _ := os.Readlink(procPath(pid, "fd/"+strconv.Itoa(fd)))
		if strings.HasPrefix(link, "socket:") {
			links = append(links, link)
		}
	}
	return links
}
