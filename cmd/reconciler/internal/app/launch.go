package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/act/launch"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/statedir"
)

const (
	// launchTimeout bounds the wait for other commands' agents. They start in turn, because several that
	// refresh one login at once can log the user out.
	launchTimeout = 10 * time.Minute
	// listTimeout is how long an agent may take to be listed, and stateTimeout to tell its state after that.
	listTimeout  = time.Minute
	stateTimeout = 15 * time.Second
	// promptTimeout is how long it may then rest before it begins its first turn.
	promptTimeout = 5 * time.Second
	// failTime is how long after it has told its state a tool can still find that it cannot open a session.
	failTime = 500 * time.Millisecond
)

// Launched is an agent that has been started or resumed.
type Launched struct {
	Agent agent.Agent
	// Notes are for its owner.
	Notes []string
	// Wait is set if it has the caller's own terminal, and returns its exit code.
	Wait func() int
}

func (b *Backend) opener(from Caller) launch.Opener {
	return launch.Opener{Config: b.Config, InCaller: from.Interface == "cli" && from.HasTerminal}
}

func (b *Backend) lockLaunches(ctx context.Context) (*os.File, error) {
	return statedir.Lock(ctx, statedir.LaunchLock.In(b.Config.Env.StateDir()), launchTimeout)
}

// environment takes a caller with no terminal type for a service, a cron job or a command sent by ssh.
// `watch` may run in a tmux popup, which has read no shell's startup files either.
func (b *Backend) environment(from Caller, base launch.Environment) launch.Environment {
	base.Caller = b.Config.Env
	base.Unattended = b.Config.Env.Get("TERM") == "" || from.Interface == ServiceInterface
	base.Login = base.Unattended || from.Interface != "cli"
	return base
}

// launch starts an agent, and returns once it is listed. The caller holds the lock on launches. With an
// error, running says whether the agent was left running.
func (b *Backend) launch(ctx context.Context, from Caller, spec launch.Spec, prompted bool) (result Launched, running bool, err error) {
	spec.Env = b.environment(from, spec.Env)
	spec.StartOutsideWorktree(ctx, b.Pass.Worktrees)
	started, err := b.opener(from).Open(ctx, spec)
	if err != nil {
		return result, false, err
	}
	defer started.Close()
	result.Wait = started.Wait
	a, err := b.awaitListed(ctx, started, &spec.Session, prompted)
	if err != nil {
		_, exited := errors.AsType[*launch.ExitError](err)
		return result, !exited, err
	}
	if name := spec.Session.Name; name != "" && a.Name == "" {
		a.Name, err = name, b.inbox.SetName(a, name)
	}
	_, recordErr := b.Recorder().Record(ctx, []sessions.Sighting{{Agent: a, At: time.Now()}}, func(s *sessions.Session) {
		s.Run.Opened = cmp.Or(s.Run.Opened, s.NativeID)
	})
	if err := errors.Join(err, recordErr); err != nil {
		result.Notes = append(result.Notes, "it runs, but could not be recorded: "+err.Error())
	}
	rows := []agent.Agent{a}
	rows[0].Label = a.BareLabel()
	b.terminals.Label(ctx, rows)
	result.Agent = rows[0]
	if a.State == agent.NeedsInput && !InTurn(&a) || a.State == agent.Unknown {
		result.Notes = append(result.Notes, "it may be asking you to trust the folder or to log in; `reconciler jump "+a.ID.Short()+"` goes there")
	}
	return result, true, nil
}

// awaitListed waits until the agent has told its state, since its process is listed before it can fail.
// With a prompt, it also waits for the turn to begin, so that a `wait` which follows does not return at once.
func (b *Backend) awaitListed(ctx context.Context, started *launch.Started, s *sessions.Session, prompted bool) (agent.Agent, error) {
	began := time.Now()
	var listedAt, knownAt time.Time
	for pause := 10 * time.Millisecond; ctx.Err() == nil; pause = min(pause+10*time.Millisecond, 100*time.Millisecond) {
		if exit := started.Exited(pause); exit != nil {
			return agent.Agent{}, exit
		}
		a, listed := launchedRow(b.Snapshot(ctx, Query{}), started.Launcher, s.Tool)
		now := time.Now()
		if listed {
			listedAt = cmp.Or(listedAt, now)
		}
		if listed && a.State != agent.Unknown {
			knownAt = cmp.Or(knownAt, now)
		}
		switch {
		case !listed && now.Sub(began) > listTimeout:
			return a, errors.New("it was started, but is not listed; look at its terminal, or run `reconciler doctor`")
		case !listed, knownAt.IsZero() && now.Sub(listedAt) < stateTimeout:
		case knownAt.IsZero():
			return a, nil
		case s.NativeID != "" && now.Sub(knownAt) < failTime:
		case !prompted, a.State != agent.Idle, a.Finished, now.Sub(knownAt) > promptTimeout:
			return a, nil
		}
	}
	return agent.Agent{}, fmt.Errorf("it was started, but not waited for: %w", ctx.Err())
}

// launchedRow finds the outermost agent of a tool under a launcher.
func launchedRow(all reconcile.Snapshot, launcher agent.Process, tool string) (found agent.Agent, listed bool) {
	table, oldest := process.NewTable(), uint64(math.MaxUint64)
	for _, a := range all.Agents {
		if a.Tool != tool || a.PartOfTurn || a.Terminal.TTY == "" || !isUnder(table, a.PID, launcher) {
			continue
		}
		info, _ := table.Get(a.PID)
		if !listed || found.ProcessOnly && !a.ProcessOnly || found.ProcessOnly == a.ProcessOnly && info.Start < oldest {
			found, listed, oldest = a, true, info.Start
		}
	}
	return found, listed
}
