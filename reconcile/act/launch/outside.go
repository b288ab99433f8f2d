package launch

import (
	"cmp"
	"context"
	"slices"

	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/worktree"
	"reconciler/resources/catalogue"
)

// StartOutsideWorktree starts a tool in the main checkout if its shared server would otherwise stay in
// a linked worktree, which could then never be removed. A user's own launcher is left where it is,
// since it may make a sandbox of its folder.
func (spec *Spec) StartOutsideWorktree(ctx context.Context, resolver *worktree.Resolver) {
	tool, dir := catalogue.Lookup(spec.Session.Tool), spec.Session.Dir
	if !tool.Session.ServerKeepsDir || spec.Argv[0] != tool.Command {
		return
	}
	checkout, findErr := resolver.Find(ctx, dir)
	repo, repoErr := resolver.Repository(dir)
	if findErr != nil || repoErr != nil || checkout.Path == repo.Main {
		return
	}
	given := scan.FlagValues(spec.Argv, tool.Process.DirFlags)
	if len(given) == 0 {
		spec.Argv = slices.Concat(spec.Argv[:1], []string{tool.Process.DirFlags[0], dir}, spec.Argv[1:])
	} else if given[0] != dir { // the user's own, which may be relative to the worktree
		return
	}
	spec.StartDir = cmp.Or(repo.Main, repo.CommonDir)
}
