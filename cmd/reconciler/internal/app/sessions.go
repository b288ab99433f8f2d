package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/fileio"
)

// Recorder returns the recorder of sessions.
func (b *Backend) Recorder() sessions.Recorder {
	return sessions.Recorder{Store: b.sessions, Env: b.Config.Env, Worktrees: b.Pass.Worktrees}
}

// labelStored labels the rows of stored sessions. They are selected apart from the agents that run.
func (b *Backend) labelStored(rows []agent.Agent) []agent.Agent {
	if len(rows) == 0 {
		return rows
	}
	names, _ := b.inbox.Names() // the list reports a failure
	rows = slices.Clone(rows)
	for i := range rows {
		rows[i].Name = cmp.Or(names[rows[i].ID], rows[i].Name)
	}
	b.markBase(rows)
	reconcile.Label(rows)
	return rows
}

func (b *Backend) rowsOf(stored []*sessions.Session) []agent.Agent {
	rows := make([]agent.Agent, len(stored))
	for i, s := range stored {
		rows[i] = s.Agent()
	}
	return b.labelStored(rows)
}

// Stopped returns the sessions that were stopped, and whose folders are still there.
func (b *Backend) Stopped(all reconcile.Snapshot) []agent.Agent {
	stored, _ := b.sessions.All() // the snapshot reports a failure
	return b.rowsOf(slices.DeleteFunc(sessions.Ended(stored, all, b.Config, sessions.Stopped), func(s *sessions.Session) bool {
		_, err := fileio.Stat(s.Dir)
		return err != nil
	}))
}

// SelectWithStored applies a filter to a snapshot's agents and to the sessions that we have stored. A word
// means a running agent, else a session that is lost or stopped, else any other. A tool's own id works too.
func (b *Backend) SelectWithStored(all reconcile.Snapshot, filter reconcile.Filter) (selected []agent.Agent, err error) {
	stored, err := b.sessions.All()
	if err != nil {
		return nil, err
	}
	allow := reconcile.Allow(b.Config.Allow)
	others := slices.DeleteFunc(slices.Clone(stored), func(s *sessions.Session) bool {
		return !allow.Admits(s.Dir, s.Worktree.Repo) || slices.ContainsFunc(all.Agents, func(a agent.Agent) bool { return a.ID == s.ID })
	})
	tiers := [][]agent.Agent{
		all.Agents, b.rowsOf(sessions.Ended(stored, all, b.Config, sessions.Lost, sessions.Stopped)),
		b.rowsOf(sessions.Ended(stored, all, b.Config, sessions.Closed, sessions.Open)), b.rowsOf(others), all.Ended,
	}
	rows := slices.Concat(tiers...)
	if len(filter.IDs) > 0 {
		rows = nil
	}
	for _, word := range filter.IDs {
		meant, err := firstMeant(tiers, word, filter.Acts, sessions.Renames(stored))
		if err != nil {
			return nil, err
		}
		rows = append(rows, meant)
	}
	filter.IDs = nil
	for _, a := range filter.Select(rows) {
		if !slices.ContainsFunc(selected, func(other agent.Agent) bool { return other.ID == a.ID }) {
			selected = append(selected, a)
		}
	}
	return selected, nil
}

// unknownError is a word that no agent or stored session answers to.
type unknownError struct{ error }

func (e unknownError) Unwrap() error { return e.error }

func firstMeant(tiers [][]agent.Agent, word string, acts bool, renames map[agent.ID]agent.ID) (agent.Agent, error) {
	one := reconcile.Filter{IDs: []string{word}, Acts: acts}
	for earlier, latest := range renames {
		if len(word) >= len(earlier.Short()) && strings.HasPrefix(string(earlier), word) {
			one.IDs[0] = string(latest)
		}
	}
	for _, rows := range tiers {
		if err := one.CheckAmbiguity(rows); err != nil {
			return agent.Agent{}, ExplainSelection(err)
		}
		if meant := append(one.Select(rows), reconcile.Filter{NativeIDs: []string{word}}.Select(rows)...); len(meant) > 0 {
			return meant[0], nil
		}
	}
	if err := one.CheckNames(slices.Concat(tiers...)); err != nil {
		return agent.Agent{}, unknownError{ExplainSelection(err)}
	}
	return agent.Agent{}, unknownError{ErrNoMatch}
}

// checkAllowed keeps the page from starting or ending anything while control is off.
func (b *Backend) checkAllowed(from Caller) error {
	if from.Interface == "web" {
		return b.Control.CheckOn()
	}
	return nil
}

func (b *Backend) journalled(from Caller, a agent.Agent, verb Verb, do func() error) error {
	return control.Journalled(b.Config.Env.StateDir(), a, control.Action(verb), from.Interface, do)
}

func (b *Backend) cancelContinue(from Caller, a agent.Agent) error {
	return b.journalled(from, a, Stay, func() error {
		due, err := b.sessions.SettleLimit(a.ID, false)
		if err == nil && !due {
			return errors.New(`no "continue" is due`)
		}
		return err
	})
}

// Continue sends "continue" to an agent whose limit has lifted. It looks at the agent afresh, and sends
// at most once for each limit, even if it is killed in between.
func (b *Backend) Continue(ctx context.Context, id agent.ID) error {
	all := b.Snapshot(ctx, Query{Usage: true})
	i := slices.IndexFunc(all.Agents, func(a agent.Agent) bool { return a.ID == id })
	if i < 0 || all.Agents[i].State != agent.Idle || all.Agents[i].Stale {
		return nil
	}
	recorded, err := b.Recorder().Record(ctx, []sessions.Sighting{{Agent: all.Agents[i], At: all.ObservedAt, ByDaemon: true}}, nil)
	if err != nil || recorded[0] == nil || recorded[0].ContinuesAt().After(time.Now()) {
		return err
	}
	due, err := b.sessions.SettleLimit(id, true)
	if !due {
		return err
	}
	return b.Control.Send(ctx, control.Caller{Interface: ServiceInterface, Agents: all.Agents}, all.Agents[i], "continue")
}

// ServiceInterface is the [Caller] of what the daemon does on a standing order.
const ServiceInterface = "service"
