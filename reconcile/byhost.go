package reconcile

import (
	"maps"
	"slices"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/process"
)

// HostRows are the Agents and Settled of one host. They are shared, and must not be modified.
type HostRows struct{ Agents, Settled []agent.Agent }

// Here stands for this machine among the names of hosts.
const Here = ""

// ByHost has the rows of some hosts, by name.
type ByHost map[string][]agent.Agent

// Changed returns the rows of the other hosts in the update, along with those given for this machine.
func (u Update) Changed(here []agent.Agent) ByHost {
	changed := ByHost{Here: here}
	for host, rows := range u.Remote {
		changed[host] = rows.Agents
	}
	return changed
}

// All returns every host's rows as one new list, in order of urgency.
func (b ByHost) All() []agent.Agent {
	all := slices.Concat(slices.Collect(maps.Values(b))...)
	agent.SortByUrgency(all)
	return all
}

// Selection applies a filter to a fleet one host at a time, with the result that [Filter.Select] has
// on the whole list.
type Selection struct {
	filter Filter
	rows   ByHost
	// prefixOn has, for each word of the filter's IDs, the hosts where it is the start of an id.
	prefixOn map[string]map[string]bool
}

// NewSelection returns a selection from no rows.
func NewSelection(filter Filter) *Selection {
	s := &Selection{filter: filter, rows: ByHost{}, prefixOn: map[string]map[string]bool{}}
	for _, word := range filter.IDs {
		s.prefixOn[word] = map[string]bool{}
	}
	return s
}

// Unfiltered returns the latest rows of each host that has any. It is valid until the next Take.
func (s *Selection) Unfiltered() ByHost { return s.rows }

// Take replaces some hosts' rows, and returns those that are selected. It returns every host when a
// word turns from a name into an id or back, since that changes what the word selects everywhere.
func (s *Selection) Take(changed ByHost) ByHost {
	before := s.prefixes()
	for host, rows := range changed {
		if s.rows[host] = rows; len(rows) == 0 {
			delete(s.rows, host)
		}
		for word, hosts := range s.prefixOn {
			if hosts[host] = true; !startsAnID(word, rows) {
				delete(hosts, host)
			}
		}
	}
	if s.filter.IsZero() {
		return changed
	}
	selected, isPrefix, table := maps.Clone(changed), s.prefixes(), process.NewTable()
	if !maps.Equal(before, isPrefix) {
		maps.Copy(selected, s.rows)
	}
	for host, rows := range selected {
		if some := s.filter.selectBy(rows, isPrefix, table); len(some) < len(rows) {
			selected[host] = append([]agent.Agent(nil), some...) // without its spare capacity
		}
	}
	return selected
}

func (s *Selection) prefixes() map[string]bool {
	isPrefix := map[string]bool{}
	for word, hosts := range s.prefixOn {
		isPrefix[word] = len(hosts) > 0
	}
	return isPrefix
}
