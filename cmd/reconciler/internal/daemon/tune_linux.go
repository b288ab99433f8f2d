package daemon

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// relaxTimers lets the kernel end a sleep up to a millisecond late. During a pass, the Go runtime's
// monitor thread otherwise wakes every 70 µs, which is a tenth of the daemon's processor time.
func relaxTimers() {
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0) // refused with cgo
}

// releaseBinary unmaps the pages of the program that have been read so far. Many served only to
// initialise the libraries of other commands. Those that the daemon uses come back from the page cache.
func releaseBinary() {
	smaps, _ := os.ReadFile("/proc/self/smaps")
	for _, m := range unchangedMappings(string(smaps), reflect.ValueOf(releaseBinary).Pointer()) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.start, m.end-m.start, unix.MADV_DONTNEED) // a failure costs only memory
	}
}

// mapping is a range of addresses.
type mapping struct{ start, end uintptr }

// unchangedMappings returns the read-only mappings of the file that holds an address. It leaves out
// those with a page that differs from the file, as after relocation, since that page would be lost.
func unchangedMappings(smaps string, address uintptr) []mapping {
	var m mapping
	var mode, file, own string
	byFile, unchanged := map[string][]mapping{}, false
	for line := range strings.Lines(smaps) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 5 && !strings.HasSuffix(fields[0], ":"): // range, mode, offset, device, inode
			_, err := fmt.Sscanf(fields[0], "%x-%x", &m.start, &m.end)
			mode, file = fields[1], fields[3]+" "+fields[4]
			unchanged = err == nil && fields[4] != "0" && !strings.Contains(mode, "w")
			if m.start <= address && address < m.end {
				own = file
			}
		case len(fields) < 2:
		case fields[0] == "Anonymous:", fields[0] == "Swap:":
			unchanged = unchanged && fields[1] == "0"
		case fields[0] == "VmFlags:" && unchanged: // the last line of a mapping
			byFile[file] = append(byFile[file], m)
		}
	}
	return byFile[own]
}
