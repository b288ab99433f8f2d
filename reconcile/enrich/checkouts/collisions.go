package checkouts

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Kind is how agents collide.
type Kind string

// The kinds.
const (
	Conflict Kind = "conflict" // merging two checkouts would fail, or merging one into its base
	Shared   Kind = "shared"   // independent agents work in one checkout
	Overlap  Kind = "overlap"  // two checkouts changed the same file
)

// Collision is between the agents of one checkout, or of two. Its JSON form is a public contract.
type Collision struct {
	Kind      Kind     `json:"kind"`
	Worktrees []string `json:"worktrees"`
	// Base is set for a conflict between one checkout and its base branch.
	Base string `json:"base,omitempty"`
	// Files are those that conflict, or for an overlap those that both changed.
	Files  []string   `json:"files"`
	Agents []agent.ID `json:"agents"`
}

// Pair returns the two checkouts of a collision, or its one checkout twice.
func (c Collision) Pair() [2]string {
	return [2]string{c.Worktrees[0], c.Worktrees[len(c.Worktrees)-1]}
}

// Involving returns the collisions of the checkout at path, the most serious first.
func Involving(collisions []Collision, path string) []Collision {
	return slices.DeleteFunc(slices.Clone(collisions), func(c Collision) bool { return !slices.Contains(c.Worktrees, path) })
}

func bySeriousness(a, b Collision) int {
	order := []Kind{Conflict, Shared, Overlap}
	return cmp.Or(cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind)), cmp.Compare(len(a.Worktrees), len(b.Worktrees)),
		slices.Compare(a.Worktrees, b.Worktrees))
}

// SharedCheckouts finds the checkouts that have independent agents. It runs no git. Agents are not
// independent if one started the other, or one agent started both.
func SharedCheckouts(agents []agent.Agent) []Collision {
	parents := map[agent.ID]agent.ID{}
	for _, a := range agents {
		parents[a.ID] = a.Parent
	}
	// For each checkout, one agent of each family, by the family's topmost agent.
	families := map[string]map[agent.ID]agent.ID{}
	for _, a := range agents {
		if a.Worktree.Path == "" || !alive(a) {
			continue
		}
		top := a.ID
		for range agents { // Bounded, in case parents form a cycle.
			if parents[top] == "" {
				break
			}
			top = parents[top]
		}
		if families[a.Worktree.Path] == nil {
			families[a.Worktree.Path] = map[agent.ID]agent.ID{}
		}
		here := families[a.Worktree.Path]
		if here[top] == "" || a.ID == top {
			here[top] = a.ID
		}
	}
	collisions := []Collision{}
	for path, here := range families {
		if len(here) > 1 {
			collisions = append(collisions, Collision{Kind: Shared, Worktrees: []string{path}, Files: []string{}, Agents: slices.Sorted(maps.Values(here))})
		}
	}
	slices.SortFunc(collisions, bySeriousness)
	return collisions
}

// collisions compares each checkout with its base, and those that have live agents with each other.
// Only two that share a file are merged on trial.
func (r *Reader) collisions(ctx context.Context, all []*Checkout, agents []agent.Agent) ([]Collision, []reconcile.SourceError) {
	byRepo := map[*repository][]*side{}
	for _, c := range all {
		if c.Changes != nil {
			byRepo[c.repo] = append(byRepo[c.repo], &side{Checkout: c, touched: setOf(c.touched()), wanted: map[string]bool{}})
		}
	}
	collisions := SharedCheckouts(agents)
	var errs []reconcile.SourceError
	for repo, sides := range byRepo {
		trials, err := repo.behindBase(ctx, sides)
		if err != nil {
			errs = append(errs, reconcile.SourceError{Source: sides[0].Path, Error: "cannot tell what conflicts with the base: " + err.Error()})
		}
		trials = append(trials, overlapping(slices.DeleteFunc(slices.Clone(sides), func(s *side) bool { return len(s.Agents) == 0 }))...)
		repo.tryAll(ctx, sides, trials)
		for _, p := range trials {
			found, other := p.collision()
			if p.err != nil {
				errs = append(errs, reconcile.SourceError{Source: p.a.Path, Error: "cannot tell whether it conflicts with " + other + ": " + p.err.Error()})
			}
			if p.kind != "" && len(p.files) > 0 {
				collisions = append(collisions, found)
			}
		}
	}
	slices.SortStableFunc(collisions, bySeriousness)
	// A checkout that conflicts with two copies of its base is listed once.
	return slices.CompactFunc(collisions, func(a, b Collision) bool { return bySeriousness(a, b) == 0 }), errs
}

// sharedPaths returns the paths in both sets, and those that are a file in one and a folder in the other.
func sharedPaths(a, b map[string]bool) []string {
	shared := map[string]bool{}
	for _, sets := range [][2]map[string]bool{{a, b}, {b, a}} {
		for path := range sets[0] {
			for ; path != "."; path = filepath.Dir(path) {
				if sets[1][path] {
					shared[path] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(shared))
}
