package daemon

import (
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"reconciler/config"
	"reconciler/reconcile/fileio"
)

// saveTime is how long a changed config must stay as it is to be believed. Halfway through a save
// the file is empty or missing, and that reads as a valid wish for the defaults.
const saveTime = 300 * time.Millisecond

// ConfigFile notices when the config has changed.
type ConfigFile struct {
	env  config.Env
	flag string
	wake func()

	loaded, seen string // the contents, or why there are none
	seenAt       time.Time
	forced       atomic.Bool
}

// NewConfigFile follows the file that config.Load would read. wake asks for a call of Reload.
func NewConfigFile(env config.Env, flag string, wake func()) *ConfigFile {
	return &ConfigFile{env: env, flag: flag, wake: wake}
}

// Paths returns where a change is worth a call of Reload: the file, and what it links to.
func (f *ConfigFile) Paths() []string {
	path, _ := config.Locate(f.env, f.flag)
	path, _ = filepath.Abs(path)
	return []string{path, fileio.RealPath(path)}
}

func (f *ConfigFile) read() string {
	path, _ := config.Locate(f.env, f.flag)
	data, err := fileio.Read(path, fileio.Small)
	return fmt.Sprintf("%v\n%s", err, data)
}

// Load reads the config now.
func (f *ConfigFile) Load() (*config.Config, error) {
	f.loaded = f.read()
	f.seen = f.loaded
	return config.Load(f.env, f.flag)
}

// Force has the next Reload load the file, changed or not. Any goroutine may call it.
func (f *ConfigFile) Force() {
	f.forced.Store(true)
	f.wake()
}

// Reload returns the config, or what is wrong with it, once for each change; otherwise neither.
func (f *ConfigFile) Reload(now time.Time) (*config.Config, error) {
	if current := f.read(); current != f.seen {
		f.seen, f.seenAt = current, now
		time.AfterFunc(saveTime, f.wake)
	}
	if f.forced.Swap(false) || f.Changing() && now.Sub(f.seenAt) >= saveTime {
		return f.Load()
	}
	return nil, nil
}

// Changing reports whether the last Reload saw a change that it does not believe yet.
func (f *ConfigFile) Changing() bool { return f.seen != f.loaded }
