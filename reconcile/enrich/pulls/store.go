package pulls

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

// keptFor is how long an answer that nobody asks for stays on disk.
const keptFor = 7 * 24 * time.Hour

// stored is one repository's file.
type stored struct {
	Version int `json:"version"`
	// NextAt is the earliest time for another request. Failures counts those that failed in a row.
	NextAt   time.Time `json:"next_at"`
	Failures int       `json:"failures,omitempty"`
	// LimitedUntil is the part of that wait which is for a rate limit.
	LimitedUntil time.Time `json:"limited_until,omitzero"`
	Readings     []reading `json:"readings"`
}

// reading is what is known of one branch in one checkout.
type reading struct {
	Path   string `json:"path"`
	Branch string `json:"branch"`
	// WantedAt is when the process that refreshed had it in its list. TriedAt is the latest attempt,
	// and ReadAt the latest that worked.
	WantedAt time.Time `json:"wanted_at"`
	TriedAt  time.Time `json:"tried_at,omitzero"`
	ReadAt   time.Time `json:"read_at,omitzero"`
	// Error is that of the latest attempt. FailedIn is set if its cause may be that process's environment.
	Error       string             `json:"error,omitempty"`
	FailedIn    string             `json:"failed_in,omitempty"`
	PullRequest *agent.PullRequest `json:"pull_request,omitempty"`
	// Pushed is the commit that the remote-tracking branch had at ReadAt, and TrackingFile is that branch's file.
	Pushed       string `json:"pushed,omitempty"`
	TrackingFile string `json:"tracking_file,omitempty"`
}

func (s stored) index(tree agent.Worktree) int {
	return slices.IndexFunc(s.Readings, func(r reading) bool { return r.Path == tree.Path && r.Branch == tree.Branch })
}

// find returns the zero reading for a checkout that has none.
func (s stored) find(tree agent.Worktree) reading {
	i := s.index(tree)
	if i < 0 {
		return reading{}
	}
	return s.Readings[i]
}

func hash(text string) string {
	sum := fnv.New64a()
	_, _ = sum.Write([]byte(text))
	return fmt.Sprintf("%016x", sum.Sum64())
}

func (r *Reader) path(repo, extension string) string {
	return filepath.Join(statedir.PullRequests.In(r.env.StateDir()), hash(repo)+extension)
}

// load returns a value that is shared. A file that cannot be used counts as empty, and a refresh replaces it.
func (r *Reader) load(repo string) stored {
	s, _ := r.files.Load(r.path(repo, ".json"), fileio.Large, func(data []byte, _ time.Time) (stored, error) {
		var s stored
		if json.Unmarshal(data, &s) != nil || s.Version != 1 {
			return stored{}, nil
		}
		return s, nil
	})
	return s
}

// save needs the repository's lock.
func (r *Reader) save(repo string, s stored) error {
	s.Version = 1
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return statedir.WriteUnsynced(r.path(repo, ".json"), data)
}

// removeUnused removes the files of repositories that nobody has asked about for a long time.
func (r *Reader) removeUnused() {
	dir := statedir.PullRequests.In(r.env.StateDir())
	names, _ := fileio.Names(dir)
	for _, name := range names {
		path := filepath.Join(dir, name)
		ours, _ := filepath.Match(statedir.PullRequestsFile, name)
		info, err := os.Lstat(path)
		if ours && err == nil && time.Since(info.ModTime()) > keptFor {
			_ = os.Remove(path)
		}
	}
}
