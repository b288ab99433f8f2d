package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"reconciler/reconcile/agent"
)

// A match is the way in which a word selects an agent. An earlier way wins over a later one.
type match int

const (
	byID    match = iota
	byLabel       // also a name or a branch
	byWindow
	noMatch
)

// suffixDigits is how much of its id sets an agent's label apart. Unlike a count, such a suffix cannot
// pass to another agent.
const suffixDigits = 4

func matchOf(a *agent.Agent, word string) match {
	is := func(text string) bool { return strings.EqualFold(text, word) }
	bare := a.BareLabel()
	switch {
	case hasIDPrefix(a, word):
		return byID
	case is(bare), is(a.Worktree.Branch), hasSuffixedLabel(a, bare, word):
		return byLabel
	case is(a.Terminal.WindowName), is(a.Terminal.Label):
		return byWindow
	}
	return noMatch
}

// hasSuffixedLabel holds even once the suffix is no longer shown.
func hasSuffixedLabel(a *agent.Agent, bare, word string) bool {
	dash := strings.LastIndexByte(word, '-')
	return dash > 0 && len(word[dash+1:]) >= suffixDigits && strings.EqualFold(word[:dash], bare) && hasIDPrefix(a, word[dash+1:])
}

// hasIDPrefix also accepts the id that a table showed for a lower source, since a row's id can
// change when a better source appears.
func hasIDPrefix(a *agent.Agent, prefix string) bool {
	prefix = strings.ToLower(prefix)
	return strings.HasPrefix(string(a.ID), prefix) || len(prefix) >= len(a.ID.Short()) && agent.IsIDPrefix(prefix) &&
		slices.ContainsFunc(a.NativeIDs, func(id string) bool { return strings.HasPrefix(string(agent.NewID(a.Tool, id)), prefix) })
}

// AnswersTo reports whether a word could mean an agent: as the start of its id, or as its label, name,
// branch or tmux window. Case is ignored.
func AnswersTo(a agent.Agent, word string) bool { return matchOf(&a, word) != noMatch }

// meant returns the agents that a word means. One that runs wins over one that has ended. For a filter
// that acts, no way of matching wins over another.
func (f Filter) meant(word string, agents []agent.Agent) []*agent.Agent {
	var running, ended [noMatch][]*agent.Agent
	for i := range agents {
		a := &agents[i]
		how := matchOf(a, word)
		switch {
		case how == noMatch:
		case a.State == agent.Gone:
			ended[how] = append(ended[how], a)
		default:
			running[how] = append(running[how], a)
		}
	}
	for _, found := range [][noMatch][]*agent.Agent{running, ended} {
		var all []*agent.Agent
		for _, some := range [][]*agent.Agent{found[byID], withoutSubagents(found[byLabel], word), withoutSubagents(found[byWindow], word)} {
			if f.Acts || len(all) == 0 {
				all = append(all, some...)
			}
		}
		if len(all) > 0 {
			return all
		}
	}
	return nil
}

// withoutSubagents leaves a branch, a folder or a window to the parent of those that share it.
func withoutSubagents(found []*agent.Agent, word string) []*agent.Agent {
	if !slices.ContainsFunc(found, func(a *agent.Agent) bool { return a.Parent != "" }) {
		return found
	}
	among := make(map[agent.Key]bool, len(found))
	for _, a := range found {
		among[a.Key()] = true
	}
	return slices.DeleteFunc(slices.Clone(found), func(a *agent.Agent) bool {
		return among[agent.Key{Host: a.Host, ID: a.Parent}] && !strings.EqualFold(a.Name, word)
	})
}

// CheckAmbiguity reports a word that means more than one of the agents.
func (f Filter) CheckAmbiguity(agents []agent.Agent) error {
	const maxListed = 10
	for _, word := range f.IDs {
		found := f.meant(word, agents)
		// The same agent can be on several hosts of a fleet.
		if !slices.ContainsFunc(found, func(a *agent.Agent) bool { return a.ID != found[0].ID }) {
			continue
		}
		var choices []string
		for _, a := range found[:min(len(found), maxListed)] {
			label := a.Label
			if strings.EqualFold(label, word) { // it is also another's tmux window
				label = a.BareLabel() + "-" + a.ID.Short()
			}
			choices = append(choices, fmt.Sprintf("\n  %s  %s (%s in %s)", a.ID, label, a.Tool, cmp.Or(a.Folder(), a.Host, "no folder")))
		}
		return fmt.Errorf("%q could mean %d agents, so give one's id or label:%s", word, len(found), strings.Join(choices, ""))
	}
	return nil
}

// UnknownNameError is a word that cannot be an id, and that no agent answers to.
type UnknownNameError struct {
	Word   string
	Labels []string // those that there are
}

func (e *UnknownNameError) Error() string {
	return fmt.Sprintf("%q is not an agent's name, its id or the start of one", e.Word)
}

// CheckNames returns an [*UnknownNameError] for the first word that can select none of the agents.
func (f Filter) CheckNames(agents []agent.Agent) error {
	for _, word := range f.IDs {
		if agent.IsIDPrefix(word) || len(f.meant(word, agents)) > 0 {
			continue
		}
		unknown := &UnknownNameError{Word: word}
		for i := range agents {
			unknown.Labels = append(unknown.Labels, agents[i].BareLabel())
		}
		return unknown
	}
	return nil
}
