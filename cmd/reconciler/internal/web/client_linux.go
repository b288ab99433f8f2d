package web

import (
	"errors"
	"net/netip"

	gopsutil "github.com/shirou/gopsutil/v3/net"
)

// clientPID returns the process at the other end of a connection, or 0 if it is on another machine
// or may not be inspected.
func clientPID(client, server netip.AddrPort) (int, error) {
	connections, err := gopsutil.ConnectionsWithoutUids("tcp")
	if err != nil {
		return 0, err
	}
	for _, c := range connections {
		if isAt(c.Laddr, client) && isAt(c.Raddr, server) && (c.Pid != 0 || c.Status == "ESTABLISHED") {
			return int(c.Pid), nil
		}
	}
	// Linux lists every socket, so a local client that is not among them has hung up.
	if client.Addr().IsLoopback() || client.Addr().Unmap() == server.Addr().Unmap() {
		return 0, errors.New("the client hung up before it could be identified")
	}
	return 0, nil
}

func isAt(address gopsutil.Addr, want netip.AddrPort) bool {
	ip, _ := netip.ParseAddr(address.IP)
	return ip.Unmap() == want.Addr().Unmap() && address.Port == uint32(want.Port())
}
