package hooks

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

const (
	reportEvent   = "report"
	reportVersion = 1
)

// report is all that a plugin knows of its host. Its JSON form is a promise, since a running agent
// keeps the plugin that it started with. Version, PID and Sequence keep their meaning in every version.
type report struct {
	Version int `json:"version"`
	PID     int `json:"pid"`
	// Sequence grows with each report of a process. Reports are delivered concurrently.
	Sequence uint64 `json:"sequence"`
	// NeedsTerminal lists a server's idle sessions only while a terminal is open in their folder.
	NeedsTerminal bool `json:"needs_terminal"`
	// Shared says that both a server and its terminals report the same sessions. The server's are then
	// listed only while no live terminal reports them, and only until 5 s after their turn.
	Shared bool `json:"shared"`
	// HungUp says only that the host is exiting with no terminal. Such a report has no sessions.
	HungUp bool `json:"hung_up"`
	// Transcript is the log of a host that has one session.
	Transcript string `json:"transcript"`
	// Args are the flags that the catalogue lists, from a host that hides its command line.
	Args []string `json:"args"`
	// Sessions has the one whose turn began or ended last at its end.
	Sessions []records.Session `json:"sessions"`
}

var errUnnumbered = errors.New("a report needs a pid and a sequence")

func receiveReport(store records.Store, call Call) error {
	var rep report
	if err := decode(call.Input, fileio.Small, &rep); err != nil || rep.PID == 0 || rep.Sequence == 0 {
		return cmp.Or(err, errUnnumbered)
	}
	if rep.HungUp {
		return noteHangUp(store, call, &rep)
	}
	from, ok := findHost(store, call, &rep)
	if !ok {
		return nil
	}
	call.args = rep.Args
	return from.update(store, call, "", func(r *records.Record) records.Outcome { return applyReport(r, &rep, call.Now) })
}

// noteHangUp finds its record by pid alone, since the host may have exited by now.
func noteHangUp(store records.Store, call Call, rep *report) error {
	entries, err := store.List(call.Tool)
	for _, e := range entries {
		if e.Process.PID != rep.PID || e.TTY == "" {
			continue
		}
		host := sender{Info: process.Info{PID: rep.PID, Start: e.Process.Start}}
		err = errors.Join(err, host.update(store, call, "", func(r *records.Record) records.Outcome {
			if r.Version == 0 {
				return records.Leave
			}
			r.HungUpAt = cmp.Or(r.HungUpAt, call.Now)
			return records.Write
		}))
	}
	return err
}

// findHost accepts a pid only if the report came from that process. Once a host has exited, its
// last report comes from an orphan, and the pid may be another's.
func findHost(store records.Store, call Call, rep *report) (sender, bool) {
	table := process.NewTable()
	for info := range table.Lineage(call.Parent) {
		if info.PID != rep.PID {
			continue
		}
		match, known := scan.Recognise(table, info)
		if !known || match.Tool.Name != call.Tool {
			// A worker or a script can load plugins too. It is an agent once it has a session.
			named := slices.ContainsFunc(rep.Sessions, func(s records.Session) bool { return s.ID != "" })
			return sender{Info: info, server: info.TTY == ""}, named || store.Has(call.Tool, recordKey(info))
		}
		// Hosts load their plugins for management commands too.
		return sender{Info: info, launcher: launcher(store, table, match), server: match.Role == catalogue.Server}, match.Role != catalogue.Management
	}
	return sender{}, false
}

