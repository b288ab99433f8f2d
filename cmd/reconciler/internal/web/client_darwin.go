package web

import (
	"net/netip"

	"reconciler/reconcile/system/process"
)

// clientPID does without gopsutil, which runs lsof on macOS.
func clientPID(client, server netip.AddrPort) (int, error) { return process.ClientOf(client, server) }
