package sessions

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/terminal"
	"reconciler/reconcile/system/worktree"
	"reconciler/resources/catalogue"
)

// Sighting is a running agent, as the daemon, a command or the agent's hook sees it.
type Sighting struct {
	agent.Agent
	At time.Time
	// ByHook means that only its session id, its state and at first its folder can be relied on.
	ByHook bool
	// ByDaemon means that its end will be seen too.
	ByDaemon bool

	process  agent.Process
	lineage  []agent.Process
	command  Command
	location terminal.Location
	gitDir   string
	// orphan means that whatever started it has exited, so that it is ending too.
	orphan bool
	// surroundings and idInArgs come from the process.
	surroundings, idInArgs string
}

// CanRecord reports whether a row may be a session that its owner has open in a terminal.
func CanRecord(a *agent.Agent) bool {
	return a.Terminal.TTY != "" && a.PID != 0 && a.Parent == "" && !a.Driven && a.State != agent.Gone && catalogue.Lookup(a.Tool).Resumes()
}

// inspect reads the agent's process. It returns false for one that has ended, or has no prompt.
func (v *Sighting) inspect(table *process.Table) bool {
	tool := catalogue.Lookup(v.Tool)
	info, alive := table.Get(v.PID)
	match, known := scan.Recognise(table, info)
	if !alive || !known || match.Tool != tool || match.Role != catalogue.Session {
		return false
	}
	outermost := scan.Launcher(table, match)
	args := table.Args(v.PID)
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	v.process, v.command = process.Identity(outermost.Info), commandOf(table, v.PID, tool)
	v.surroundings, v.idInArgs = Surroundings(table, v.PID), IDInArgs(tool, args)
	parent, hasParent := table.Get(outermost.Parent)
	v.orphan = !hasParent || (parent.PID == 1 || parent.Name == "systemd") && parent.TTY != info.TTY && catalogue.TerminalKind(parent.Name) == ""
	for ancestor := range table.Lineage(outermost.Parent) {
		if ancestor.TTY == info.TTY || len(v.lineage) == 0 || ancestor.Name == "reconciler" {
			v.lineage = append(v.lineage, process.Identity(ancestor))
		}
	}
	return !tool.IsHeadless(args)
}

// nativeID returns the session's id, or "". A row that is paired by folder may have another's.
func (v *Sighting) nativeID() string {
	if id := v.SessionID(); IsNativeID(id) && v.Source != agent.Declared.Name {
		return id
	}
	return ""
}

// apply copies what can change while a session runs.
func (v *Sighting) apply(s *Session) {
	s.NativeID = cmp.Or(v.nativeID(), s.NativeID)
	s.Transcript = cmp.Or(v.Transcript, s.Transcript)
	if v.ByHook {
		s.Name, s.Run.Hooked = cmp.Or(s.Name, v.Name), true
		s.ID = cmp.Or(s.ID, v.ID)
	} else {
		s.ID, s.Name = v.ID, v.Name
		s.Run.Watched = s.Run.Watched || v.ByDaemon
	}
	if s.Dir == "" || !v.ByHook && v.Dir != "" && !v.WorktreeUnknown && (v.Worktree.Path != "" || v.Dir != s.Dir) {
		s.Dir, s.OnBase = v.Dir, v.OnBase
		s.Worktree = agent.Worktree{Path: v.Worktree.Path, Repo: v.Worktree.Repo, RepoDir: v.Worktree.RepoDir, Branch: v.Worktree.Branch}
	}
	s.GitDir = cmp.Or(v.gitDir, s.GitDir)
	s.Prompted = s.Prompted || s.NativeID != "" && (v.Finished || v.LastTurn != "" || v.State == agent.Working || v.WaitingFor == agent.Permission)
	if v.At.Sub(s.SeenAt).Abs() > 24*time.Hour {
		s.SeenAt = agent.Stamp(v.At)
	}
	if v.ByDaemon {
		s.Limit.follow(&v.Agent, s.Run.Process, v.At)
	}
}

// reopenAfter is how long a process may take to exit. One that runs later has not ended after all.
const reopenAfter = 30 * time.Second

// see records a sighting that has been inspected, and returns its session or nil.
func (f *File) see(v *Sighting) *Session {
	s, id := f.inProcess(v), v.nativeID()
	switch {
	case s == nil && v.orphan: // it would replace the record of its own run, which has its window and its end
		return nil
	case s == nil:
		s = &Session{End: Open, Tool: v.Tool, NativeID: cmp.Or(id, v.idInArgs), Command: v.command}
		s.Prompted = s.NativeID != "" && s.NativeID == v.idInArgs
		f.Sessions = append(f.Sessions, s)
	case id != "" && s.NativeID != "" && id != s.NativeID:
		s = f.switchSession(s, v)
	case s.Run.Surroundings == "": // the launcher knew only the program that it started
		s.Program, s.Folders = v.command.Program, v.command.Folders
		if v.command.FlagsKnown {
			s.Command = v.command
		}
	}
	beganTurn := s.End == Closed && v.State == agent.Working && v.At.After(s.EndedAt)
	if s.End != Open && (beganTurn || v.At.Sub(s.EndedAt) > reopenAfter) {
		s.End, s.EndedAt, s.Run.Closing = Open, time.Time{}, false
	}
	s.Run.Process, s.Run.Surroundings = v.process, v.surroundings
	s.locate(v.location)
	v.apply(s)
	s.Prompted = s.Prompted || s.hasTranscript()
	f.absorb(s)
	return s
}

