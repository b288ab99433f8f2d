package fleet

import (
	"cmp"
	"slices"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// published remembers the agents in earlier entries, so that the next entry can say why one is missing.
type published struct {
	// firstIDs has a key for each published agent that has not ended. The value is its Row.FirstID.
	firstIDs map[agent.ID]agent.ID
	ended    []agent.ID
	// readAll is set once a pass has found no file in the middle of a rewrite. From then on the pass
	// itself keeps the agents of such a file.
	readAll bool
}

func (p *published) entry(cfg *config.Config, update reconcile.Update) Entry {
	if p.firstIDs == nil {
		p.firstIDs = map[agent.ID]agent.ID{}
	}
	for from, to := range update.Renamed {
		if first, ok := p.firstIDs[from.ID]; ok {
			delete(p.firstIDs, from.ID)
			p.firstIDs[to.ID] = cmp.Or(first, from.ID)
		}
	}
	entry := newEntry(cfg, update, p.firstIDs)
	for _, row := range entry.Agents {
		p.firstIDs[row.ID] = row.FirstID
	}
	p.readAll = p.readAll || !update.Rewriting
	entry.Partial = !p.readAll
	listed := make(map[agent.ID]bool, len(update.Agents))
	for _, a := range update.Agents {
		listed[a.ID] = true
		if _, was := p.firstIDs[a.ID]; was && !reconcile.MatchRepo(cfg.Fleet.Repos, a.Worktree.Repo) {
			entry.Partial = true
		}
	}
	p.ended = slices.DeleteFunc(p.ended, func(id agent.ID) bool { return listed[id] })
	for id := range p.firstIDs {
		if !listed[id] && !slices.Contains(p.ended, id) {
			p.ended = append(p.ended[max(len(p.ended)+1-maxEnded, 0):], id)
		}
	}
	for key := range update.LastRows {
		delete(p.firstIDs, key.ID)
	}
	if !entry.complete() {
		entry.Ended = slices.Clone(p.ended)
	}
	return entry
}
