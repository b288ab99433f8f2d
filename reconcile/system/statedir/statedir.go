// Package statedir owns the state folder: the names of the files in it, their locks and their
// atomic writes. What a file holds is up to the package that uses it.
package statedir

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Name is the path of a file or folder within the state folder.
type Name string

// In returns the full path.
func (n Name) In(stateDir string) string { return filepath.Join(stateDir, string(n)) }

// Everything that the state folder holds. A purge removes only what is declared here.
var (
	Ledger       = file("install.json")
	InstallLock  = file("install.lock")
	Heartbeat    = file("daemon.json")
	DaemonLock   = file("daemon.lock")
	DaemonLog    = file("daemon.log", "daemon.log.1")
	Alerts       = file("alerts.json")
	Jumps        = file("jump.json")
	JumpLock     = file("jump.lock")
	Clicks       = file("clicks.fifo")
	Actions      = file("actions.jsonl", "actions.jsonl.1")
	WebToken     = file("web-token.json")
	WebLink      = file("web-open.html")
	UsageIndex   = file("usage.db", "usage.db-wal", "usage.db-shm", "usage.db-journal", ".usage-sort-*")
	UsageCount   = file("usage-count.json")
	UsagePlaces  = file("usage-places.json")
	PlacesLock   = file("usage-places.lock")
	Prices       = file("prices.json")
	Sessions     = file("sessions/sessions.jsonl")
	SessionsLock = file("sessions/.lock")
	LaunchLock   = file("sessions/.launch.lock")
	Marks        = file("inbox/marks.json")
	MarksLock    = file("inbox/.lock")
	History      = folder("history", strings.ReplaceAll("########T######.###Z.jsonl", "#", "[0-9]"))
	Sockets      = folder("control", hash+".sock")
	PullRequests = folder("pull-requests", PullRequestsFile, hash+".lock")
	Quotas       = folder("quotas", "{tool}.json")
	Records      = folder("records", "{source}/.lock", "{source}/.collected", "{source}/*."+hash+".json", "{source}/*."+hash+".json.ended")
)

// PullRequestsFile is the pattern of one repository's file in [PullRequests].
var PullRequestsFile = hash + ".json"

var (
	hash     = strings.Repeat("[0-9a-f]", 16)
	declared []string
)

// file declares a file, and patterns for those that go with it.
func file(name string, others ...string) Name {
	declared = append(append(declared, name), others...)
	return Name(name)
}

// folder declares a folder, and patterns for the files in it.
func folder(name string, files ...string) Name {
	for _, pattern := range files {
		declared = append(declared, name+"/"+pattern)
	}
	return Name(name)
}

// Patterns returns a pattern for [path.Match] for each file that we write, including the temporary
// files that a killed process leaves. It takes the names of the tools, and of the sources that keep records.
func Patterns(tools, sources []string) []string {
	var all []string
	for _, pattern := range expand(expand(declared, "{tool}", tools), "{source}", sources) {
		dir, name := path.Split(pattern)
		all = append(all, pattern, pattern+TempSuffix, dir+"."+name+"[0-9]*", dir+"."+name+".reconciler-tmp-*")
	}
	return all
}

func expand(patterns []string, placeholder string, values []string) []string {
	var all []string
	for _, pattern := range patterns {
		for _, value := range values {
			all = append(all, strings.Replace(pattern, placeholder, value, 1))
		}
	}
	return slices.Compact(all)
}
