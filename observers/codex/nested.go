package codex

import (
	"cmp"
	"slices"
	"time"

	"reconciler/reconcile/system/process"
)

// findStarters names the session that ran each `codex exec` under the daemon. The process tree
// cannot: it leads through the daemon to whichever terminal was opened first.
func findStarters(table *process.Table, sessions []*session) {
	hosted := map[int][]*session{}
	for _, s := range sessions {
		if isDaemon(table, s.holder) {
			hosted[s.holder.PID] = append(hosted[s.holder.PID], s)
		}
	}
	for _, s := range sessions {
		if len(hosted) == 0 || hosted[s.holder.PID] != nil {
			continue
		}
		for ancestor := range table.Lineage(s.holder.PID) {
			if candidates := hosted[ancestor.PID]; candidates != nil {
				s.starter = likeliestStarter(candidates, table.StartedAt(s.holder.Info).Add(clockSlack))
				break
			}
			// A run that a nested run started gets its parent from the process tree.
			if ancestor.PID != s.holder.PID && holdsOne(sessions, ancestor.PID) {
				break
			}
		}
	}
}

func holdsOne(sessions []*session, pid int) bool {
	return slices.ContainsFunc(sessions, func(s *session) bool { return s.holder.PID == pid })
}

// likeliestStarter takes the session with the latest call that was made by then and is unanswered,
// or else the one that was last active.
func likeliestStarter(candidates []*session, by time.Time) *session {
	lastCall := func(s *session) (last time.Time) {
		for _, t := range s.family {
			for _, c := range t.pending {
				if !c.at.After(by) {
					last = later(last, c.at)
				}
			}
		}
		return last
	}
	return slices.MaxFunc(candidates, func(a, b *session) int {
		return cmp.Or(lastCall(a).Compare(lastCall(b)), a.lastActive().Compare(b.lastActive()))
	})
}
