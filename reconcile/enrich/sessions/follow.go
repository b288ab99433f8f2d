package sessions

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/terminal"
)

// Follower records the sessions in each of the daemon's passes. A pass that changes nothing costs one stat.
type Follower struct {
	Recorder
	// Wake asks for a pass.
	Wake func()

	// ignored are the rows that turned out to be no session in a terminal.
	ignored map[agent.ID]bool
}

// Follow records what has changed in a snapshot. With relocate it also asks tmux where each session is.
func (f *Follower) Follow(ctx context.Context, snapshot reconcile.Snapshot, relocate bool) error {
	open, err := f.Store.Some(func(_ agent.ID, end End) bool { return end == Open })
	if err != nil {
		return err
	}
	now := time.Now()
	unlisted := make(map[agent.ID]*Session, len(open))
	for _, s := range open {
		unlisted[s.ID] = s
	}
	var sightings []Sighting
	ignored := map[agent.ID]bool{}
	for i := range snapshot.Agents {
		a := &snapshot.Agents[i]
		if !CanRecord(a) {
			continue
		}
		if f.ignored[a.ID] && !relocate {
			ignored[a.ID] = true
			continue
		}
		v := Sighting{Agent: *a, At: snapshot.ObservedAt, ByDaemon: true}
		if s := unlisted[a.ID]; relocate || s == nil || v.changes(s) {
			sightings = append(sightings, v)
		}
		delete(unlisted, a.ID)
	}
	if err := f.settle(unlisted, snapshot.HowEnded, now); err != nil {
		return err
	}
	recorded, err := f.Record(ctx, sightings, nil)
	for i, s := range recorded {
		ignored[sightings[i].ID] = s == nil && err == nil
	}
	f.ignored = ignored
	return err
}

func (v *Sighting) changes(s *Session) bool {
	after := *s
	v.apply(&after)
	return !reflect.DeepEqual(&after, s)
}

func (f *Follower) settle(unlisted map[agent.ID]*Session, exited []agent.Agent, now time.Time) error {
	if len(unlisted) == 0 {
		return nil
	}
	table := process.NewTable()
	if !slices.ContainsFunc(slices.Collect(maps.Values(unlisted)), func(s *Session) bool { return s.HasExited(table) }) {
		return nil
	}
	return f.Store.Update(func(file *File) error {
		if file.settle(exited, now) {
			time.AfterFunc(Grace, f.Wake)
		}
		return nil
	})
}

// Relocate stores where some agents' terminals are now.
func (f *Follower) Relocate(ctx context.Context, agents []agent.Agent) error {
	pids := map[agent.ID]int{}
	for i := range agents {
		if CanRecord(&agents[i]) {
			pids[agents[i].ID] = agents[i].PID
		}
	}
	found := terminal.Controller{Env: f.Env}.Locate(ctx, slices.Collect(maps.Values(pids))...)
	if len(found) == 0 {
		return nil
	}
	return f.Store.Edit(func(s *Session) bool { return s.End == Open }, func(s *Session) {
		// In a shutdown the server may be gone, and the other panes before it.
		if location := found[pids[s.ID]]; location.Server == s.Run.Terminal.Server && location.Tmux.Socket != "" {
			s.Run.Terminal.Tmux = location.Tmux
		}
	})
}
