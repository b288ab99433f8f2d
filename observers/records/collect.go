package records

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reconciler/reconcile/process"
)

const (
	// exitKept gives every loop the time to read a wrapped command's exit code.
	exitKept = time.Minute
	// foreignKept is for records that may be in use elsewhere: another host's on a shared home,
	// a container's, or a newer reconciler's.
	foreignKept = 7 * 24 * time.Hour
	// collectEvery spaces out the collections that writers make.
	collectEvery = time.Minute
)

// Collect removes the records of agents that are gone. One with no process lives for ttl.
func (s Store) Collect(now time.Time, ttl time.Duration) error {
	// Not List: a folder that has grown past the limit must still be able to shrink.
	files, _ := os.ReadDir(s.Dir)
	var errs []error
	for _, file := range files {
		if strings.Contains(file.Name(), endedSuffix) {
			if info, err := file.Info(); err == nil && now.Sub(info.ModTime()).Abs() > exitKept {
				errs = append(errs, remove(filepath.Join(s.Dir, file.Name())))
			}
			continue
		}
		name, leftover := strings.CutSuffix(file.Name(), temporarySuffix)
		if entry := s.read(name); !strings.HasSuffix(name, ".json") || !leftover && !entry.expired(now, ttl) {
			continue
		}
		errs = append(errs, s.update(name, func(entry *Entry) Outcome {
			_ = os.Remove(entry.Path + temporarySuffix)
			if entry.expired(now, ttl) {
				return Remove
			}
			return Leave
		}))
	}
	return errors.Join(errs...)
}

// CollectIfDue is for writers, so that the store stays bounded where no daemon runs.
func (s Store) CollectIfDue(now time.Time, ttl time.Duration) {
	stamp := filepath.Join(s.Dir, ".collected")
	if info, err := os.Stat(stamp); err == nil && now.Sub(info.ModTime()).Abs() < collectEvery {
		return
	}
	_ = os.Remove(stamp) // it could be a FIFO
	if os.WriteFile(stamp, []byte("\n"), 0o600) == nil {
		_ = s.Collect(now, ttl) // whatever is left will be tried again
	}
}

func (e *Entry) expired(now time.Time, ttl time.Duration) bool {
	age := now.Sub(e.modified)
	switch {
	case e.Fault != nil:
		return age > foreignKept || errors.Is(e.Fault, errEmpty)
	case e.ExitCode != nil:
		return age > exitKept
	case e.Process.PID == 0:
		return now.Sub(e.UpdatedAt) > ttl
	}
	_, err := process.NewTable().Verify(e.Process)
	return err != nil && (!errors.Is(err, process.ErrUnverifiable) || age > foreignKept)
}
