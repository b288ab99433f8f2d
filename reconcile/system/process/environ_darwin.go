package process

import "golang.org/x/sys/unix"

func readEnviron(pid int) []byte {
	raw, _ := unix.SysctlRaw("kern.procargs2", pid)
	return environOfProcArgs(raw)
}
