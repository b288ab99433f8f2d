package checkouts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
)

// findMerged decides for each tip that is no ancestor of the base whether the base has its work.
//
// A branch was squashed if one commit of the base has the patch of the whole branch, and rebased if
// the base has the patch of each commit. Both still hold after the base has changed those lines
// again. Otherwise it is merged if merging it would change nothing.
func (repo *repository) findMerged(ctx context.Context, tips []*tip) {
	var inBase []span
	for _, t := range tips {
		inBase = append(inBase, steps(t.behind)...)
	}
	paths, err := repo.changedPaths(ctx, unique(inBase))
	if err == nil {
		// The base cannot have a branch's work unless it has changed each of the branch's files.
		tips = slices.DeleteFunc(slices.Clone(tips), func(t *tip) bool { return !t.cut && !touchesAll(paths, steps(t.behind), pathsOf(t.files)) })
		err = repo.matchPatches(ctx, tips, paths)
	}
	each(repo.reader, "", tips, func(t *tip) {
		switch {
		case err != nil && !repo.partial: // A partial clone may lack old trees, and still have those to merge.
			t.mergedErr = err
		case !t.merged:
			t.merged, t.mergedErr = repo.addsNothing(ctx, t)
		}
	})
}

// steps returns the change that each commit made, but for merges and the first commit.
func steps(commits []commit) []span {
	var spans []span
	for _, c := range commits {
		if len(c.parents) == 1 {
			spans = append(spans, span{c.parents[0], c.id})
		}
	}
	return spans
}

// unique deletes the items that repeat an earlier one.
func unique[T comparable](items []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func touchesAll(paths map[span][]string, spans []span, wanted []string) bool {
	missing := setOf(wanted)
	for _, s := range spans {
		for _, path := range paths[s] {
			delete(missing, path)
		}
	}
	return len(missing) == 0
}

// matchPatches marks the tips that were squashed or rebased. basePaths has the paths of the base's
// commits, so that only those with the same paths as a branch or its commits have to be read.
func (repo *repository) matchPatches(ctx context.Context, tips []*tip, basePaths map[span][]string) error {
	var own []span
	for _, t := range tips {
		own = append(append(own, t.span()), steps(t.ahead)...)
	}
	own = unique(own)
	ownPaths, err := repo.changedPaths(ctx, own)
	if err != nil {
		return err
	}
	byPaths := map[string][]span{}
	for s, paths := range basePaths {
		key := strings.Join(paths, "\x00")
		byPaths[key] = append(byPaths[key], s)
	}
	var alike []span
	for _, s := range own {
		others := byPaths[strings.Join(ownPaths[s], "\x00")]
		if len(others) > 0 && len(ownPaths[s]) > 0 {
			alike = append(append(alike, s), others...)
		}
	}
	alike = unique(alike)
	ids, err := repo.patchIDs(ctx, alike)
	if err != nil && repo.partial { // One patch that is not here must not hide the others.
		ids, err = map[span]string{}, nil
		for _, s := range alike {
			id, _ := repo.patchIDs(ctx, []span{s})
			ids[s] = id[s]
		}
	}
	if err != nil {
		return err
	}
	for _, t := range tips {
		// Counted, because a commit after the rebase can repeat a patch that was reverted in between.
		inBase := map[string]int{}
		for _, s := range steps(t.behind) {
			inBase[ids[s]]++
		}
		delete(inBase, "")
		squashed, rebased := inBase[ids[t.span()]] > 0, len(steps(t.ahead)) == len(t.ahead)
		for _, s := range steps(t.ahead) {
			inBase[ids[s]]--
			rebased = rebased && inBase[ids[s]] >= 0
		}
		t.merged = squashed || rebased
	}
	return nil
}

// patchIDs hashes each span's patch without its line numbers. `git patch-id` would ignore white
// space, and so miss a later commit that only indents. One line of context is what a clean merge
// leaves the same.
func (repo *repository) patchIDs(ctx context.Context, spans []span) (map[span]string, error) {
	out, err := repo.diffTrees(ctx, spans, "--patch", "--unified=1", "--no-renames", "--full-index")
	if err != nil {
		return nil, err
	}
	ids := map[span]string{}
	hash, next, index := sha256.New(), 0, ""
	finish := func() {
		if next > 0 {
			ids[spans[next-1]] = string(hash.Sum(nil))
		}
		hash.Reset()
	}
	for line := range strings.Lines(out) {
		switch {
		case next < len(spans) && line == spans[next].to+"\n":
			finish()
			next++
		case strings.HasPrefix(line, "@@"):
			_, _ = io.WriteString(hash, "@@\n")
		case strings.HasPrefix(line, "index "):
			index = line
		case strings.HasPrefix(line, "Binary files "): // Only the ids tell what changed.
			_, _ = io.WriteString(hash, index)
		default:
			_, _ = io.WriteString(hash, line)
		}
	}
	finish()
	if next < len(spans) {
		return nil, fmt.Errorf("git diff-tree left out commit %s", spans[next].to)
	}
	return ids, nil
}

// addsNothing reports whether the base would stay as it is if the tip were merged into it, and also
// if only its last commit were picked. The second test finds a commit, made after a squash, that
// takes back part of the branch: a merge does not see that.
func (repo *repository) addsNothing(ctx context.Context, t *tip) (bool, error) {
	s, err := repo.newScratch()
	if err != nil {
		return false, err
	}
	defer s.remove()
	merged, conflicts, err := s.mergeIntoBase(ctx, t, t.commit, nil)
	if err != nil || len(conflicts) > 0 {
		return false, err
	}
	baseTree, err := s.git(ctx, "rev-parse", t.base.tipID+"^{tree}")
	if err != nil || merged != baseTree {
		return false, err
	}
	last := t.ahead[0]
	if len(t.ahead) == 1 || len(last.parents) != 1 {
		return true, nil
	}
	onto, err := s.commit(ctx, baseTree, last.parents[0])
	if err != nil {
		return false, err
	}
	picked, conflicts, err := s.merge(ctx, onto, t.commit, nil)
	return err == nil && len(conflicts) == 0 && picked == baseTree, err
}
