package config

import (
	"context"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"reconciler/reconcile/system/subprocess"
)

var macName struct {
	sync.Once
	name string
}

// hostName returns this machine's name, and on macOS one that does not change with the network.
func hostName() string {
	if runtime.GOOS == "darwin" {
		macName.Do(func() { macName.name = stableMacName("/usr/sbin/scutil") })
		if macName.name != "" {
			return macName.name
		}
	}
	name, _ := os.Hostname()
	return name
}

// stableMacName returns the host name that a Mac has on no network, or "". Unless HostName is set,
// the kernel's host name is whatever DHCP or reverse DNS gives, and only without those the local name.
// A Mac that was published under its network's name leaves that entry unreachable until it expires.
func stableMacName(scutil string) string {
	for _, setting := range []struct{ key, suffix string }{{"HostName", ""}, {"LocalHostName", ".local"}} {
		get := subprocess.Command{Argv: []string{scutil, "--get", setting.key}, Timeout: 3 * time.Second}
		output, err := get.Output(context.Background()) // exits 1 for one that is not set
		name := strings.TrimSpace(output)
		if err == nil && IsHostName(name) {
			return name + setting.suffix
		}
	}
	return ""
}
