package web

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"runtime"

	gopsutil "github.com/shirou/gopsutil/v3/net"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/control"
)

// checkClient refuses a client on this machine that is an agent or descends from one. It accepts one
// whose process we may not inspect, because that is how sshd and tailscaled look.
func checkClient(r *http.Request, agents []agent.Agent) error {
	client, _ := netip.ParseAddrPort(r.RemoteAddr)
	server := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).AddrPort()
	connections, err := gopsutil.ConnectionsWithoutUids("tcp")
	if err != nil {
		return fmt.Errorf("%w, and who is asking cannot be told: %w", control.ErrFromAgent, err)
	}
	for _, c := range connections {
		switch {
		case !isAt(c.Laddr, client) || !isAt(c.Raddr, server):
		case c.Pid != 0:
			return control.CheckNotFromAgent(int(c.Pid), agents)
		case c.Status == "ESTABLISHED":
			return nil
		}
	}
	// Linux lists every socket, so a local client that is not among them has hung up.
	if runtime.GOOS == "linux" && (client.Addr().IsLoopback() || client.Addr().Unmap() == server.Addr().Unmap()) {
		return fmt.Errorf("%w, and the client hung up before it could be identified", control.ErrFromAgent)
	}
	return nil
}

func isAt(address gopsutil.Addr, want netip.AddrPort) bool {
	ip, _ := netip.ParseAddr(address.IP)
	return ip.Unmap() == want.Addr().Unmap() && address.Port == uint32(want.Port())
}
