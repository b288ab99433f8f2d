// Package history keeps the journal of settled transitions, and reads it back.
//
// The journal is a folder of JSON Lines files, each named for the time at which it was begun and
// never renamed, so that a reader can follow it with a name and an offset. A line is a transition or
// a mark. Each file opens with marks that list the agents at that time, so it can be read without
// those before it, and the oldest can simply be deleted.
package history

import (
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

const version = 1

// Journal is the folder of one user's history.
type Journal struct {
	Dir string
}

// Open returns the journal in a state folder. Nothing is created until something is written.
func Open(stateDir string) Journal { return Journal{statedir.History.In(stateDir)} }

// Mark is the kind of a line that is not a transition.
type Mark string

// The marks. Nothing is known of the time between a Stop and the next Start.
const (
	Start Mark = "start" // the daemon started recording, or the machine woke
	Stop  Mark = "stop"  // the last moment that it recorded
	Found Mark = "found" // an agent is still in the state that the journal last gave it
)

// Entry is a line of the journal. A Start or a Stop has only a version and a time.
type Entry struct {
	Mark Mark `json:"mark,omitempty"`
	agent.Transition
}

const segmentLayout = "20060102T150405.000Z.jsonl"

// segments returns when each file was begun, the oldest first.
func (j Journal) segments() ([]time.Time, error) {
	names, err := fileio.Names(j.Dir)
	var begun []time.Time
	for _, name := range names {
		if t, err := time.Parse(segmentLayout, name); err == nil {
			begun = append(begun, t)
		}
	}
	slices.SortFunc(begun, time.Time.Compare)
	return begun, err
}

// WatchPaths returns where new entries show: the folder and, for macOS, the file that grows.
func (j Journal) WatchPaths() []string {
	if segments, _ := j.segments(); len(segments) > 0 {
		return []string{j.Dir, j.path(segments[len(segments)-1])}
	}
	return []string{j.Dir}
}

func (j Journal) path(segment time.Time) string {
	return filepath.Join(j.Dir, segment.UTC().Format(segmentLayout))
}