// locate keeps the window that is known, if tmux did not answer.
func (s *Session) locate(location terminal.Location) {
	// A process whose terminal has just closed has been adopted, and is not in a new one.
	if s.Run.Terminal.Server.PID == 0 && location.Server.PID != 0 || location.Server == s.Run.Terminal.Server && location.Tmux.Socket != "" {
		s.Run.Terminal = location
	}
}

// inProcess returns the latest session of the sighting's process.
func (f *File) inProcess(v *Sighting) (found *Session) {
	for _, s := range f.Sessions {
		launched := s.Run.Launcher.PID != 0 && s.Run.Surroundings == "" && slices.Contains(v.lineage, s.Run.Launcher)
		if s.Tool != v.Tool || s.Run.Process != v.process && !launched {
			continue
		}
		if found == nil || found.End != Open && (s.End == Open || s.EndedAt.After(found.EndedAt)) {
			found = s
		}
	}
	return found
}

// switchSession follows a /clear, /new or /resume. The name stays with the terminal, as in the list.
func (f *File) switchSession(old *Session, v *Sighting) *Session {
	next := &Session{End: Open, ID: old.ID, Tool: old.Tool, Name: old.Name, Command: old.Command, Run: old.Run}
	next.Dir, next.Worktree, next.OnBase, next.GitDir = old.Dir, old.Worktree, old.OnBase, old.GitDir
	next.Run.Closing = false
	if old.End == Stopped {
		next.End, next.EndedAt = old.End, old.EndedAt
	}
	// Its row's id has passed to the new session.
	old.ID, old.Name, old.Run.Launcher = agent.NewID(old.Tool, old.NativeID), "", agent.Process{}
	old.End, old.EndedAt, old.Limit = Closed, agent.Stamp(v.At).Add(-time.Millisecond), Limit{}
	f.Sessions = append(f.Sessions, next)
	return next
}

// absorb replaces the earlier records of a session that runs again.
func (f *File) absorb(s *Session) {
	const maxEarlier = 20
	table := process.NewTable()
	f.Sessions = slices.DeleteFunc(f.Sessions, func(old *Session) bool {
		if old == s || old.Tool != s.Tool || old.NativeID != s.NativeID || s.NativeID == "" || old.End == Open && !old.HasExited(table) {
			return false
		}
		for _, id := range append(old.EarlierIDs, old.ID) {
			if id != s.ID && !slices.Contains(s.EarlierIDs, id) {
				s.EarlierIDs = append(s.EarlierIDs, id)
			}
		}
		s.EarlierIDs = s.EarlierIDs[max(0, len(s.EarlierIDs)-maxEarlier):]
		s.Prompted, s.Transcript, s.Limit = s.Prompted || old.Prompted, cmp.Or(s.Transcript, old.Transcript), cmp.Or(s.Limit, old.Limit)
		return true
	})
}

// hasTranscript is for a session that was resumed by hand, and has had no prompt since.
func (s *Session) hasTranscript() bool {
	tool := catalogue.Lookup(s.Tool)
	if s.NativeID == "" || tool.Session.SavesEmpty {
		return false
	}
	_, err := fileio.Stat(s.Transcript)
	return err == nil
}

// Recorder records sightings.
type Recorder struct {
	Store     *Store
	Env       config.Env
	Worktrees *worktree.Resolver
}

// Record stores sightings, and returns their sessions in the same order, with nil for an agent that is
// no such session. change, which may be nil, edits each before it is written.
func (r Recorder) Record(ctx context.Context, sightings []Sighting, change func(*Session)) ([]*Session, error) {
	found := make([]*Session, len(sightings))
	ready := r.prepare(ctx, sightings)
	if len(ready) == 0 {
		return found, nil
	}
	return found, r.Store.Update(func(f *File) error {
		for _, i := range ready {
			found[i] = f.see(&sightings[i])
			if change != nil && found[i] != nil {
				change(found[i])
			}
		}
		f.settle(nil, time.Now())
		return nil
	})
}

// prepare does the slow part before the lock is taken. It returns the indexes of those to record.
func (r Recorder) prepare(ctx context.Context, sightings []Sighting) (ready []int) {
	table := process.NewTable()
	var pids []int
	for i := range sightings {
		if CanRecord(&sightings[i].Agent) && sightings[i].inspect(table) {
			ready, pids = append(ready, i), append(pids, sightings[i].PID)
		}
	}
	locations := terminal.Controller{Env: r.Env}.Locate(ctx, pids...)
	for _, i := range ready {
		v := &sightings[i]
		v.location, v.Transcript = locations[v.PID], cmp.Or(v.Transcript, r.findTranscript(v))
		checkout, err := r.Worktrees.Find(ctx, v.Dir)
		if err != nil {
			continue
		}
		repo, _ := r.Worktrees.Repository(v.Dir)
		v.gitDir = repo.CommonDir
		if v.ByHook {
			v.Worktree, v.OnBase = agent.Worktree{Path: checkout.Path, Repo: checkout.Repo, RepoDir: checkout.RepoDir, Branch: checkout.Branch}, checkout.OnBase
		}
	}
	return ready
}

// findTranscript looks in the config folder that the process uses.
func (r Recorder) findTranscript(v *Sighting) string {
	tool := catalogue.Lookup(v.Tool)
	pattern := cmp.Or(tool.Control.LogPath, tool.Log.File)
	if v.Transcript != "" || v.nativeID() == "" || pattern == "" {
		return ""
	}
	dirs, _ := config.Default(append(config.Env{"HOME=" + r.Env.Home()}, v.command.Folders...)).SessionDirs(tool)
	for _, dir := range dirs {
		matches, _ := fs.Glob(os.DirFS(dir), strings.ReplaceAll(pattern, "{session}", v.nativeID()))
		if len(matches) > 0 {
			return filepath.Join(dir, matches[0])
		}
	}
	return ""
}