func applyReport(r *records.Record, rep *report, now time.Time) records.Outcome {
	if rep.Sequence <= r.Report.Sequence {
		return records.Leave
	}
	if filepath.IsAbs(rep.Transcript) && len(rep.Transcript) <= maxPath {
		r.Turn.Transcript = rep.Transcript
	}
	before := r.Report.Sessions
	r.Report, r.Note = records.Report{Sequence: rep.Sequence, NeedsTerminal: rep.NeedsTerminal, Shared: rep.Shared}, ""
	sessions := clean(rep.Sessions)
	if rep.Version != reportVersion {
		r.Note = fmt.Sprintf("its plugin reports in version %d, but this reconciler reads version %d", rep.Version, reportVersion)
		sessions = slices.Clone(before)
		if len(sessions) == 0 {
			sessions = []records.Session{{ID: r.SessionID}}
		}
		for i := range sessions {
			sessions[i].Status = agent.Status{State: agent.Unknown}
		}
	} else if slices.ContainsFunc(sessions, func(s records.Session) bool { return s.State == agent.Unknown }) {
		r.Note = "its plugin met a session status that it does not know"
	}
	if r.Hosted {
		r.Report.Sessions, r.UpdatedAt = withTimes(sessions, before, now), now
	} else {
		combineSessions(r, sessions, now)
	}
	for _, s := range sessions {
		if rep.Shared && !r.Hosted && s.ID != "" {
			r.Report.Claims = append(r.Report.Claims, s.ID)
		}
	}
	return records.Write
}

// clean keeps of each session only what is valid.
func clean(sessions []records.Session) []records.Session {
	var kept []records.Session
	for _, s := range sessions {
		if len(s.ID) > agent.MaxNativeID || len(s.Dir) > maxPath {
			continue
		}
		if !filepath.IsAbs(s.Dir) {
			s.Dir = ""
		}
		status := agent.Status{State: cmp.Or(oneOf(s.State, agent.NeedsInput, agent.Working, agent.Idle), agent.Unknown)}
		if status.State == agent.NeedsInput {
			status.WaitingFor = oneOf(s.WaitingFor, agent.Permission, agent.Question, agent.Dialog)
		}
		if status.State == agent.Idle {
			status.LastTurn = oneOf(s.LastTurn, agent.Completed, agent.Interrupted, agent.Failed)
		}
		s.Status, s.Name, s.PR, s.Subagents = status, agent.CleanName(s.Name), max(0, s.PR), max(0, s.Subagents)
		s.Usage, s.Tasks, s.LimitedUntil = s.Usage.Valid(), s.Tasks.Valid(), agent.Stamp(s.LimitedUntil)
		kept = append(kept, s)
	}
	return kept
}

func oneOf[T ~string](value T, allowed ...T) T {
	if slices.Contains(allowed, value) {
		return value
	}
	return ""
}

// withTimes carries over the times of the sessions that were reported before.
func withTimes(sessions, before []records.Session, now time.Time) []records.Session {
	type key struct{ id, dir string }
	known := map[key]records.Session{}
	for _, s := range before {
		known[key{s.ID, s.Dir}] = s
	}
	for i := range sessions {
		s := &sessions[i]
		old := known[key{s.ID, s.Dir}]
		s.Since, s.StartedAt = old.Since, cmp.Or(old.StartedAt, now)
		if s.Status != old.Status {
			s.Since = now
		}
	}
	return sessions
}

// combineSessions makes one agent of a terminal's sessions. After /new the old one keeps running
// unseen, so the most urgent state is used, and among equals the latest.
func combineSessions(r *records.Record, sessions []records.Session, now time.Time) {
	rank := func(s records.Session) int {
		return slices.Index([]agent.State{agent.Idle, agent.Unknown, agent.Working, agent.NeedsInput}, s.State)
	}
	shown := records.Session{ID: r.SessionID, Status: agent.Status{State: agent.Idle}}
	if r.State.AtRest() {
		shown.Status = r.Status // a host that closes its sessions as it exits has begun no new turn
	} else if r.InTurn() && !r.HungUpAt.IsZero() {
		shown.LastTurn = agent.Interrupted
	}
	subagents := 0
	for _, s := range sessions {
		subagents += s.Subagents
		if rank(s) >= rank(shown) {
			shown = s
		}
	}
	shown.StartedAt, shown.Dir, shown.Subagents = r.StartedAt, cmp.Or(shown.Dir, r.Dir), subagents
	r.SessionID, r.Details = shown.ID, shown.Details
	r.Set(shown.Status, now)
}
