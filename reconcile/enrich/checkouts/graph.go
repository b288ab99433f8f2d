package checkouts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// tip is a checkout's HEAD commit, as it stands to the base.
type tip struct {
	commit string
	base   *base
	// ahead holds the commits that the base lacks, and behind those that only the base has.
	// In both, a commit comes before its parents.
	ahead, behind graph
	fork          string          // the merge base, or "" if the histories are unrelated
	files         []File          // what the commits changed since fork
	inBase        map[string]bool // some of the commits that the base descends from
	cut           bool            // a shallow clone's base does not reach back to fork
	merged        bool
	mergedErr     error // why merged is not known
}

type commit struct {
	id      string
	parents []string
}

// graph is a part of history in which a commit comes before its parents.
type graph []commit

// split returns the commits that can be reached from starts, the rest, and the commits outside
// the graph at which the walk ended.
func (g graph) split(starts ...string) (reached, rest graph, edge []string) {
	open := map[string]bool{}
	for _, id := range starts {
		open[id] = true
	}
	for _, c := range g {
		if !open[c.id] {
			rest = append(rest, c)
			continue
		}
		reached = append(reached, c)
		delete(open, c.id)
		for _, parent := range c.parents {
			open[parent] = true
		}
	}
	return reached, rest, slices.Sorted(maps.Keys(open))
}

// history lists the commits that revisions select.
func (repo *repository) history(ctx context.Context, revisions ...string) (graph, error) {
	out, err := repo.git(ctx, terminated(revisions, "\n"), "rev-list", "--parents", "--topo-order", "--stdin")
	if err != nil {
		return nil, err
	}
	var g graph
	for line := range strings.Lines(out) {
		if ids := strings.Fields(line); len(ids) > 0 {
			g = append(g, commit{ids[0], ids[1:]})
		}
	}
	return g, nil
}

// mergeBase returns a best common ancestor of all the commits, or "" if they have none.
func (repo *repository) mergeBase(ctx context.Context, commits ...string) (string, error) {
	if len(commits) == 1 {
		return commits[0], nil
	}
	out, err := repo.git(ctx, "", append([]string{"merge-base", "--octopus"}, commits...)...)
	if saidNo(err) {
		return "", nil
	}
	return strings.TrimSpace(out), err
}

// tips compares commits with the base. It starts the same few processes for one as for a hundred.
func (b *base) tips(ctx context.Context, heads []string) (map[string]*tip, error) {
	outside, err := b.history(ctx, append([]string{"^" + b.tipID}, heads...)...)
	if err != nil {
		return nil, err
	}
	_, _, edge := outside.split(heads...)
	recent, err := b.baseSince(ctx, edge)
	if err != nil {
		return nil, err
	}
	inBase := setOf(edge)
	for _, c := range recent {
		inBase[c.id] = true
		for _, parent := range c.parents {
			inBase[parent] = true
		}
	}
	tips := map[string]*tip{}
	var diverged []*tip
	for _, head := range heads {
		t := &tip{commit: head, base: b, inBase: inBase}
		tips[head] = t
		ahead, _, joins := outside.split(head)
		t.ahead, t.merged = ahead, len(ahead) == 0 || !b.since.IsZero()
		if len(joins) > 0 {
			shared, behind, _ := recent.split(joins...)
			t.behind, t.fork = behind, joins[0]
			if len(shared) > 0 {
				t.fork = shared[0].id
			}
		} else if exists(b.CommonDir + "/shallow") {
			if err := b.rejoin(ctx, t); err != nil {
				return nil, err
			}
		}
		if len(t.ahead) > 0 && t.fork != "" {
			diverged = append(diverged, t)
		}
	}
	var spans []span
	for _, t := range diverged {
		spans = append(spans, t.span())
	}
	files, err := b.changedFiles(ctx, spans)
	if err != nil {
		return nil, err
	}
	for _, t := range diverged {
		t.files = files[t.span()]
	}
	if b.since.IsZero() {
		b.findMerged(ctx, diverged)
	}
	return tips, nil
}

// baseSince returns the base's history back to a commit that all of joins descend from.
func (b *base) baseSince(ctx context.Context, joins []string) (graph, error) {
	if len(joins) == 0 {
		return nil, nil
	}
	floor, err := b.mergeBase(ctx, joins...)
	switch {
	case err != nil || floor == b.tipID:
		return nil, err
	case floor == "":
		return b.history(ctx, b.tipID)
	}
	return b.history(ctx, b.tipID, "^"+floor)
}

// span is the change from one commit to another.
type span struct{ from, to string }

func (t *tip) span() span { return span{t.fork, t.commit} }

// diffTrees runs one diff-tree for all spans. Before each diff, git prints the id of span.to.
func (repo *repository) diffTrees(ctx context.Context, spans []span, flags ...string) (string, error) {
	if len(spans) == 0 {
		return "", nil
	}
	var input strings.Builder
	for _, s := range spans {
		fmt.Fprintln(&input, s.to, s.from)
	}
	return repo.git(ctx, input.String(), append([]string{"diff-tree", "--stdin", "--always", "-r", "--ignore-submodules=none"}, flags...)...)
}

// changedFiles returns each span's files, with their lines counted.
func (repo *repository) changedFiles(ctx context.Context, spans []span) (map[span][]File, error) {
	files := map[span][]File{}
	out, err := repo.diffTrees(ctx, spans, "-z", "--numstat", "--find-renames")
	if err != nil && repo.partial { // The lines cannot be counted.
		paths, err := repo.changedPaths(ctx, spans)
		for s := range paths {
			for _, path := range paths[s] {
				files[s] = append(files[s], File{Path: path})
			}
		}
		return files, err
	}
	if err != nil {
		return nil, err
	}
	rest := records(out)
	for _, s := range spans {
		if len(rest) == 0 || rest[0] != s.to {
			return nil, fmt.Errorf("git diff-tree left out commit %s", s.to)
		}
		files[s], rest = parseNumstat(rest[1:])
	}
	return files, nil
}

// changedPaths returns each span's paths in order. It reads no file, so it suits many spans.
func (repo *repository) changedPaths(ctx context.Context, spans []span) (map[span][]string, error) {
	out, err := repo.diffTrees(ctx, spans, "-z", "--raw", "--no-renames")
	if err != nil {
		return nil, err
	}
	paths := map[span][]string{}
	rest := records(out)
	for _, s := range spans {
		if len(rest) == 0 || rest[0] != s.to {
			return nil, fmt.Errorf("git diff-tree left out commit %s", s.to)
		}
		var own []string
		for rest = rest[1:]; len(rest) > 1 && strings.HasPrefix(rest[0], ":"); rest = rest[2:] {
			own = append(own, rest[1])
		}
		slices.Sort(own)
		paths[s] = own
	}
	return paths, nil
}
