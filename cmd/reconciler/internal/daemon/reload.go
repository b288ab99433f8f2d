package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"reconciler/config"
	"reconciler/reconcile/system/fileio"
)

// saveTime is how long a changed config must stay the same before it is applied. During a save
// the file is empty or missing, which would load as the defaults.
const saveTime = 300 * time.Millisecond

// configFile notices when the config has changed.
type configFile struct {
	env  config.Env
	flag string
	wake func() // asks for a call of reload

	applied, seen string // the contents, or why there are none
	seenAt        time.Time
	reads         fileio.Guard[string, string]
	forced        atomic.Bool
	changing      atomic.Bool // a change has been seen, and is not applied yet
}

// paths returns what to watch: the file, and what it links to.
func (f *configFile) paths() []string {
	path, _ := config.Locate(f.env, f.flag)
	path, _ = filepath.Abs(path)
	return []string{path, fileio.RealPath(path)}
}

// read returns the contents, or why there are none. It fails only if the file's disk hangs.
func (f *configFile) read() (string, error) {
	path, _ := config.Locate(f.env, f.flag)
	return f.reads.Start(path, func() (string, error) {
		data, err := fileio.Read(path, fileio.Small)
		return fmt.Sprintf("%v\n%s", err, data), nil
	}).Wait(context.Background(), time.Second)
}

// load reads the config now.
func (f *configFile) load() (*config.Config, error) {
	f.applied, _ = f.read() // after a failure, the next reload loads the file again
	f.seen = f.applied
	f.changing.Store(false)
	return config.Load(f.env, f.flag)
}

// force has the next reload load the file, changed or not. Any goroutine may call it.
func (f *configFile) force() {
	f.forced.Store(true)
	f.wake()
}

// reload returns the config, or what is wrong with it, once for each change; otherwise neither.
func (f *configFile) reload(now time.Time) (*config.Config, error) {
	current, err := f.read()
	switch {
	case err != nil && f.seen == "":
		return nil, nil
	case err != nil:
		f.seen, f.applied = "", ""
		return nil, fmt.Errorf("config: its filesystem gave %w", err)
	case current != f.seen:
		f.seen, f.seenAt = current, now
		f.changing.Store(f.seen != f.applied)
		time.AfterFunc(saveTime, f.wake)
	}
	if f.forced.Swap(false) || f.seen != f.applied && now.Sub(f.seenAt) >= saveTime {
		return f.load()
	}
	return nil, nil
}
