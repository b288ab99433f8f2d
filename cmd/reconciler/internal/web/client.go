package web

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"

	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// checkClient refuses a client on this machine that is an agent or descends from one. It accepts one
// whose process we may not inspect, because that is how sshd and tailscaled look.
func checkClient(r *http.Request, agents []agent.Agent) error {
	client, _ := netip.ParseAddrPort(r.RemoteAddr)
	server := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).AddrPort()
	pid, err := clientPID(client, server)
	if err != nil {
		return fmt.Errorf("%w, and who is asking cannot be told: %w", control.ErrFromAgent, err)
	}
	if pid == 0 {
		return nil
	}
	return control.CheckNotFromAgent(pid, agents)
}
