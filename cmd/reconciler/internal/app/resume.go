package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile"
	"reconciler/reconcile/act/launch"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/resources/catalogue"
)

// maxFailures is how many agents of a tool may fail in a row, as with an expired login, before the rest are left.
const maxFailures = 3

// ErrWorktreeRemoved means that a session can be resumed once its worktree is made again.
var ErrWorktreeRemoved = errors.New("its worktree was removed, but its branch remains")

// Resumed is one session of `resume --json`.
type Resumed struct {
	ID      agent.ID `json:"id"`
	Label   string   `json:"label"`
	Tool    string   `json:"tool"`
	Dir     string   `json:"dir"`
	Resumed bool     `json:"resumed"`
	Error   string   `json:"error,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	// Command is what runs, or would.
	Command []string `json:"command,omitempty"`

	Terminal agent.Terminal `json:"terminal,omitzero"`
	Err      error          `json:"-"`
}

// Resumption says how to resume.
type Resumption struct {
	DryRun bool
	// Remake, which may be nil, asks whether to make a removed worktree again.
	Remake func(a agent.Agent) bool
	// Done, which may be nil, gets each result as it is known.
	Done func(Resumed)
	// IfLost skips a session that is no longer lost when its turn comes, since another command has it.
	IfLost bool
}

// Resume opens sessions again, in turn. It skips none silently, unless IfLost is set.
func (b *Backend) Resume(ctx context.Context, from Caller, agents []agent.Agent, how Resumption) []Resumed {
	results, failures := []Resumed{}, map[string]int{}
	for _, a := range agents {
		result := Resumed{ID: a.ID, Label: a.Label, Tool: a.Tool, Dir: a.Dir, Err: cmp.Or(b.checkAllowed(from), ctx.Err())}
		if failures[a.Tool] >= maxFailures {
			result.Err = fmt.Errorf("it was not tried, since the last %d sessions of %s failed", maxFailures, a.Tool)
		}
		if result.Err == nil {
			result.Err = b.resumeOne(ctx, from, a, how, &result)
		}
		if _, exited := errors.AsType[*launch.ExitError](result.Err); exited {
			failures[a.Tool]++
		} else if result.Resumed {
			failures[a.Tool] = 0
		}
		if how.IfLost && errors.Is(result.Err, sessions.ErrRunning) {
			continue
		}
		if result.Err != nil {
			result.Error = result.Err.Error()
		}
		if how.Done != nil {
			how.Done(result)
		}
		results = append(results, result)
	}
	return results
}

func (b *Backend) resumeOne(ctx context.Context, from Caller, a agent.Agent, how Resumption, result *Resumed) error {
	s, err := b.resumable(ctx, a, how.IfLost)
	if err != nil {
		return err
	}
	spec, notes, err := launch.ResumeSpec(b.Config, s)
	result.Command, result.Notes, result.Dir = spec.Argv, notes, s.Dir
	if err == nil {
		err = b.prepareFolder(ctx, a, s, how)
	}
	if how.DryRun {
		return err
	}
	var launched Launched
	if err == nil {
		launched, err = b.resumeInTurn(ctx, from, a, spec, how.IfLost)
	}
	if err != nil && !errors.Is(err, sessions.ErrRunning) {
		reason := err.Error()
		if exit, exited := errors.AsType[*launch.ExitError](err); exited {
			reason = (&launch.ExitError{How: exit.How}).Error() // what it said may be prose
		}
		if errors.Is(err, launch.ErrSetup) {
			reason = launch.ErrSetup.Error()
		}
		err = errors.Join(err, b.sessions.NoteFailure(s, reason))
	}
	if err == nil {
		result.ID, result.Terminal, result.Resumed = launched.Agent.ID, launched.Agent.Terminal, true
		result.Notes = append(result.Notes, launched.Notes...)
	}
	if launched.Wait != nil && err == nil {
		launched.Wait()
	}
	return err
}

func (b *Backend) resumeInTurn(ctx context.Context, from Caller, a agent.Agent, spec launch.Spec, ifLost bool) (launched Launched, err error) {
	lock, err := b.lockLaunches(ctx)
	if err != nil {
		return launched, err
	}
	defer lock.Close()
	if _, err := b.resumable(ctx, a, ifLost); err != nil { // another command may have opened it since
		return launched, err
	}
	err = b.journalled(from, a, Resume, func() error {
		launched, _, err = b.launch(ctx, from, spec, false)
		return err
	})
	return launched, err
}

// resumable returns what is stored of a row's session, unless that session runs.
func (b *Backend) resumable(ctx context.Context, a agent.Agent, ifLost bool) (*sessions.Session, error) {
	all := b.Snapshot(ctx, Query{})
	stored, err := b.sessions.All()
	if err != nil {
		return nil, err
	}
	isIt := func(s *sessions.Session) bool { return s.Is(&a) || s.ID == a.ID && a.SessionID() == "" }
	s := launch.Unrecorded(b.Config, a)
	if i := slices.IndexFunc(stored, isIt); i >= 0 {
		s = *stored[i]
		s.Name, s.Transcript = cmp.Or(a.Name, s.Name), cmp.Or(s.Transcript, a.Transcript)
	}
	tool, table := catalogue.Lookup(a.Tool), process.NewTable()
	for _, v := range all.Verdicts { // these include the agents that [allow] hides
		alive := v.Ruling != reconcile.Dropped || v.Disallowed
		if !alive || v.Tool != a.Tool || s.NativeID == "" || tool == nil {
			continue
		}
		opens := v.SessionID == "" && strings.HasPrefix(v.NativeID, agent.ProcessPrefix) && sessions.IDInArgs(tool, table.Args(v.Process.PID)) == s.NativeID
		i := slices.IndexFunc(all.Agents, func(row agent.Agent) bool { return row.ID == v.Agent })
		if i >= 0 && (s.Is(&all.Agents[i]) || opens && all.Agents[i].SessionID() == "") || i < 0 && (v.SessionID == s.NativeID || v.NativeID == s.NativeID) {
			return nil, sessions.ErrRunning
		}
	}
	switch {
	case a.State != agent.Gone, slices.ContainsFunc(stored, func(s *sessions.Session) bool { return isIt(s) && s.End != sessions.Closed && !s.HasExited(table) }),
		ifLost && !slices.ContainsFunc(all.Lost, func(lost agent.Agent) bool { return s.Is(&lost) }):
		return nil, sessions.ErrRunning
	case all.SourceFailed():
		return nil, errors.New("a source has failed, so it may be running unseen; `reconciler doctor` says why")
	case s.End != "" && !s.Resumable() && a.Transcript == "":
		return nil, errors.New("it never had a prompt, so its tool has no conversation to open")
	}
	return &s, nil
}

// prepareFolder checks the session's folder, since a tool would go on in another.
func (b *Backend) prepareFolder(ctx context.Context, a agent.Agent, s *sessions.Session, how Resumption) error {
	_, err := fileio.Stat(s.Dir)
	if !fileio.Missing(err) {
		return err
	}
	gone := fmt.Errorf("its folder %s is gone", s.Dir)
	repo, err := b.Pass.Worktrees.Repository(cmp.Or(s.GitDir, s.Worktree.RepoDir, s.Dir))
	if _, missing := fileio.Stat(s.Worktree.Path); err != nil || s.Worktree.Branch == "" || s.Worktree.Path == "" || missing == nil {
		return gone
	}
	tree := b.worktreeAt(repo, s.Worktree.Path, s.Worktree.Branch, nil)
	switch {
	case !tree.HasBranch(ctx):
		return fmt.Errorf("%w, and so is the branch %s", gone, tree.Branch)
	case how.DryRun || how.Remake == nil || !how.Remake(a):
		return fmt.Errorf("%w; `reconciler resume --yes %s` makes it again", ErrWorktreeRemoved, a.ID.Short())
	}
	return tree.Make(ctx)
}

// resumeAction is Resume for a view, which shows one line.
func (b *Backend) resumeAction(ctx context.Context, from Caller, action Action) (outcome Outcome, err error) {
	agents, how := action.Agents, Resumption{Remake: func(agent.Agent) bool { return action.Confirmed }}
	if len(agents) == 0 {
		agents, how.IfLost = b.Snapshot(ctx, Query{}).Lost, true
	}
	if slices.ContainsFunc(agents, func(a agent.Agent) bool { return a.Source == agent.Fleet.Name }) {
		return outcome, errors.New("it is on another host, and the fleet is read-only")
	}
	var errs []error
	for _, result := range b.Resume(ctx, from, agents, how) {
		if result.Err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", result.Label, result.Err))
		}
		if len(result.Notes) > 0 {
			outcome.Note = result.Label + ": " + result.Notes[0]
		}
	}
	return outcome, errors.Join(errs...)
}

// ResumeErrors returns why the latest resume of each session failed.
func (b *Backend) ResumeErrors() map[agent.ID]string {
	stored, _ := b.sessions.All() // the snapshot reports a failure
	reasons := map[agent.ID]string{}
	for _, s := range stored {
		reasons[s.ID] = s.Error
	}
	return reasons
}

// FindResumable returns the session that a word means: one that we have stored, or any that a tool has.
func (b *Backend) FindResumable(ctx context.Context, all reconcile.Snapshot, word string) (agent.Agent, error) {
	selected, err := b.SelectWithStored(all, reconcile.Filter{IDs: []string{word}, Acts: true})
	if err == nil {
		return selected[0], nil
	}
	if _, unknown := errors.AsType[unknownError](err); !unknown {
		return agent.Agent{}, err
	}
	a, err := b.FindSession(ctx, all, word, true)
	if err == nil || !sessions.IsNativeID(word) {
		return a, err
	}
	for _, tool := range catalogue.Resumable() { // the word may be a tool's own id
		if a, notThere := b.FindSession(ctx, all, string(agent.NewID(tool, word)), true); notThere == nil {
			return a, nil
		}
	}
	return a, err
}

// Restore resumes the lost sessions, unless that has been done since the machine started.
func (b *Backend) Restore(ctx context.Context, done func(Resumed)) error {
	needed, err := b.sessions.NeedsRestoring()
	if !needed {
		return err
	}
	b.Resume(ctx, Caller{Interface: ServiceInterface}, b.Snapshot(ctx, Query{}).Lost, Resumption{IfLost: true, Done: done})
	if ctx.Err() != nil {
		return nil // the next daemon goes on
	}
	return b.sessions.NoteRestored()
}
