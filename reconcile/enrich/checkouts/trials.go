package checkouts

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// side is a checkout that may collide with others.
type side struct {
	*Checkout
	touched map[string]bool
	// commit returns a commit that has the uncommitted work too. It is made once, when first needed.
	commit func() (string, error)
	wanted map[string]bool // the files that it shares with any other side
}

// trial is a merge to try, between two sides or between one and its base.
type trial struct {
	a, b  *side // b is nil for the base
	tip   *tip  // set for the base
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

// collision returns what a trial found, and the name of its second side.
func (p *trial) collision() (found Collision, other string) {
	found = Collision{Kind: p.kind, Worktrees: []string{p.a.Path}, Files: p.files, Agents: p.a.Agents}
	if p.b == nil {
		found.Base = p.tip.base.name()
		return found, found.Base
	}
	found.Worktrees, found.Agents = append(found.Worktrees, p.b.Path), slices.Concat(p.a.Agents, p.b.Agents)
	return found, p.b.Path
}

func (repo *repository) tryAll(ctx context.Context, sides []*side, trials []*trial) {
	if len(trials) == 0 {
		return
	}
	s, err := repo.newScratch()
	if err != nil {
		for _, p := range trials {
			p.err = err
		}
		return
	}
	defer s.remove()
	for _, side := range sides {
		side.commit = sync.OnceValues(func() (string, error) { return s.commitOf(ctx, side) })
	}
	each(repo.reader, "Looking for conflicts", trials, func(p *trial) {
		try := s.tryPair
		if p.b == nil {
			try = s.tryBase
		}
		p.err = within(ctx, 2*repo.reader.timeout(), p, try)
	})
}

// behindBase returns a trial for each checkout with a file that its base has changed too.
func (repo *repository) behindBase(ctx context.Context, sides []*side) ([]*trial, error) {
	var trials []*trial
	var spans []span
	for _, s := range sides {
		for _, t := range s.tips {
			if len(s.touched) > 0 && len(t.behind) > 0 && t.base.since.IsZero() {
				trials, spans = append(trials, &trial{a: s, tip: t}), append(spans, span{t.fork, t.base.tipID})
			}
		}
	}
	changed, err := repo.changedPaths(ctx, unique(spans))
	for _, p := range trials {
		p.files = sharedPaths(p.a.touched, setOf(changed[span{p.tip.fork, p.tip.base.tipID}]))
		maps.Copy(p.a.wanted, setOf(p.files))
	}
	return slices.DeleteFunc(trials, func(p *trial) bool { return len(p.files) == 0 }), err
}

// tryBase merges a checkout into its base, and makes the trial a conflict if that fails.
func (s *scratch) tryBase(ctx context.Context, p *trial) error {
	commit, err := p.a.commit()
	if err != nil {
		return err
	}
	_, conflicts, err := s.mergeIntoBase(ctx, p.tip, commit, attributesFor(p.a.Checkout, p.files))
	if p.a.Merged { // Commits that were squashed conflict with what the base did next, and need no merge.
		conflicts = slices.DeleteFunc(conflicts, func(path string) bool { return !p.a.touched[path] })
	}
	p.kind, p.files = Conflict, conflicts
	return err
}

func overlapping(sides []*side) []*trial {
	var pairs []*trial
	for i, a := range sides {
		for _, b := range sides[i+1:] {
			files := sharedPaths(a.touched, b.touched)
			if len(files) > 0 {
				pairs = append(pairs, &trial{a: a, b: b, kind: Overlap, files: files})
			}
			for _, path := range files {
				a.wanted[path], b.wanted[path] = true, true
			}
		}
	}
	return pairs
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

// tryPair merges a pair that shares files, and makes it a conflict if that fails.
func (s *scratch) tryPair(ctx context.Context, p *trial) error {
	err := s.repo.dropCommonWork(ctx, p)
	if err != nil || len(p.files) == 0 || p.a.status.head == "" || p.b.status.head == "" {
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
func (repo *repository) dropCommonWork(ctx context.Context, p *trial) error {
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
