// Package heartbeat is how a daemon and other commands know of each other: the lock that it holds,
// and the status that it writes.
package heartbeat

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/statedir"
	"reconciler/resources/catalogue"
)

// Beat is the status that a daemon writes to daemon.json.
type Beat struct {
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
	// Page is the address at which it serves the web page.
	Page string `json:"page,omitempty"`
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

// LockPath returns the file that a daemon locks.
func LockPath(env config.Env) string { return statedir.DaemonLock.In(env.StateDir()) }

func heartbeatPath(env config.Env) string { return statedir.Heartbeat.In(env.StateDir()) }

// Last returns the latest heartbeat, or the zero value. Its daemon may have ended.
func Last(env config.Env) Beat {
	var beat Beat
	data, err := fileio.Read(heartbeatPath(env), fileio.Small)
	if err != nil || json.Unmarshal(data, &beat) != nil || beat.Version != 1 {
		return Beat{}
	}
	return beat
}

// Recorded returns the time up to which the journal is complete, or zero if that is not known.
func (h Beat) Recorded() time.Time {
	if !h.History {
		return time.Time{}
	}
	return h.LastPass
}

// Stalled reports whether a daemon that still runs should have made a pass by now.
func (h Beat) Stalled(now time.Time) bool { return now.Sub(h.LastPass) > h.Interval+time.Minute }

// Daemon is whether a daemon runs now.
type Daemon struct {
	Running bool
	PID     int // 0 if it is not known
	// Heartbeat is nil until that daemon has finished a pass.
	Heartbeat *Beat
	// Fault is why the daemon cannot write its heartbeat.
	Fault string
}

// Failure returns why a running daemon is not recording, or "" if nothing is known to be wrong.
func (d Daemon) Failure(now time.Time) string {
	switch {
	case d.Fault != "":
		return "the daemon cannot write to the state folder: " + d.Fault
	case d.Heartbeat == nil:
		return ""
	case d.Heartbeat.HistoryError != "":
		return "the daemon cannot write the journal: " + d.Heartbeat.HistoryError
	case d.Heartbeat.Stalled(now):
		return "the daemon is stuck or stopped, or the state folder does not answer"
	}
	if info, _ := process.NewTable().Get(d.PID); info.Stopped {
		return "the daemon is suspended"
	}
	return ""
}

// Recording reports whether a daemon is keeping the journal up to date.
func (d Daemon) Recording(now time.Time) bool {
	return d.Heartbeat != nil && d.Heartbeat.History && d.Failure(now) == ""
}

// Find asks the kernel who holds the lock, without taking it.
func Find(env config.Env) Daemon {
	file, _, err := fileio.Open(LockPath(env))
	if err != nil {
		return Daemon{}
	}
	defer file.Close()
	found := holder(file)
	beat := Last(env)
	if found.Running && beat.Version != 0 && (beat.PID == found.PID || found.PID == 0) {
		found.Heartbeat = &beat
	}
	return found
}

// Write replaces the heartbeat.
func Write(env config.Env, beat Beat) error {
	data, err := json.Marshal(beat)
	if err != nil {
		return err
	}
	// Not statedir.Write, which would sync the disk every few seconds, nor WriteUnsynced, which would hide a full disk.
	path := heartbeatPath(env)
	if err := os.WriteFile(path+".tmp", append(data, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}
