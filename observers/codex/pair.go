package codex

import (
	"os"
	"slices"
	"time"

	"reconciler/reconcile/system/scan"
)

// opensWithin is how soon a terminal that has just started opens its first thread.
const opensWithin = 10 * time.Second

// A rule says whether a terminal may be showing a session.
type rule func(*terminal, *session) bool

// pair gives each terminal one of the daemon's sessions. Nothing links the two, so they are
// paired by folder and by time. It takes both lists oldest first.
func pair(terminals []*terminal, sessions []*session, daemonStarted, now time.Time) {
	// The first terminal waits for the daemon, which it copies into place before it starts it.
	for _, t := range terminals {
		t.started = later(t.started, daemonStarted)
	}
	folders := folders{}
	sameFolder := func(t *terminal, s *session) bool { return folders.same(t.dir, s.dir) }
	// A thread names its folder only at its first prompt.
	unprompted := func(t *terminal, s *session) bool { return t.usesRoot && s.dir == "" }
	anyFolder := func(t *terminal, _ *session) bool { return t.usesRoot }

	openedSince := func(t *terminal, s *session) bool { return s.opened.After(t.started.Add(-scan.StartGrain)) }
	openedAtStart := func(t *terminal, s *session) bool {
		return openedSince(t, s) && s.opened.Sub(t.started) < opensWithin
	}
	// A terminal that is still starting must not get the thread that an earlier terminal left.
	resumed := func(t *terminal, _ *session) bool { return t.resumes || now.Sub(t.started) >= opensWithin }

	newestFirst := slices.Clone(terminals)
	slices.Reverse(newestFirst)
	assign(terminals, sessions, sameFolder, openedAtStart)
	assign(terminals, sessions, unprompted, openedAtStart)
	for _, t := range terminals {
		if t.shows == nil {
			reassign(t, sessions, map[*session]bool{}, func(t *terminal, s *session) bool {
				return openedAtStart(t, s) && (unprompted(t, s) || sameFolder(t, s))
			})
		}
	}
	assign(newestFirst, sessions, sameFolder, openedSince)
	assign(newestFirst, sessions, unprompted, openedSince)
	assign(terminals, sessions, sameFolder, resumed)
	assign(newestFirst, sessions, anyFolder, openedSince)

	for _, s := range sessions {
		s.guessed = s.guessed || s.terminal != nil && len(filter(terminals, func(t *terminal) bool { return sameFolder(t, s) })) > 1
	}
}

// assign gives each free terminal the oldest free session that both rules allow it.
func assign(terminals []*terminal, sessions []*session, where, when rule) {
	for _, t := range terminals {
		for _, s := range sessions {
			if t.shows == nil && s.terminal == nil && when(t, s) && where(t, s) {
				t.shows, s.terminal = s, t
				s.guessed = len(filter(terminals, func(t *terminal) bool { return when(t, s) && where(t, s) })) > 1
			}
		}
	}
}

// reassign gives t a session that another terminal took, if that one can be given another in turn. Of
// terminals started seconds apart, one with no prompt yet gets the next terminal's thread at first.
func reassign(t *terminal, sessions []*session, tried map[*session]bool, allowed rule) bool {
	for _, s := range sessions {
		if tried[s] || !allowed(t, s) {
			continue
		}
		tried[s] = true
		if s.terminal == nil || reassign(s.terminal, sessions, tried, allowed) {
			t.shows, s.terminal, s.guessed = s, t, true
			return true
		}
	}
	return false
}

// folders compares paths through links, with at most one stat for each.
type folders map[string]os.FileInfo

func (f folders) same(a, b string) bool {
	return a != "" && b != "" && (a == b || os.SameFile(f.stat(a), f.stat(b)))
}

func (f folders) stat(path string) os.FileInfo {
	info, known := f[path]
	if !known {
		info, _ = os.Stat(path)
		f[path] = info
	}
	return info
}
