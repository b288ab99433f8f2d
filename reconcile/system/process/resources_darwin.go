package process

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Memory returns a process's resident bytes, or 0.
func Memory(pid int) int64 {
	resident, _ := kernel.task(pid)
	return int64(resident)
}

var ticksPerSecond = sync.OnceValue(func() float64 {
	frequency, err := unix.SysctlUint64("hw.tbfrequency")
	if err != nil || frequency == 0 {
		return float64(time.Second) // as on Intel
	}
	return float64(frequency)
})

// CPUTime returns the processor time that a process has used.
func CPUTime(pid int) time.Duration {
	_, ticks := kernel.task(pid)
	return time.Duration(float64(ticks) / ticksPerSecond() * float64(time.Second))
}

// Ports returns the TCP ports that each of some processes listens on.
func Ports(pids []int) map[int][]int {
	ports := map[int][]int{}
	for _, pid := range pids {
		ports[pid] = kernel.listening(pid)
	}
	return ports
}
