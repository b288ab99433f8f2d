package records

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/statedir"
)

const (
	// exitKept gives every loop the time to read how a session or a wrapped command ended.
	exitKept = time.Minute
	// foreignKept is for records that may be in use elsewhere: another host's on a shared home,
	// a container's, or a newer reconciler's.
	foreignKept = 7 * 24 * time.Hour
	// maxEvidence bounds the records that are kept for a death or a result, since each pass reads them.
	maxEvidence = 50
	// collectEvery spaces out the collections that writers make.
	collectEvery = time.Minute
)

// Collect removes the records of agents that are gone. One with no process lives for ttl. Those
// that may show a death or an unseen result stay for as long as that is listed.
func (s Store) Collect(now time.Time, ttl time.Duration) error {
	// Not List: a folder that has grown past the limit must still be able to shrink.
	files, _ := os.ReadDir(s.Dir)
	var errs []error
	var expired []*Entry
	for _, file := range files {
		name, leftover := strings.CutSuffix(file.Name(), statedir.TempSuffix)
		switch {
		case !strings.HasSuffix(strings.TrimSuffix(name, endedSuffix), ".json"):
		case leftover:
			errs = append(errs, s.update(strings.TrimSuffix(name, endedSuffix), func(*Entry) Outcome {
				_ = os.Remove(filepath.Join(s.Dir, file.Name()))
				return Leave
			}))
		default:
			if entry := s.read(name); entry.expired(now, ttl) {
				expired = append(expired, entry)
			}
		}
	}
	for _, entry := range withoutEvidence(expired, now) {
		if strings.HasSuffix(entry.Path, endedSuffix) {
			errs = append(errs, remove(entry.Path))
			continue
		}
		errs = append(errs, s.update(filepath.Base(entry.Path), func(entry *Entry) Outcome {
			if entry.expired(now, ttl) {
				return Remove
			}
			return Leave
		}))
	}
	return errors.Join(errs...)
}

// withoutEvidence leaves out the newest records that may show a death or a failure. It also leaves
// out later records of the same sessions, which show that those were resumed.
func withoutEvidence(expired []*Entry, now time.Time) []*Entry {
	slices.SortFunc(expired, func(a, b *Entry) int { return b.modified.Compare(a.modified) })
	count, sessions := 0, map[string]bool{}
	expired = slices.DeleteFunc(expired, func(e *Entry) bool {
		if count == maxEvidence || !e.isEvidence(now) {
			return false
		}
		count++
		sessions[e.SessionID] = e.SessionID != ""
		return true
	})
	return slices.DeleteFunc(expired, func(e *Entry) bool { return sessions[e.SessionID] })
}

func (e *Entry) isEvidence(now time.Time) bool {
	age, kept := now.Sub(e.modified), agent.EndedKept
	switch {
	case e.Fault != nil, e.Process.PID == 0 && !e.Closed, e.Quit:
		return false
	case e.ExitCode != nil:
		return *e.ExitCode != 0 && age < kept
	case e.NeedsPerson() && !e.Closed:
		kept *= 2 // it may have waited for days before it died
	}
	return age < kept && (e.InTurn() || e.CutOff() || e.LastTurn == agent.Failed && e.Headless || e.LastTurn != "" && e.Lost())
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
	case strings.HasSuffix(e.Path, endedSuffix):
		return age.Abs() > exitKept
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
