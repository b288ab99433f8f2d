package codex

import (
	"bytes"
	"encoding/hex"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/scan"
)

const (
	// closedKept is how long a loop reports a thread that it saw close.
	closedKept = time.Minute
	// maxEnded is how many leftover locks, and how many of the newest rollouts, a pass looks at.
	maxEnded = 30
	// maxLockAge is the age of a leftover lock beyond which its thread is not looked for.
	maxLockAge = 7 * 24 * time.Hour
)

// sighting is a thread that an earlier pass found loaded.
type sighting struct {
	root, path string
	process    agent.Process
	closedAt   time.Time
}

// observeEnded reports the threads that are no longer loaded and whose end is of interest: those
// that an earlier pass saw, those whose process was killed, and `codex exec` runs that failed.
func (c *Observer) observeEnded(view *reconcile.View, r root, loaded []*thread, processes []scan.Match) []agent.Observation {
	paths := c.failedRuns(r, view.Now)
	maps.Copy(paths, r.abandoned(view, loaded, processes))
	for id, seen := range c.seen {
		if seen.root != r.dir {
			continue
		}
		if seen.closedAt.IsZero() {
			seen.closedAt = view.Now
		}
		if view.Now.Sub(seen.closedAt) > closedKept {
			delete(c.seen, id)
		} else {
			paths[id] = seen.path
		}
	}
	for _, t := range loaded {
		delete(paths, t.id)
		if t.path != "" {
			c.seen[t.id] = &sighting{root: r.dir, path: t.path, process: identityOf(view, t)}
		}
	}
	var observations []agent.Observation
	for id, path := range paths {
		found, modified, err := c.rollouts.Read(path, readRollout)
		if err != nil || found.internal || found.parent != "" {
			continue
		}
		o := agent.Observation{
			Tool: tool, NativeID: id, Source: agent.Logs, Status: found.status, Since: found.since, UpdatedAt: modified,
			Details: agent.Details{Dir: found.dir}, End: agent.End{At: modified, Headless: found.headless},
		}
		if seen := c.seen[id]; seen != nil {
			o.Process = seen.process
		}
		observations = append(observations, o)
	}
	return observations
}

// abandoned returns, by id, the rollouts of the threads whose lock a killed process left behind.
func (r root) abandoned(view *reconcile.View, loaded []*thread, processes []scan.Match) map[string]string {
	ids := slices.DeleteFunc(slices.Clone(r.locks), func(id string) bool {
		return slices.ContainsFunc(loaded, func(t *thread) bool { return t.id == id })
	})
	if len(ids) == 0 {
		return nil
	}
	// A Codex in a container holds its lock under another path.
	held := map[string]bool{}
	for _, holder := range processes {
		for _, file := range view.Processes.OpenFiles(holder.PID) {
			held[filepath.Base(file)] = true
		}
	}
	paths := map[string]string{}
	for _, id := range ids[max(0, len(ids)-maxEnded):] { // ids sort by age
		if lock, err := os.Stat(r.lockPath(id)); err != nil || held[id+".lock"] || view.Now.Sub(lock.ModTime()) > maxLockAge {
			continue
		}
		dir := r.dayFolder(createdAt(id))
		names, _ := fileio.Names(dir)
		if i := slices.IndexFunc(names, func(name string) bool { return threadOf(name) == id }); i >= 0 {
			paths[id] = dir + "/" + names[i]
		}
	}
	return paths
}

// createdAt reads the time that starts a thread's id, which is a UUID of version 7.
func createdAt(id string) time.Time {
	digits := strings.ReplaceAll(id, "-", "")
	octets, _ := hex.DecodeString(digits[:min(len(digits), 12)])
	var millis int64
	for _, octet := range octets {
		millis = millis<<8 | int64(octet)
	}
	return time.UnixMilli(millis)
}

func (r root) dayFolder(at time.Time) string {
	return r.dir + "/sessions/" + at.Local().Format("2006/01/02")
}

// failedRuns returns, by id, those of the newest rollouts of today and yesterday that end in an error.
func (c *Observer) failedRuns(r root, now time.Time) map[string]string {
	var all []string
	for _, dir := range []string{r.dayFolder(now.AddDate(0, 0, -1)), r.dayFolder(now)} {
		names, _ := fileio.Names(dir)
		for _, name := range names {
			all = append(all, dir+"/"+name)
		}
	}
	paths := map[string]string{}
	for _, path := range all[max(0, len(all)-maxEnded):] {
		id := threadOf(filepath.Base(path))
		if failed, _ := c.failures.LoadLog(path, endsInError); failed && id != "" {
			paths[id] = path
		}
	}
	return paths
}

// endsInError is a quick test, which spares most rollouts from being parsed.
func endsInError(file io.ReaderAt, size int64, _ time.Time) (bool, error) {
	end := make([]byte, min(size, 4096))
	n, _ := file.ReadAt(end, size-int64(len(end)))
	return bytes.Contains(end[:n], []byte(`"codex_error_info"`)) || bytes.Contains(end[:n], []byte(`"error":{`)), nil
}
