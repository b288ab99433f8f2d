package checkouts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	localPrefix  = "refs/heads/"
	remotePrefix = "refs/remotes/"
	originPrefix = remotePrefix + "origin/"
)

// base is a commit that checkouts are compared with. The base branch usually has several: work can be
// merged into the local branch, the origin's, or that of the project which the origin is a fork of.
type base struct {
	*repository
	ref, tipID string
	// since is set if tipID is where the branch stood at that time, and not where it stands now.
	since time.Time
}

// name returns a short name, such as main or origin/main.
func (b *base) name() string {
	return strings.TrimPrefix(strings.TrimPrefix(b.ref, localPrefix), remotePrefix)
}

// findBases picks the base branch, and finds its copies.
func (repo *repository) findBases(ctx context.Context) error {
	settings, err := repo.config(ctx, `^(reconciler\.base|init\.defaultbranch|branch\..*\.(remote|merge)|remote\..*\.promisor)$`)
	if err != nil {
		return err
	}
	for name, value := range settings {
		repo.partial = repo.partial || strings.HasSuffix(name, ".promisor") && value == "true"
	}
	picked, err := repo.pickBase(ctx, settings)
	if picked == nil {
		return err
	}
	repo.baseBranch = picked.name()
	if strings.HasPrefix(picked.ref, remotePrefix) {
		_, repo.baseBranch, _ = strings.Cut(picked.name(), "/")
	}
	named := []string{settings["reconciler.base"], repo.reader.Base}
	if !strings.HasPrefix(picked.ref, localPrefix) && (slices.Contains(named, picked.name()) || slices.Contains(named, picked.ref)) {
		repo.bases, repo.remoteBases = []*base{picked}, []*base{picked} // The user asked for this copy.
		return nil
	}
	branch := repo.baseBranch
	refs := []string{originPrefix + branch, remotePrefix + "upstream/" + branch, localPrefix + branch}
	// A develop that was started from origin/main tracks that, and is another branch all the same.
	tracked := strings.TrimPrefix(settings["branch."+branch+".merge"], localPrefix)
	if tracked == branch || tracked != "" && !slices.Contains(named, branch) {
		refs = slices.Insert(refs, 0, remotePrefix+settings["branch."+branch+".remote"]+"/"+tracked)
	}
	copies, err := repo.existing(ctx, unique(refs))
	if err != nil {
		return err
	}
	return repo.keepDistinct(ctx, copies)
}

// pickBase returns the first that exists of: the branch that the repository's config names, the one
// that ours names, the origin's default branch, a bare repository's, and one with a usual name.
func (repo *repository) pickBase(ctx context.Context, settings map[string]string) (*base, error) {
	named := func(name string) []string {
		if name == "" {
			return nil
		}
		return []string{originPrefix + name, localPrefix + name, remotePrefix + name, name}
	}
	var usual []string
	for _, prefix := range []string{originPrefix, localPrefix} {
		for _, name := range []string{"main", "master", cmp.Or(settings["init.defaultbranch"], "main"), "trunk"} {
			usual = append(usual, prefix+name)
		}
	}
	own, preferred := settings["reconciler.base"], append(named(repo.reader.Base), originPrefix+"HEAD")
	// In a main checkout, HEAD is only the last sign of which branch is the default.
	rounds := [][]string{slices.Concat(preferred, usual), {"HEAD"}}
	if own != "" {
		rounds = [][]string{named(own)}
	} else if repo.Bare {
		rounds = [][]string{preferred, {"HEAD"}, usual}
	}
	for _, refs := range rounds {
		if refs[0] == "HEAD" {
			head, err := repo.git(ctx, "", "symbolic-ref", "--quiet", "HEAD")
			if saidNo(err) {
				continue
			} else if err != nil {
				return nil, err
			}
			refs = strings.Fields(head)
		}
		found, err := repo.existing(ctx, refs)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 {
			return found[0], nil
		}
	}
	if own != "" {
		return nil, fmt.Errorf("git config reconciler.base names %q, which is no branch", own)
	}
	return nil, nil
}

// existing returns those of the references that exist, in their order. A symbolic one is followed.
func (repo *repository) existing(ctx context.Context, refs []string) ([]*base, error) {
	out, err := repo.git(ctx, "", append([]string{"for-each-ref", "--format=%(refname) %(objectname) %(symref) %(refname)", "--"}, refs...)...)
	byRef := map[string]*base{}
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) >= 3 {
			byRef[fields[0]] = &base{repository: repo, ref: fields[2], tipID: fields[1]}
		}
	}
	var found []*base
	for _, ref := range refs {
		if byRef[ref] != nil {
			found = append(found, byRef[ref])
		}
	}
	return found, err
}

// keepDistinct stores the copies of the base branch. Leaving out those that another one contains
// usually leaves one to compare with.
func (repo *repository) keepDistinct(ctx context.Context, copies []*base) error {
	var ids []string
	for _, b := range copies {
		if slices.Contains(ids, b.tipID) {
			continue
		}
		ids, repo.bases = append(ids, b.tipID), append(repo.bases, b)
		if strings.HasPrefix(b.ref, remotePrefix) {
			repo.remoteBases = append(repo.remoteBases, b)
		}
	}
	if len(ids) < 2 {
		return nil
	}
	independent, err := repo.git(ctx, "", append([]string{"merge-base", "--independent"}, ids...)...)
	repo.bases = slices.DeleteFunc(repo.bases, func(b *base) bool { return !strings.Contains(independent, b.tipID) })
	return err
}

// basesFor returns what to compare a checkout with. The base branch itself is compared with its
// remotes, or if it has none, with where it stood when the checkout's agents began.
func (repo *repository) basesFor(ctx context.Context, c *Checkout) []*base {
	otherwise := repo.bases
	if len(repo.remoteBases) > 0 {
		otherwise = repo.remoteBases
	}
	switch {
	case c.Branch == "" || c.Branch != repo.baseBranch:
		return repo.bases
	case c.began.IsZero(), len(repo.remoteBases) > 0 && !c.sinceBegan:
		return otherwise
	}
	// The log counts whole seconds, and a commit in the agent's first second may be its own.
	ref := localPrefix + c.Branch
	then, err := repo.git(ctx, "", "rev-parse", "--verify", "--quiet", fmt.Sprintf("%s@{@%d +0000}", ref, c.began.Unix()-1))
	if err != nil { // The branch keeps no log.
		return otherwise
	}
	return []*base{{repository: repo, ref: ref, tipID: strings.TrimSpace(then), since: c.began}}
}

// isLongLived reports whether a branch is one that people keep a worktree for.
func (repo *repository) isLongLived(branch string) bool {
	return branch != "" && slices.Contains([]string{repo.baseBranch, "main", "master", "trunk"}, branch)
}

// rejoin finds where a branch of a shallow clone left the base, after a fetch has cut the base off
// from that commit. The logs of the base branch still name it.
func (b *base) rejoin(ctx context.Context, t *tip) error {
	former, err := b.git(ctx, "", "rev-list", "--walk-reflogs", "--ignore-missing", b.ref, localPrefix+b.baseBranch, originPrefix+"HEAD", "--")
	if err != nil {
		return err
	}
	shared, own, _ := t.ahead.split(strings.Fields(former)...)
	if len(shared) == 0 {
		return nil
	}
	t.ahead, t.fork, t.merged, t.cut = own, shared[0].id, len(own) == 0, true
	t.behind, err = b.history(ctx, b.tipID)
	return err
}
