package process

import (
	"encoding/binary"
	"strconv"
	"strings"
)

// parseListeners maps a descriptor's link, such as socket:[81], to its port, for the sockets that
// listen in Linux's net/tcp or net/tcp6.
func parseListeners(table string, ports map[string]int) {
	const listening = "0A"
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) < 10 || fields[3] != listening {
			continue
		}
		_, hex, _ := strings.Cut(fields[1], ":")
		port, err := strconv.ParseUint(hex, 16, 16)
		if err == nil {
			ports["socket:["+fields[9]+"]"] = int(port)
		}
	}
}

// From xnu's bsd/sys/proc_info.h.
const (
	flavorTask     = 4 // PROC_PIDTASKINFO: struct proc_taskinfo
	taskSize       = 96
	residentAt     = 8   // pti_resident_size
	userTimeAt     = 16  // pti_total_user
	systemTimeAt   = 24  // pti_total_system
	tcpStateAt     = 344 // psi.soi_proto.pri_tcp.tcpsi_state
	stateListening = 1   // TSI_S_LISTEN
)

// task returns a process's resident bytes, and its processor time in the units of mach_absolute_time.
func (ask procInfo) task(pid int) (resident, ticks uint64) {
	buffer := make([]byte, taskSize)
	if n, _ := ask(callPID, pid, flavorTask, 0, buffer); n != taskSize {
		return 0, 0
	}
	at := func(offset int) uint64 { return binary.LittleEndian.Uint64(buffer[offset:]) }
	return at(residentAt), at(userTimeAt) + at(systemTimeAt)
}

// listening returns the TCP ports that a process listens on.
func (ask procInfo) listening(pid int) (ports []int) {
	_ = ask.describe(pid, typeSocket, flavorSocket, socketSize, func(info []byte) {
		if uint32At(info, socketKindAt) == kindTCP && uint32At(info, tcpStateAt) == stateListening {
			ports = append(ports, int(binary.BigEndian.Uint16(info[localPortAt:])))
		}
	})
	return ports
}
