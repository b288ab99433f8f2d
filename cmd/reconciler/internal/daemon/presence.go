package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/resources/catalogue"
)

// Heartbeat is the status that a daemon writes to daemon.json.
type Heartbeat struct {
	Version   int           `json:"version"`
	Release   string        `json:"release"`
	PID       int           `json:"pid"`
	StartedAt time.Time     `json:"started_at"`
	LastPass  time.Time     `json:"last_pass"`
	Interval  time.Duration `json:"interval_ns"`
	// History is set while it writes the journal. HistoryError says why it cannot.
	History      bool   `json:"history"`
	HistoryError string `json:"history_error,omitempty"`
	// Folders holds its config file under "config", and each tool's folders under that tool's name.
	Folders map[string][]string `json:"folders"`
	// ConfigError says why it runs on an earlier config, and Polling why it has no watches.
	ConfigError string `json:"config_error,omitempty"`
	Polling     string `json:"polling,omitempty"`
	// Refused is an error that a privacy setting of macOS causes. A command in a terminal may not get it.
	Refused string `json:"refused,omitempty"`
	// FleetError says why it cannot publish to the fleet.
	FleetError string `json:"fleet_error,omitempty"`
}

// Folders returns the paths that depend on the environment, which a service need not share.
func Folders(cfg *config.Config) map[string][]string {
	path, _ := filepath.Abs(cfg.Path)
	folders := map[string][]string{"config": {path}}
	for _, tool := range catalogue.All() {
		if roots := cfg.NamedRoots(tool); len(roots) > 0 {
			folders[tool.Name] = roots
		}
	}
	return folders
}

func lockPath(env config.Env) string      { return filepath.Join(env.StateDir(), "daemon.lock") }
func heartbeatPath(env config.Env) string { return filepath.Join(env.StateDir(), "daemon.json") }

// LastHeartbeat returns the latest heartbeat, or the zero value. Its daemon may have ended.
func LastHeartbeat(env config.Env) Heartbeat {
	var beat Heartbeat
	data, err := fileio.Read(heartbeatPath(env), fileio.Small)
	if err != nil || json.Unmarshal(data, &beat) != nil || beat.Version != 1 {
		return Heartbeat{}
	}
	return beat
}

// Recorded returns the time up to which the journal is complete, or zero if that is not known.
func (h Heartbeat) Recorded() time.Time {
	if !h.History {
		return time.Time{}
	}
	return h.LastPass
}

// Stalled reports whether a daemon that still runs should have made a pass by now.
func (h Heartbeat) Stalled(now time.Time) bool { return now.Sub(h.LastPass) > h.Interval+time.Minute }

// Presence is whether a daemon runs now.
type Presence struct {
	Running bool
	PID     int // 0 if it runs in another pid namespace
	// Heartbeat is nil until that daemon has finished a pass.
	Heartbeat *Heartbeat
	// Fault is why the daemon cannot write its heartbeat, or 0.
	Fault unix.Errno
}

// Failure returns why a running daemon is not recording, or "" if nothing is known to be wrong.
func (p Presence) Failure(now time.Time) string {
	switch {
	case p.Fault != 0:
		return "the daemon cannot write to the state folder: " + p.Fault.Error()
	case p.Heartbeat == nil:
		return ""
	case p.Heartbeat.HistoryError != "":
		return "the daemon cannot write the journal: " + p.Heartbeat.HistoryError
	case p.Heartbeat.Stalled(now):
		return "the daemon is stuck or stopped, or the state folder does not answer"
	}
	if info, _ := process.NewTable().Get(p.PID); info.Stopped {
		return "the daemon is suspended"
	}
	return ""
}

// Recording reports whether a daemon is keeping the journal up to date.
func (p Presence) Recording(now time.Time) bool {
	return p.Heartbeat != nil && p.Heartbeat.History && p.Failure(now) == ""
}

// Find asks the kernel who holds the lock, without taking it. The daemon itself must not call it:
// closing any descriptor of a file drops a process's locks on it.
func Find(env config.Env) Presence {
	file, _, err := fileio.Open(lockPath(env))
	if err != nil {
		return Presence{}
	}
	defer file.Close()
	presence := holder(file)
	if beat := LastHeartbeat(env); presence.Running && beat.Version != 0 && (beat.PID == presence.PID || presence.PID == 0) {
		presence.Heartbeat = &beat
	}
	return presence
}

func holder(file *os.File) Presence {
	query := unix.Flock_t{Type: unix.F_WRLCK}
	if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &query) != nil || query.Type == unix.F_UNLCK {
		return Presence{}
	}
	return Presence{Running: true, PID: max(int(query.Pid), 0), Fault: unix.Errno(query.Len)}
}

var errRunning = errors.New("a daemon is already running")

// lock keeps a second daemon out of the state folder. The kernel releases it when the process ends,
// so a leftover file blocks nobody.
type lock struct {
	env  config.Env
	file *os.File
}

func (l *lock) acquire() error {
	if err := os.MkdirAll(l.env.StateDir(), 0o700); err != nil {
		return fmt.Errorf("the state folder: %w", err)
	}
	file, err := os.OpenFile(lockPath(l.env), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err = unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err == nil {
		l.release()
		l.file = file
		return nil
	}
	defer file.Close()
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return fmt.Errorf("%w (pid %d); `reconciler service status` tells more", errRunning, holder(file).PID)
	}
	return fmt.Errorf("locking %s: %w", file.Name(), err)
}

// lost reports whether the lock's file is gone, as when somebody has deleted the state folder.
func (l *lock) lost() bool {
	held, _ := l.file.Stat()
	current, _ := os.Stat(lockPath(l.env))
	return !os.SameFile(held, current)
}

// setFault tells other processes why the heartbeat cannot be written, in a way that needs no disk
// space: the lock covers as many bytes as the error's number. With no error it covers the whole
// file, which the kernel reports as a length of 0.
func (l *lock) setFault(err error) {
	_ = unix.FcntlFlock(l.file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}) // nobody else holds any of it
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		_ = unix.FcntlFlock(l.file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_UNLCK, Start: int64(errno)})
	}
}

func (l *lock) release() {
	if l.file != nil {
		_ = l.file.Close()
	}
}
