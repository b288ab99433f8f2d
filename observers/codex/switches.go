package codex

import (
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// idleThreadKept is a little over the minute for which the daemon keeps an idle thread that no
// terminal shows.
const idleThreadKept = 70 * time.Second

// followSwitches moves terminals to the threads that they have switched to, with /new, /cd, /fork and
// the like. The daemon still has the old thread loaded, and the terminal's process stays in its folder.
// It takes the sessions oldest first, after [pair].
func (r root) followSwitches(terminals []*terminal, sessions []*session, now time.Time) {
	folders := folders{}
	for i, s := range sessions {
		// A session with no folder yet could as well belong to a terminal that was opened and has quit.
		if s.terminal != nil || s.dir == "" || now.Sub(s.opened) >= idleThreadKept {
			continue
		}
		// Codex refuses these commands during a turn.
		atRest := filter(terminals, func(t *terminal) bool {
			return t.shows != nil && !t.shows.busy() && t.shows.lastActive().Before(s.opened)
		})
		candidates := firstMatches(atRest,
			func(t *terminal) bool { return t.shows.id == s.forkedFrom },
			func(t *terminal) bool { return folders.same(t.currentDir(), s.dir) },
			func(t *terminal) bool { return r.isWorktreeOf(s.dir, t.currentDir()) },
		)
		// A thread in any other folder may be that of a terminal that has quit.
		if len(candidates) == 0 && !slices.ContainsFunc(sessions[:i], func(other *session) bool { return folders.same(other.dir, s.dir) }) {
			candidates = onlyPossibleOpener(atRest, s)
		}
		if len(candidates) == 0 {
			continue
		}
		t := slices.MaxFunc(candidates, func(a, b *terminal) int { return a.shows.lastActive().Compare(b.shows.lastActive()) })
		s.guessed = t.shows.guessed || len(candidates) > 1
		t.shows.terminal, t.shows.guessed = nil, false
		t.shows, s.terminal = s, t
	}
}

// onlyPossibleOpener returns the terminal that must have opened s, or none. It needs proof that no
// other Codex process has started or quit since shortly before s opened.
func onlyPossibleOpener(terminals []*terminal, s *session) []*terminal {
	terminals = filter(terminals, func(t *terminal) bool {
		changed := t.lastProcessChange()
		// The last change may be its own start, or that of a terminal which started with it and was killed.
		// Only a thread with no prompt is left so soon without a fork.
		isOwnStart := t.shows.dir == "" && changed.Before(t.started.Add(clockSlack))
		return !changed.IsZero() && (isOwnStart || changed.Before(s.opened.Add(-opensWithin)))
	})
	// /cd makes a fork of a thread that has had a prompt, and a new thread otherwise.
	terminals = firstMatches(terminals, func(t *terminal) bool { return t.shows.dir == "" }, func(*terminal) bool { return true })
	if len(terminals) > 1 {
		return nil
	}
	return terminals
}

// isWorktreeOf reports whether dir is in a worktree that Codex may have made from the checkout that
// holds source. It makes them as worktrees/RANDOM/NAME, with the name of that checkout.
func (r root) isWorktreeOf(dir, source string) bool {
	rest, managed := strings.CutPrefix(dir, filepath.Join(r.dir, "worktrees")+"/")
	parts := strings.Split(rest, "/")
	return managed && len(parts) > 1 && slices.Contains(strings.Split(source, "/"), parts[1])
}

// firstMatches returns the terminals that pass the first test that any of them passes.
func firstMatches(terminals []*terminal, tests ...func(*terminal) bool) []*terminal {
	for _, test := range tests {
		if matches := filter(terminals, test); len(matches) > 0 {
			return matches
		}
	}
	return nil
}

func filter(terminals []*terminal, keep func(*terminal) bool) []*terminal {
	return slices.DeleteFunc(slices.Clone(terminals), func(t *terminal) bool { return !keep(t) })
}

// whyOffScreen says why the session's terminal may not be showing it, or returns "". Nothing links a
// terminal to its thread, and the daemon keeps one that a terminal has left for a minute.
func (s *session) whyOffScreen(others []*session, now time.Time) string {
	if s.terminal == nil {
		return "no terminal shows this conversation"
	}
	folders := folders{}
	for _, other := range others {
		if other.terminal != nil || other.parent != "" || other.holder.PID != s.holder.PID {
			continue
		}
		// A thread names its folder only at its first prompt, so this one may come from /new in any terminal.
		openedSince := other.dir == "" && other.opened.After(later(s.opened, s.active)) && now.Sub(other.opened) < idleThreadKept
		// With two terminals in one folder, either may be the one that has switched.
		mayBeSwapped := s.guessed && folders.same(other.dir, s.dir) && now.Sub(newestOpened(append(others, s))) < idleThreadKept
		if openedSince && !isOpen(s.status) || mayBeSwapped {
			return "its terminal may have moved to another conversation, which Codex makes clear within a minute"
		}
	}
	return ""
}

func newestOpened(sessions []*session) time.Time {
	return slices.MaxFunc(sessions, func(a, b *session) int { return a.opened.Compare(b.opened) }).opened
}
