package checkouts

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reconciler/reconcile/system/worktree"
)

// repository answers questions about commits.
type repository struct {
	worktree.Repository
	reader *Reader

	// base is the base branch's short name and baseCommit its tip. Both are "" if there is none.
	base, baseCommit string
	// baseBranch is the local branch that stands for the base: main for origin/main.
	baseBranch string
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

const (
	localPrefix  = "refs/heads/"
	remotePrefix = "refs/remotes/"
	originPrefix = remotePrefix + "origin/"
)

// findBase picks the first that exists of: the branch that the repository's config names, the one
// that ours names, the origin's default branch, and the local default branch.
func (repo *repository) findBase(ctx context.Context) error {
	settings, err := repo.config(ctx, `^(reconciler\.base|init\.defaultbranch)$`)
	if err != nil {
		return err
	}
	named := func(name string) []string {
		if name == "" {
			return nil
		}
		return []string{originPrefix + name, localPrefix + name, remotePrefix + name, name}
	}
	own := settings["reconciler.base"]
	candidates := named(own)
	if own == "" {
		usual := []string{"main", "master", cmp.Or(settings["init.defaultbranch"], "main"), "trunk"}
		candidates = append(named(repo.reader.Base), originPrefix+"HEAD")
		for _, prefix := range []string{originPrefix, localPrefix} {
			for _, name := range usual {
				candidates = append(candidates, prefix+name)
			}
		}
	}
	found, err := repo.pickBase(ctx, candidates)
	switch {
	case found || err != nil:
		return err
	case own != "":
		return fmt.Errorf("git config reconciler.base names %q, which is no branch", own)
	}
	// The main checkout's branch is the only sign left of which one is the default.
	head, err := repo.git(ctx, "", "symbolic-ref", "--quiet", "HEAD")
	if saidNo(err) {
		return nil
	}
	if err == nil {
		_, err = repo.pickBase(ctx, []string{strings.TrimSpace(head)})
	}
	return err
}

func (repo *repository) pickBase(ctx context.Context, candidates []string) (found bool, err error) {
	out, err := repo.git(ctx, "", append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(symref)", "--"}, candidates...)...)
	if err != nil {
		return false, err
	}
	refs := map[string][]string{}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) >= 2 {
			refs[fields[0]] = fields[1:]
		}
	}
	for _, name := range candidates {
		ref, ok := refs[name]
		if !ok {
			continue
		}
		if len(ref) > 1 {
			name = ref[1]
		}
		repo.baseCommit = ref[0]
		if remote, ok := strings.CutPrefix(name, remotePrefix); ok {
			repo.base = remote
			_, repo.baseBranch, _ = strings.Cut(remote, "/")
		} else {
			repo.base = strings.TrimPrefix(name, localPrefix)
			repo.baseBranch = repo.base
		}
		return true, nil
	}
	return false, nil
}

// compare relates the checkouts of one repository to its base.
func (r *Reader) compare(ctx context.Context, group []*Checkout) {
	repo := &repository{Repository: group[0].repo.Repository, reader: r}
	err := repo.findBase(ctx)
	byHead := map[string][]*Checkout{}
	for _, c := range group {
		c.repo, c.Err = repo, err
		if c.status.head != "" && repo.base != "" {
			byHead[c.status.head] = append(byHead[c.status.head], c)
		}
	}
	if len(byHead) == 0 {
		return
	}
	store := func(heads ...string) error {
		tips, err := repo.tips(ctx, heads)
		for _, head := range heads {
			for _, c := range byHead[head] {
				c.tip, c.Err = tips[head], err
			}
		}
		return err
	}
	heads := slices.Sorted(maps.Keys(byHead))
	if store(heads...) != nil && len(heads) > 1 {
		// One branch with a missing object must not cost the others their answer.
		each(r, "", heads, func(head string) { _ = store(head) })
	}
}
