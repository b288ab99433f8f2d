// Package vibe holds the code for Mistral Vibe.
package vibe

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"

	"reconciler/observers/logs"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"
)

// Log tells of a turn's first step, during which version 2 runs no hook and saves no session.
// sessionDir returns where a Vibe with that root and working folder saves its sessions.
func Log(sessionDir func(root, project string) string) logs.Format {
	return logs.Format{Find: (&finder{sessionDir: sessionDir}).find}
}

type finder struct {
	sessionDir func(root, project string) string
	histories  tail.Cache[bool]
}

// find goes by the input history, which is saved at each prompt. That names no process, so it tells
// nothing while two terminals run.
func (f *finder) find(l *logs.Observer, view *reconcile.View, match scan.Match, all []scan.Match) []agent.Observation {
	table := view.Processes
	hasCompany := slices.ContainsFunc(all, func(other scan.Match) bool {
		return other.Tool == match.Tool && other.PID != match.PID && logs.IsTerminal(table, other)
	})
	if hasCompany || !logs.IsTerminal(table, match) {
		return nil
	}
	for _, root := range l.RootsOf(table, match) {
		view.Watch(root)
		isPrompt, prompted, _ := f.histories.Read(filepath.Join(root, "vibehistory"), endsWithPrompt)
		if !isPrompt || prompted.Before(table.StartedAt(match.Info)) {
			continue
		}
		sessions := f.sessionDir(root, table.Dir(match.PID))
		if !exists(sessions) || exists(filepath.Join(sessions, "unified")) {
			continue
		}
		// A session is saved after each step, and when its turn is interrupted or fails.
		saved := slices.ContainsFunc(logs.Recent(sessions, "meta.json"), func(path string) bool {
			info, err := os.Stat(path)
			return err == nil && !info.ModTime().Before(prompted)
		})
		if !saved {
			r := logs.Reading{Status: logs.Working(), Since: prompted, Last: prompted}
			return []agent.Observation{r.Complete(logs.Unprompted(table, match))}
		}
	}
	return nil
}

// endsWithPrompt reads only how the last entry begins: commands start with /, ! or &.
func endsWithPrompt(history *tail.Log) bool {
	for entry := range history.Backward() {
		return len(entry) > 2 && entry[0] == '"' && !bytes.ContainsAny(entry[1:2], "/!&")
	}
	return false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
