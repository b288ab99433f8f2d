package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"reconciler/observers"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/enrich/sessions"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

// storedRows makes rows for the sessions that the tools have stored. It is for one command or request.
type storedRows struct {
	*Backend
	readers conversation.Readers
	// listed are this machine's agents, with the ended ones that a source still tells of.
	listed []agent.Agent
	// journal has the last that the history says of each agent, which outlasts its name and its worktree.
	journal func() map[agent.ID]agent.Transition
	names   map[agent.ID]string
	// recorded has the rows that sessions had while they ran, by the ids that their tools' own ids give.
	recorded  map[agent.ID]agent.Agent
	checkouts map[string]worktree.Location
}

func (b *Backend) newStoredRows(all reconcile.Snapshot) *storedRows {
	names, _ := b.inbox.Names() // the list reports a failure
	listed := slices.Concat(all.Agents, all.Ended, all.HowEnded)
	return &storedRows{
		recorded: b.recordedRows(listed),
		Backend:  b, readers: observers.Conversations(b.Config), names: names, checkouts: map[string]worktree.Location{},
		listed: slices.DeleteFunc(listed, func(a agent.Agent) bool { return a.Source == agent.Fleet.Name }),
		journal: sync.OnceValue(func() map[agent.ID]agent.Transition {
			transitions, _ := b.Transitions(time.Now().Add(-journalReach)) // it only adds to what the sessions say
			last := map[agent.ID]agent.Transition{}
			for _, t := range transitions {
				t.Name = cmp.Or(t.Name, last[t.ID].Name)
				last[t.ID] = t
			}
			return last
		}),
	}
}

// recordedRows gives a row's id only to its latest session, since some agents keep theirs through /clear.
func (b *Backend) recordedRows(listed []agent.Agent) map[agent.ID]agent.Agent {
	stored, _ := b.sessions.All() // the list reports a failure
	rows, taken := map[agent.ID]agent.Agent{}, map[agent.ID]bool{}
	for _, a := range listed {
		taken[a.ID] = a.SessionID() != ""
	}
	for _, s := range stored { // the newest first
		own, row := agent.NewID(s.Tool, s.NativeID), s.Agent()
		if taken[row.ID] {
			row.ID = own
		}
		if rows[own].ID == "" {
			rows[own], taken[row.ID] = row, true
		}
	}
	return rows
}

// journalReach is how far back the history is asked about a session.
const journalReach = 30 * 24 * time.Hour

// rowOf returns a stored session's row, and whether [allow] admits it. One that is listed has the list's row.
func (c *storedRows) rowOf(ctx context.Context, s conversation.Session, about conversation.About) (_ agent.Agent, allowed bool) {
	i := slices.IndexFunc(c.listed, func(a agent.Agent) bool { return a.Tool == s.Tool && a.SessionID() == s.ID })
	if i >= 0 {
		a := c.listed[i]
		// Its session's own id selects it too, as that did before it was resumed.
		a.Label, a.NativeIDs = cmp.Or(a.Label, a.BareLabel()), slices.Concat(a.NativeIDs, []string{s.ID})
		if a.State == agent.Gone && a.Worktree.Path == "" { // Its worktree may have been removed.
			a.Worktree = c.recorded[agent.NewID(s.Tool, s.ID)].Worktree
		}
		return a, true
	}
	a := agent.Agent{
		ID: agent.NewID(s.Tool, s.ID), Tool: s.Tool, Status: agent.Status{State: agent.Gone}, Since: about.UpdatedAt,
		Details:   agent.Details{StartedAt: about.StartedAt, Dir: about.Dir, Transcript: s.Path},
		NativeIDs: []string{s.ID}, SessionIDs: []string{s.ID},
	}
	past, now := c.recorded[a.ID], c.checkoutOf(ctx, about.Dir)
	if past.ID == "" {
		past = c.journal()[a.ID].Agent()
	}
	a.ID = cmp.Or(past.ID, a.ID)
	a.Name = cmp.Or(c.names[a.ID], past.Name, about.Name)
	a.Worktree = agent.Worktree{Path: now.Path, Repo: now.Repo, RepoDir: now.RepoDir}
	if _, err := fileio.Stat(about.Dir); err != nil { // Its worktree has been removed.
		a.Worktree = past.Worktree
		a.Worktree.Repo = cmp.Or(past.Worktree.Repo, about.Repo, now.Repo)
	}
	a.Worktree.Branch = cmp.Or(past.Worktree.Branch, about.Branch)
	if a.Worktree.Branch == "" && a.Worktree.Path == now.Path {
		a.Worktree.Branch = now.Branch // Some tools record none.
	}
	a.OnBase = now.OnBase && now.Branch == a.Worktree.Branch || a.Worktree.Branch == c.Config.Worktrees.Base
	a.Label = a.BareLabel()
	// Its folder may hold another repository by now.
	allow, repoThen := reconcile.Allow(c.Config.Allow), cmp.Or(past.Worktree.Repo, about.Repo, a.Worktree.Repo)
	return a, allow.Admits(a.Dir, a.Worktree.Repo) && allow.Admits(a.Dir, repoThen)
}

