package sessions

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/terminal"
)

// ErrRunning means that a session is open already.
var ErrRunning = errors.New("it is running already")

// Claim records that a launcher is about to open a session. It fails if another process has it open.
func (st *Store) Claim(s Session, launcher agent.Process) error {
	return st.Update(func(f *File) error {
		table := process.NewTable()
		for _, other := range f.Sessions {
			if s.NativeID != "" && other.Tool == s.Tool && other.NativeID == s.NativeID && other.End != Closed && !other.HasExited(table) {
				return ErrRunning
			}
		}
		// The window stays until the new one is known, in case the agent fails to start.
		s.Run = Run{Launcher: launcher, Opened: s.NativeID, Terminal: terminal.Location{Tmux: s.Run.Terminal.Tmux}}
		s.ID = cmp.Or(s.ID, agent.NewID(s.Tool, launcher.NativeID()))
		s.End, s.EndedAt, s.SeenAt, s.Error = Open, time.Time{}, agent.Stamp(time.Now()), ""
		if s.NativeID != "" && !slices.Contains(s.EarlierIDs, s.ID) {
			s.EarlierIDs = append(slices.Clone(s.EarlierIDs), s.ID)
		}
		f.Sessions = append(f.Sessions, &s)
		f.absorb(&s)
		return nil
	})
}

// Release records how a launcher's agent ended. What a hook or a stop has recorded is more exact.
func (st *Store) Release(launcher agent.Process, end End) error {
	return st.Update(func(f *File) error {
		for _, s := range f.Sessions {
			if s.Run.Launcher == launcher && s.End == Open {
				s.End, s.EndedAt = end, agent.Stamp(time.Now())
			}
		}
		return nil
	})
}

// Edit changes the sessions that is picks.
func (st *Store) Edit(is func(*Session) bool, change func(*Session)) error {
	return st.Update(func(f *File) error {
		for _, s := range f.Sessions {
			if is(s) {
				change(s)
			}
		}
		return nil
	})
}

// NoteFailure puts a session back as it was before a resume that failed, with the reason.
func (st *Store) NoteFailure(before *Session, reason string) error {
	return st.Update(func(f *File) error {
		table := process.NewTable()
		for i, s := range f.Sessions {
			if s.Tool != before.Tool || s.NativeID != before.NativeID || !s.isGone(table, s.Run.Process) {
				continue
			}
			if before.End == "" { // it was not stored
				f.Sessions = slices.Delete(f.Sessions, i, i+1)
				break
			}
			*s = *before
			s.Error = reason
		}
		return nil
	})
}

// NeedsRestoring reports whether lost sessions have yet to be restored in this boot. A new service
// manager, as after the user has logged out and in, counts as a boot.
func (st *Store) NeedsRestoring() (needed bool, err error) {
	err = st.Update(func(f *File) error {
		_, gone := process.NewTable().Verify(f.Restored)
		needed = gone != nil
		return nil
	})
	return needed, err
}

// NoteRestored records that lost sessions have been restored in this boot.
func (st *Store) NoteRestored() error {
	table := process.NewTable()
	manager, _ := table.Get(1)
	if parent, _ := table.Get(os.Getppid()); parent.Name == "systemd" {
		manager = parent
	}
	return st.Update(func(f *File) error {
		f.Restored = process.Identity(manager)
		return nil
	})
}
