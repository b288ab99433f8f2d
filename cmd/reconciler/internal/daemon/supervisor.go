package daemon

import (
	"strings"
	"time"

	sd "github.com/coreos/go-systemd/v22/daemon"
)

// Supervisor keeps systemd informed. Anywhere else it does nothing.
type Supervisor struct {
	watchdog time.Duration
	status   string
	toldAt   time.Time
}

// NewSupervisor reads what systemd has put in the environment.
func NewSupervisor() *Supervisor {
	watchdog, _ := sd.SdWatchdogEnabled(false) // a value that makes no sense means no watchdog
	return &Supervisor{watchdog: watchdog}
}

// Bound shortens an interval that would starve the watchdog.
func (s *Supervisor) Bound(interval time.Duration) time.Duration {
	if s.watchdog == 0 {
		return interval
	}
	return min(interval, s.watchdog/3)
}

// Alive says that the daemon is ready, feeds the watchdog and gives `systemctl status` its line.
// It is never called from a timer: a loop that hangs must starve the watchdog.
func (s *Supervisor) Alive(status string) {
	if status == s.status && (s.watchdog == 0 || time.Since(s.toldAt) < s.watchdog/6) {
		return
	}
	s.status, s.toldAt = status, time.Now()
	tell(sd.SdNotifyReady, sd.SdNotifyWatchdog, "STATUS="+strings.ReplaceAll(status, "\n", " "))
}

// Stopping says that the daemon is on its way out.
func (s *Supervisor) Stopping() { tell(sd.SdNotifyStopping) }

// tell ignores a failure, which systemd itself deals with by a timeout.
func tell(lines ...string) { _, _ = sd.SdNotify(false, strings.Join(lines, "\n")) }