// checkoutOf returns the checkout that holds a folder, or that held it before it was removed.
func (c *storedRows) checkoutOf(ctx context.Context, dir string) worktree.Location {
	checkout, known := c.checkouts[dir]
	if known || !filepath.IsAbs(dir) {
		return checkout
	}
	_, err := fileio.Stat(dir)
	if fileio.Missing(err) {
		checkout = c.checkoutOf(ctx, filepath.Dir(dir))
	} else if err == nil {
		checkout, _ = c.Pass.Worktrees.Find(ctx, dir) // it may be outside git
	}
	c.checkouts[dir] = checkout
	return checkout
}

// FindSession returns the agent that a word means, running or not. all is a whole snapshot.
//
// A running agent wins over an ended one. Any session that a tool has stored can be meant: its row is Gone, and
// has its folder, its SessionID and its Transcript. acts is [reconcile.Filter.Acts].
func (b *Backend) FindSession(ctx context.Context, all reconcile.Snapshot, word string, acts bool) (agent.Agent, error) {
	word = b.latestID(word)
	filter := reconcile.Filter{IDs: []string{word}, Acts: acts}
	rows := all.Rows()
	meant := filter.Select(rows)
	isWholeID := len(meant) > 0 && len(word) >= len(meant[0].ID.Short()) && strings.HasPrefix(string(meant[0].ID), word)
	var failure error
	if !isWholeID && (len(meant) == 0 || meant[0].State == agent.Gone) {
		var stored []agent.Agent
		stored, failure = b.newStoredRows(all).candidates(ctx, word)
		for _, a := range stored {
			rows = append(slices.DeleteFunc(rows, func(listed agent.Agent) bool { return listed.ID == a.ID }), a)
		}
		reconcile.Label(rows)
		// Among hundreds of sessions, some id begins with a label such as db. It must not win.
		filter.Acts = acts || agent.IsIDPrefix(word)
		meant = filter.Select(rows)
	}
	if err := cmp.Or(filter.CheckAmbiguity(rows), filter.CheckNames(rows)); err != nil {
		return agent.Agent{}, errors.Join(ExplainSelection(err), failure)
	}
	if len(meant) == 0 {
		return agent.Agent{}, errors.Join(ErrNoMatch, failure)
	}
	return meant[0], nil
}

// latestID replaces the id that a session had before it was resumed. Any other word stays.
func (b *Backend) latestID(word string) string {
	if len(word) < len(agent.NewID("", "").Short()) || !agent.IsIDPrefix(word) {
		return word
	}
	stored, _ := b.sessions.All() // the list reports a failure
	for earlier, latest := range sessions.Renames(stored) {
		if strings.HasPrefix(string(earlier), word) {
			return string(latest)
		}
	}
	return word
}

// candidates returns the rows of the stored sessions that a word could mean, the newest first. An id
// needs no session but its own to be opened.
func (c *storedRows) candidates(ctx context.Context, word string) (rows []agent.Agent, _ error) {
	src := conversation.NewSource(ctx)
	defer src.Close()
	stored := c.readers.Sessions(src, c.Config, nil, c.listed)
	byID := slices.DeleteFunc(slices.Clone(stored), func(s conversation.Session) bool {
		id, prefix := agent.NewID(s.Tool, s.ID), strings.ToLower(word)
		return !strings.HasPrefix(string(id), prefix) && !strings.HasPrefix(string(c.recorded[id].ID), prefix)
	})
	if len(byID) > 0 && len(word) >= len(agent.NewID("", "").Short()) {
		stored = byID
	}
	for _, s := range stored {
		about := c.readers[s.Tool].Describe(src, s)
		a, allowed := c.rowOf(ctx, s, about)
		if allowed && !about.UpdatedAt.IsZero() {
			rows = append(rows, a)
		}
	}
	return rows, errors.Join(src.Errors()...)
}
