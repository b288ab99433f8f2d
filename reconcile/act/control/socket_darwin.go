package control

import "golang.org/x/sys/unix"

func peerCredentials(fd int) (pid, uid int, err error) {
	peer, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, 0, err
	}
	pid, err = unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	return pid, int(peer.Uid), err
}

// withAddress uses the path as it is. On macOS an address holds 104 bytes.
func withAddress[T any](path string, use func(address string) (*T, error)) (*T, error) {
	return use(path)
}
