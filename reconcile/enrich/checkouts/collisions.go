package checkouts

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// Kind is how agents collide.
type Kind string

// The kinds.
const (
	Conflict Kind = "conflict" // merging two checkouts would fail
	Shared   Kind = "shared"   // independent agents work in one checkout
	Overlap  Kind = "overlap"  // two checkouts changed the same file
)

// Collision is between the agents of one checkout, or of two. Its JSON form is a public contract.
type Collision struct {
	Kind      Kind     `json:"kind"`
	Worktrees []string `json:"worktrees"`
	// Files are those that conflict, or for an overlap those that both changed.
	Files  []string   `json:"files"`
	Agents []agent.ID `json:"agents"`
}

// Involving returns the collisions of the checkout at path, the most serious first.
func Involving(collisions []Collision, path string) []Collision {
	return slices.DeleteFunc(slices.Clone(collisions), func(c Collision) bool { return !slices.Contains(c.Worktrees, path) })
}

func bySeriousness(a, b Collision) int {
	order := []Kind{Conflict, Shared, Overlap}
	return cmp.Or(cmp.Compare(slices.Index(order, a.Kind), slices.Index(order, b.Kind)), slices.Compare(a.Worktrees, b.Worktrees))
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
		if here := families[a.Worktree.Path]; here[top] == "" || a.ID == top {
			here[top] = a.ID
		}
	}
	collisions := []Collision{}
	for path, here := range families {
		if len(here) > 1 {
			collisions = append(collisions, Collision{Shared, []string{path}, []string{}, slices.Sorted(maps.Values(here))})
		}
	}
	slices.SortFunc(collisions, bySeriousness)
	return collisions
}

// side is a checkout that may collide with others.
type side struct {
	*Checkout
	touched map[string]bool
	// commit returns a commit that has the uncommitted work too. It is made once, when first needed.
	commit func() (string, error)
	wanted map[string]bool // the files that it shares with any other side
}

type pair struct {
	a, b  *side
	files []string
	kind  Kind
	err   error
}

// touched returns the paths that hold work which the base lacks.
func (c *Checkout) touched() []string {
	if c.tip == nil || c.tip.merged {
		return c.status.dirty()
	}
	return append(pathsOf(c.tip.files), c.status.dirty()...)
}

// collisions compares the checkouts that have live agents. Pairs that share no file cost no git.
func (r *Reader) collisions(ctx context.Context, all []*Checkout, agents []agent.Agent) ([]Collision, []reconcile.SourceError) {
	byRepo := map[*repository][]*side{}
	for _, c := range all {
		if len(c.Agents) > 0 && c.Changes != nil {
			byRepo[c.repo] = append(byRepo[c.repo], &side{Checkout: c, touched: setOf(c.touched()), wanted: map[string]bool{}})
		}
	}
	collisions := SharedCheckouts(agents)
	var errs []reconcile.SourceError
	for repo, sides := range byRepo {
		pairs := overlapping(sides)
		if len(pairs) == 0 {
			continue
		}
		s, err := repo.newScratch()
		for _, side := range sides {
			side.commit = sync.OnceValues(func() (string, error) { return s.commitOf(ctx, side) })
		}
		each(r, "Looking for conflicts", pairs, func(p *pair) {
			if p.err = err; err == nil {
				p.err = within(ctx, 2*r.timeout(), p, s.try)
			}
		})
		if err == nil {
			s.remove()
		}
		for _, p := range pairs {
			if p.err != nil {
				errs = append(errs, reconcile.SourceError{Source: p.a.Path, Error: "cannot tell whether it conflicts with " + p.b.Path + ": " + p.err.Error()})
			}
			if len(p.files) > 0 {
				collisions = append(collisions, Collision{p.kind, []string{p.a.Path, p.b.Path}, p.files, slices.Concat(p.a.Agents, p.b.Agents)})
			}
		}
	}
	slices.SortFunc(collisions, bySeriousness)
	return collisions, errs
}

func overlapping(sides []*side) []*pair {
	var pairs []*pair
	for i, a := range sides {
		for _, b := range sides[i+1:] {
			files := sharedPaths(a.touched, b.touched)
			if len(files) > 0 {
				pairs = append(pairs, &pair{a: a, b: b, kind: Overlap, files: files})
			}
			for _, path := range files {
				a.wanted[path], b.wanted[path] = true, true
			}
		}
	}
	return pairs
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

func (s *scratch) commitOf(ctx context.Context, side *side) (string, error) {
	if side.status.entries == 0 {
		return side.status.head, nil
	}
	tree, err := s.tree(ctx, side.Checkout, side.wanted)
	if err != nil {
		return "", err
	}
	return s.commit(ctx, tree, side.status.head)
}

// try merges a pair that shares files, and makes it a conflict if that fails.
func (s *scratch) try(ctx context.Context, p *pair) error {
	if err := s.repo.dropCommonWork(ctx, p); err != nil || len(p.files) == 0 || p.a.status.head == "" || p.b.status.head == "" {
		return err
	}
	ours, err := p.a.commit()
	if err != nil {
		return err
	}
	theirs, err := p.b.commit()
	if err != nil {
		return err
	}
	_, conflicts, err := s.merge(ctx, ours, theirs, attributesFor(p.a.Checkout, p.files))
	if err != nil || len(conflicts) == 0 {
		return err
	}
	// A conflict in a file that only one of them changed is between that one and the base.
	conflicted := setOf(conflicts)
	files := slices.DeleteFunc(slices.Clone(p.files), func(path string) bool { return !conflicted[path] })
	if len(files) == 0 {
		// Git names a file that was renamed, or is in the way of a folder, by its new path.
		files = slices.DeleteFunc(slices.Clone(p.files), func(path string) bool { return p.a.hasFile(path) && p.b.hasFile(path) })
	}
	if len(files) > 0 {
		p.kind, p.files = Conflict, files
	}
	return nil
}

func (c *Checkout) hasFile(path string) bool {
	info, err := os.Lstat(filepath.Join(c.Path, path))
	return err == nil && !info.IsDir()
}

// dropCommonWork leaves out the files that a pair shares only through commits that both have, as
// when one branch was started from the other.
func (repo *repository) dropCommonWork(ctx context.Context, p *pair) error {
	if p.a.tip == nil || p.b.tip == nil {
		return nil
	}
	inB := map[string]bool{}
	for _, c := range p.b.tip.ahead {
		inB[c.id] = true
	}
	common := slices.IndexFunc(p.a.tip.ahead, func(c commit) bool { return inB[c.id] })
	if common < 0 {
		return nil
	}
	fork := p.a.tip.ahead[common].id
	ours, theirs := span{fork, p.a.tip.commit}, span{fork, p.b.tip.commit}
	paths, err := repo.changedPaths(ctx, slices.DeleteFunc([]span{ours, theirs}, func(s span) bool { return s.from == s.to }))
	if err != nil {
		return err
	}
	since := setOf(sharedPaths(setOf(append(p.a.status.dirty(), paths[ours]...)), setOf(append(p.b.status.dirty(), paths[theirs]...))))
	p.files = slices.DeleteFunc(slices.Clone(p.files), func(path string) bool { return !since[path] })
	return nil
}
