package checkouts

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"reconciler/reconcile/system/worktree"
)

// repository answers questions about commits.
type repository struct {
	worktree.Repository
	reader *Reader

	// baseBranch is the base's name without a remote: main for origin/main. It is "" if there is none.
	baseBranch string
	// bases are the copies of that branch, here and at remotes, that no other copy contains.
	bases []*base
	// remoteBases are all its copies at remotes.
	remoteBases []*base
	// partial is set for a clone that has left some objects at its remote. We never fetch them.
	partial bool
}

// git runs a command that needs no checkout.
func (repo *repository) git(ctx context.Context, stdin string, args ...string) (string, error) {
	return repo.reader.Resolver.Git(ctx, worktree.Call{
		Dir: cmp.Or(repo.Main, repo.CommonDir), Args: args, Stdin: stdin, Config: []string{largeFileSetting},
		// diff-tree would otherwise load the main checkout's index, and fail or hang with it.
		Env:     []string{"GIT_INDEX_FILE=" + repo.CommonDir + "/no-index"},
		Timeout: repo.reader.timeout(), Concurrent: true,
	})
}

// config returns the settings whose names match a regular expression.
func (repo *repository) config(ctx context.Context, pattern string) (map[string]string, error) {
	out, err := repo.git(ctx, "", "config", "-z", "--get-regexp", pattern)
	if err != nil && !saidNo(err) {
		return nil, err
	}
	settings := map[string]string{}
	for _, record := range records(out) {
		name, value, _ := strings.Cut(record, "\n")
		settings[name] = value
	}
	return settings, nil
}

// compare relates the checkouts of one repository to its base.
func (r *Reader) compare(ctx context.Context, group []*Checkout) {
	repo := &repository{Repository: group[0].repo.Repository, reader: r}
	err := repo.findBases(ctx)
	var bases []*base
	byBase := map[*base][]*Checkout{}
	for _, c := range group {
		c.repo, c.Err = repo, err
		if err != nil || c.status.head == "" {
			continue
		}
		for _, b := range repo.basesFor(ctx, c) {
			bases, byBase[b] = append(bases, b), append(byBase[b], c)
		}
	}
	for _, b := range unique(bases) {
		b.compare(ctx, byBase[b])
	}
	for _, c := range group {
		if len(c.tips) > 0 {
			c.tip = slices.MinFunc(c.tips, byNearness)
		}
	}
}

// compare adds a tip to each checkout, or else sets its Err.
func (b *base) compare(ctx context.Context, group []*Checkout) {
	byHead := map[string][]*Checkout{}
	for _, c := range group {
		byHead[c.status.head] = append(byHead[c.status.head], c)
	}
	store := func(head string, t *tip, err error) {
		for _, c := range byHead[head] {
			if err != nil {
				c.Err = err
			} else {
				c.tips = append(c.tips, t)
			}
		}
	}
	heads := slices.Sorted(maps.Keys(byHead))
	tips, err := b.tips(ctx, heads)
	if err == nil || len(heads) == 1 {
		for _, head := range heads {
			store(head, tips[head], err)
		}
		return
	}
	// One branch with a missing object must not cost the others their answer.
	each(b.reader, "", heads, func(head string) {
		tips, err := b.tips(ctx, []string{head})
		store(head, tips[head], err)
	})
}

// byNearness puts first a base that has the work, and then the one that lacks the fewest commits.
func byNearness(a, b *tip) int {
	switch {
	case a.merged == b.merged:
		return cmp.Compare(len(a.ahead), len(b.ahead))
	case a.merged:
		return -1
	}
	return 1
}
