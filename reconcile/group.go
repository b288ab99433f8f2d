package reconcile

import (
	"cmp"
	"slices"
	"sync"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// group is the observations of one agent, best first.
type group struct {
	members []*candidate
	// paired means that its process was matched by folder, and guessed that several could have been.
	paired, guessed bool
}

// lead is the member that gives the agent its id.
func (g *group) lead() *candidate { return g.members[0] }

func (g *group) has(is func(*candidate) bool) bool { return slices.ContainsFunc(g.members, is) }

func (g *group) hasRole(role agent.Role) bool {
	return g.has(func(c *candidate) bool { return c.Role == role })
}

func ownsProcess(c *candidate) bool { return c.live.PID != 0 && !c.Role.InServer() }

type toolKey[T comparable] struct {
	tool string
	key  T
}

// groupSessions gathers the observations that know a session, by id and then by session id.
func groupSessions(candidates []*candidate) []*group {
	var sameID []*group
	byID := make(map[agent.ID]*group, len(candidates))
	for _, c := range candidates {
		if c.Ruling == Dropped || !c.Role.KnowsSession() {
			continue
		}
		if byID[c.Agent] == nil {
			byID[c.Agent] = &group{}
			sameID = append(sameID, byID[c.Agent])
		}
		byID[c.Agent].members = append(byID[c.Agent].members, c)
	}

	var groups []*group
	byName := make(map[toolKey[string]][]*group, 2*len(sameID))
	for _, g := range sameID {
		names, target := g.names(), g
		for _, name := range names {
			if i := slices.IndexFunc(byName[name], g.complements); i >= 0 {
				target = byName[name][i]
				target.members = append(target.members, g.members...)
				break
			}
		}
		if target == g {
			groups = append(groups, g)
		}
		for _, name := range names {
			byName[name] = append(byName[name], target)
		}
	}
	return groups
}

func (g *group) names() []toolKey[string] {
	var names []toolKey[string]
	for _, c := range g.members {
		for _, name := range []string{c.NativeID, c.SessionID} {
			if key := (toolKey[string]{c.Tool, name}); name != "" && !slices.Contains(names, key) {
				names = append(names, key)
			}
		}
	}
	return names
}

// complements reports whether two groups with one session id can be one agent. If a single source
// tells them apart they are two, as when a session is resumed in a second terminal.
func (g *group) complements(other *group) bool {
	return !g.has(func(c *candidate) bool {
		return other.has(func(d *candidate) bool { return d.Source == c.Source })
	})
}

// launcherDepth is how far below a launcher its agent can be: a shim, then node, then the binary.
const launcherDepth = 3

// joinProcesses gives a group to each of one source's process-only observations.
func joinProcesses(table *process.Table, groups []*group, candidates []*candidate, source agent.Source) []*group {
	running := sync.OnceValue(func() map[toolKey[int]]*group { return indexByProcess(table, groups) })
	var unmatched []*candidate
	for _, c := range candidates {
		if c.Ruling == Dropped || c.Role.KnowsSession() || c.Source != source {
			continue
		}
		if g := running()[toolKey[int]{c.Tool, c.live.PID}]; g != nil {
			g.members = append(g.members, c)
		} else {
			unmatched = append(unmatched, c)
		}
	}
	for _, c := range pairByFolder(groups, unmatched) {
		groups = append(groups, &group{members: []*candidate{c}})
	}
	return groups
}

// indexByProcess maps each group's process, and its launchers, to the nearest and best group.
func indexByProcess(table *process.Table, groups []*group) map[toolKey[int]]*group {
	index, depths := map[toolKey[int]]*group{}, map[toolKey[int]]int{}
	for _, g := range groups {
		for _, c := range g.members {
			depth := 0
			for info := range table.Lineage(c.live.PID) {
				// The process that started a server is not the launcher of its sessions.
				if depth > launcherDepth || c.Turn.PartOfParents || c.Role.InServer() && depth > 0 {
					break
				}
				key := toolKey[int]{c.Tool, info.PID}
				if nearest, known := depths[key]; !known || depth < nearest {
					index[key], depths[key] = g, depth
				}
				depth++
			}
		}
	}
	return index
}

// pairByFolder gives each session that has no process of its own one process of its tool in its
// folder, and returns the processes left over. Nothing links the two exactly, so the most recently
// active sessions get the terminals, in the order in which both were started. An observer that can
// pair its sessions more exactly reports them as Standalone or Background, and they are left alone.
func pairByFolder(groups []*group, unmatched []*candidate) (left []*candidate) {
	sessions, processes := map[toolKey[string]][]*group{}, map[toolKey[string]][]*candidate{}
	for _, g := range groups {
		if lead := g.lead(); !g.has(ownsProcess) && lead.Parent == "" && lead.State != agent.Done && !g.hasRole(agent.Background) {
			place := toolKey[string]{lead.Tool, lead.place()}
			sessions[place] = append(sessions[place], g)
		}
	}
	for _, c := range unmatched {
		place := toolKey[string]{c.Tool, c.place()}
		processes[place] = append(processes[place], c)
	}
	for place, terminals := range processes {
		n := min(len(sessions[place]), len(terminals))
		paired := sessions[place][:n]
		slices.SortStableFunc(paired, func(a, b *group) int { return a.lead().StartedAt.Compare(b.lead().StartedAt) })
		slices.SortFunc(terminals, func(a, b *candidate) int {
			return cmp.Or(viewersFirst(a)-viewersFirst(b), cmp.Compare(a.live.Start, b.live.Start), cmp.Compare(a.live.PID, b.live.PID))
		})
		for i, g := range paired {
			g.members = append(g.members, terminals[i])
			g.paired, g.guessed = true, len(terminals) > 1
		}
		left = append(left, terminals[n:]...)
	}
	slices.SortFunc(left, byRank)
	return left
}

// viewersFirst ranks a terminal that surely shows some server's session before one that only may.
func viewersFirst(c *candidate) int {
	if c.Role == agent.Viewer {
		return 0
	}
	return 1
}
