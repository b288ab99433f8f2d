package main

import (
	"net"
	"os"

	"reconciler/hack/fixture"
	"reconciler/reconcile/system/process"
)

// heldBy includes what a process only watches.
func heldBy(r *run, pid int) []string {
	paths, err := process.PathsInUse()
	fixture.Must(r, err)
	return paths[pid]
}

// checkClient checks how the web page tells who is connecting.
func checkClient(r *run) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	fixture.Must(r, err)
	defer listener.Close()
	server := listener.Addr().(*net.TCPAddr)
	conn, err := net.DialTCP("tcp", nil, server)
	fixture.Must(r, err)
	defer conn.Close()
	if pid, err := process.ClientOf(conn.LocalAddr().(*net.TCPAddr).AddrPort(), server.AddrPort()); pid != os.Getpid() {
		r.Fatalf("a TCP client is pid %d for %d (error: %v)", pid, os.Getpid(), err)
	}
}
