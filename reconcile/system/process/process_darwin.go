package process

import (
	"errors"
	"fmt"
	"os"
	"time"

	gopsutil "github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/unix"

	"reconciler/reconcile/agent"
)

// A start time on macOS is a wall-clock time that the kernel noted, so it needs no boot id.
func here() agent.Process { return agent.Process{Namespace: "darwin"} }

const getTermios = unix.TIOCGETA

// From sys/proc.h and the pseudo-terminal driver.
const (
	stateStopped = 4
	stateZombie  = 5
	ptyMajor     = 16
)

// readAllInfos asks sysctl, because gopsutil runs ps for a state and knows no terminals on macOS.
func readAllInfos() []Info {
	found, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // listPIDs reports a refusal
	all := make([]Info, len(found))
	for i := range found {
		all[i] = infoOf(&found[i])
	}
	return all
}

func readInfo(pid int) (Info, error) {
	kinfo, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if errors.Is(err, unix.EPERM) { // only a sandbox refuses this
		return Info{}, ErrHidden
	}
	if err != nil {
		return Info{}, err
	}
	return infoOf(kinfo), nil
}

func infoOf(kinfo *unix.KinfoProc) Info {
	info := Info{
		PID:     int(kinfo.Proc.P_pid),
		Parent:  int(kinfo.Eproc.Ppid),
		Name:    unix.ByteSliceToString(kinfo.Proc.P_comm[:]),
		Start:   uint64(kinfo.Proc.P_starttime.Nano() / int64(time.Millisecond)),
		Stopped: kinfo.Proc.P_stat == stateStopped,
		zombie:  kinfo.Proc.P_stat == stateZombie,

		foreground: kinfo.Eproc.Pgid == kinfo.Eproc.Tpgid,
		mine:       int(kinfo.Eproc.Ucred.Uid) == os.Geteuid(),
	}
	if device := uint64(uint32(kinfo.Eproc.Tdev)); unix.Major(device) == ptyMajor {
		info.TTY = fmt.Sprintf("ttys%03d", unix.Minor(device))
	}
	return info
}

func readName(pid int) (string, error) {
	info, err := readInfo(pid)
	return info.Name, err
}

func listPIDs() ([]int, error) {
	found, err := gopsutil.Pids()
	pids := make([]int, len(found))
	for i, pid := range found {
		pids[i] = int(pid)
	}
	return pids, err
}

func readArgs(pid int) ([]string, error) {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	return parseProcArgs(raw), err
}

func (t *Table) isMine(pid int) bool {
	info, _ := t.Get(pid)
	return info.mine
}

func bootTime() time.Time {
	boot, err := unix.SysctlTimeval("kern.boottime")
	if err != nil {
		return time.Time{}
	}
	return time.Unix(boot.Unix())
}

func startedAt(start uint64, _ func() time.Time) time.Time { return time.UnixMilli(int64(start)) }
