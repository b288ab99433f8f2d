package daemon

import (
	"strings"
	"time"

	sd "github.com/coreos/go-systemd/v22/daemon"
)

// supervisor keeps systemd informed. Anywhere else it does nothing.
type supervisor struct {
	watchdog time.Duration
	status   string
	sentAt   time.Time
}

// newSupervisor reads what systemd has put in the environment.
func newSupervisor() *supervisor {
	watchdog, _ := sd.SdWatchdogEnabled(false) // a value that makes no sense means no watchdog
	return &supervisor{watchdog: watchdog}
}

// limit shortens an interval that is too long for the watchdog.
func (s *supervisor) limit(interval time.Duration) time.Duration {
	if s.watchdog == 0 {
		return interval
	}
	return min(interval, s.watchdog/3)
}

// alive says that the daemon is ready, feeds the watchdog and gives `systemctl status` its line.
// It is never called from a timer: if the loop hangs, the watchdog must fire.
func (s *supervisor) alive(status string) {
	if status == s.status && (s.watchdog == 0 || time.Since(s.sentAt) < s.watchdog/6) {
		return
	}
	s.status, s.sentAt = status, time.Now()
	sdNotify(sd.SdNotifyReady, sd.SdNotifyWatchdog, "STATUS="+strings.ReplaceAll(status, "\n", " "))
}

// stopping says that the daemon is shutting down.
func (s *supervisor) stopping() { sdNotify(sd.SdNotifyStopping) }

// sdNotify ignores a failure, which systemd detects by its own timeout.
func sdNotify(lines ...string) { _, _ = sd.SdNotify(false, strings.Join(lines, "\n")) }
