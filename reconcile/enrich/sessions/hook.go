package sessions

import (
	"cmp"
	"context"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
	"reconciler/resources/catalogue"
)

// Concerns reports whether an event has changed a hook's record in a way that is stored here. Few do.
func Concerns(before, after *records.Record) bool {
	if after.TTY == "" || after.Headless || after.Hosted || after.Unconfirmed {
		return false
	}
	firstTurn := after.State == agent.Working && !before.InTurn() && before.LastTurn == ""
	return before.Version == 0 || before.SessionID != after.SessionID || before.Name != after.Name || firstTurn ||
		after.Closed || before.HungUpAt.IsZero() != after.HungUpAt.IsZero()
}

// RecordHook stores what a hook has learned, so that a session is recorded where no daemon runs. args
// are the agent's own, if its plugin has reported them.
func (r Recorder) RecordHook(ctx context.Context, toolName string, record *records.Record, args []string, now time.Time) error {
	tool := catalogue.Lookup(toolName)
	if !tool.Resumes() || tool.Hooks.Shared {
		return nil
	}
	native := cmp.Or(record.NativeID, record.Process.NativeID())
	if record.Closed || !record.HungUpAt.IsZero() {
		return r.Store.Update(func(f *File) error {
			for _, s := range f.Sessions {
				inProcess := s.Run.Process.NativeID() == native || s.Run.Process == record.Process
				if s.Tool == toolName && inProcess && (s.NativeID == record.SessionID || s.NativeID == "" || s.End == Open && !record.Closed) {
					s.noteEnd(tool, record, now)
				}
			}
			return nil
		})
	}
	v := Sighting{At: now, ByHook: true, Agent: agent.Agent{
		ID: agent.NewID(toolName, native), Tool: toolName, Status: record.Status, PID: record.Process.PID, Details: record.Details,
		Terminal: agent.Terminal{TTY: record.TTY}, SessionIDs: []string{record.SessionID},
	}}
	v.Transcript = record.Turn.Transcript
	_, err := r.Record(ctx, []Sighting{v}, func(s *Session) {
		if args != nil {
			s.SetFlags(tool, args)
		}
	})
	return err
}

func (s *Session) noteEnd(tool *catalogue.Tool, record *records.Record, now time.Time) {
	s.Run.Closing = true
	switch {
	case s.End == Stopped:
	case !record.Quit:
		s.End, s.EndedAt = Lost, agent.Stamp(now)
	case tool.Session.QuitIsCertain:
		s.End, s.EndedAt = Closed, agent.Stamp(now)
	}
}
