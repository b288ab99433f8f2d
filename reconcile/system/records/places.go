package records

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

// Places is what counting usage needs to know of sessions, and cannot find out once they have ended.
// Each list has its newest entry last. Its JSON form is a stored format.
type Places struct {
	Version     int          `json:"version"`
	Worktrees   []Worktree   `json:"worktrees,omitempty"`
	Transcripts []Transcript `json:"transcripts,omitempty"`
}

// A Worktree is a linked checkout, which may be removed before its sessions' usage is read.
type Worktree struct {
	Path string `json:"path"`
	Repo string `json:"repo"`
}

// A Transcript is a session's log that is outside its tool's usual folder.
type Transcript struct {
	Tool    string `json:"tool"`
	Session string `json:"session"`
	Path    string `json:"path"`
}

// maxPlaces bounds each list. An entry is needed only until usage is next read.
const maxPlaces = 500

// ReadPlaces returns none if the file is missing or damaged.
func ReadPlaces(stateDir string) Places {
	var places Places
	data, _ := fileio.Read(statedir.UsagePlaces.In(stateDir), fileio.Small)
	if json.Unmarshal(data, &places) != nil || places.Version != version {
		return Places{}
	}
	return places
}

// AddPlaces adds entries, or makes them the newest.
func AddPlaces(ctx context.Context, stateDir string, more Places) error {
	if len(more.Worktrees)+len(more.Transcripts) == 0 {
		return nil
	}
	lock, err := statedir.Lock(ctx, statedir.PlacesLock.In(stateDir), time.Second)
	if err != nil {
		return err
	}
	defer lock.Close()
	old := ReadPlaces(stateDir)
	data, err := json.Marshal(Places{version, withNewest(old.Worktrees, more.Worktrees), withNewest(old.Transcripts, more.Transcripts)})
	if err != nil {
		return err
	}
	return statedir.WriteUnsynced(statedir.UsagePlaces.In(stateDir), data)
}

func withNewest[T comparable](list, newest []T) []T {
	list = slices.DeleteFunc(list, func(entry T) bool { return slices.Contains(newest, entry) })
	list = append(list, newest...)
	return list[max(0, len(list)-maxPlaces):]
}
