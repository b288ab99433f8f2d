package claude

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// startsWithin is longer than Claude needs to write its session file when it has nothing to ask.
const startsWithin = 3 * time.Second

// setup is what .claude.json says about the screens that come before a session. The file also holds
// account details, for which there is no field.
type setup struct {
	Onboarded bool `json:"hasCompletedOnboarding"`
	Projects  map[string]struct {
		Trusted bool `json:"hasTrustDialogAccepted"`
	} `json:"projects"`
}

// atStartScreen reports a terminal with no session file as waiting, if Claude has yet to be set up and
// logged in, or to be told that it may trust the folder. It gets the observations of all session files.
func (s *Sessions) atStartScreen(view *reconcile.View, match scan.Match, files []agent.Observation) []agent.Observation {
	table := view.Processes
	started := table.StartedAt(match.Info)
	if match.Role != catalogue.Session || match.TTY == "" || view.Now.Sub(started) < startsWithin || isHelper(table, match) {
		return nil
	}
	// A headless run is asked nothing. A process whose file cannot be read is past these screens.
	ownFile := strconv.Itoa(table.OwnPID(match.PID)) + ".json"
	isDamaged := func(o agent.Observation) bool { return o.Fault != nil && filepath.Base(o.Path) == ownFile }
	if match.Tool.IsHeadless(table.Args(match.PID)) || slices.ContainsFunc(files, isDamaged) {
		return nil
	}
	path := cmp.Or(scan.Expand(table, match.PID, "$CLAUDE_CONFIG_DIR/.claude.json"), scan.Expand(table, match.PID, "~/.claude.json"))
	found, err := s.setups.Load(path, fileio.Large, func(data []byte, _ time.Time) (*setup, error) {
		parsed := &setup{}
		return parsed, json.Unmarshal(fileio.TrimBOM(data), parsed)
	})
	dir := table.Dir(match.PID)
	if err != nil || found.Onboarded && found.trusts(dir) {
		return nil
	}
	return []agent.Observation{{
		Tool: tool, Source: sessionSource, Process: process.Identity(match.Info), Details: agent.Details{Dir: dir},
		Status: agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}, Since: started, UpdatedAt: started,
	}}
}

// isHelper reports whether a process is only a launcher, or a fork that has yet to run its command.
func isHelper(table *process.Table, match scan.Match) bool {
	if scan.Runs(table, match.Parent, match.Tool) {
		return true
	}
	all, _ := scan.Of(table, tool)
	for _, other := range all {
		for info := range table.Lineage(other.Parent) {
			if info.PID == match.PID {
				return true
			}
		}
	}
	return false
}

// trusts reports whether a folder, or one above it, has been accepted.
func (s *setup) trusts(dir string) bool {
	for ; !s.Projects[dir].Trusted; dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return false
		}
	}
	return true
}
