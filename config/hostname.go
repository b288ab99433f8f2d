package config

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"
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
func stableMacName(scutil string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, setting := range []struct{ key, suffix string }{{"HostName", ""}, {"LocalHostName", ".local"}} {
		output, err := exec.CommandContext(ctx, scutil, "--get", setting.key).Output() // exits 1 for one that is not set
		if name := strings.TrimSpace(string(output)); err == nil && IsHostName(name) {
			return name + setting.suffix
		}
	}
	return ""
}
