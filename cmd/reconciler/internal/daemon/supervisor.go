package daemon

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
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

// Binary notices when the program at the path that we were started by has been replaced.
type Binary struct {
	path string
	seen fs.FileInfo
}

// WatchBinary notes the file that is at path now.
func WatchBinary(path string) *Binary {
	info, _ := os.Stat(path)
	return &Binary{path, info}
}

// Replaced reports whether another program is there, and runs. One that does not is told once.
func (b *Binary) Replaced(ctx context.Context) (bool, error) {
	info, _ := os.Stat(b.path)
	if info == nil || os.SameFile(info, b.seen) && info.ModTime().Equal(b.seen.ModTime()) && info.Mode() == b.seen.Mode() {
		return false, nil
	}
	b.seen = info
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if err := exec.CommandContext(ctx, b.path, "version").Run(); err != nil {
		return false, fmt.Errorf("%s version: %w", b.path, err)
	}
	return true, nil
}

// Become runs the new program in this process, so that the service manager sees no restart.
func (b *Binary) Become(args, env []string) error {
	return fmt.Errorf("starting %s: %w", b.path, syscall.Exec(b.path, args, env))
}
