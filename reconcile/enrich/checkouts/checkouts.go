// Package checkouts asks git what each checkout has changed, which agents will collide, and which
// worktrees can be removed without loss. Every view shows this one model.
//
// [Reader.Active] covers the checkouts that agents are in. [Reader.List] covers every worktree of
// some repositories, and gives each a verdict. [Reader.Plan] and [Reader.Remove] prune.
//
// Only Remove and Recover change a repository. Whatever else git has to write goes to a temporary folder.
// Each checkout costs one `git status`. Questions about commits are asked once for all the
// checkouts of a repository, because starting git costs more than answering them.
package checkouts

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/worktree"
)

// Reader reads checkouts. It keeps nothing between calls, and is safe for concurrent use.
type Reader struct {
	Resolver *worktree.Resolver
	// Base names the base branch of each repository that has a branch of that name.
	Base string
	// Disposable holds the patterns of the ignored folders that pruning may delete.
	Disposable []string
	// Timeout limits each step in one checkout or repository. Zero means ten seconds.
	Timeout time.Duration
	// Progress, if set, is told how far a step is. Calls do not overlap.
	Progress func(step string, done, total int)
}

// NewReader returns a Reader with the user's settings.
func NewReader(cfg *config.Config, resolver *worktree.Resolver) *Reader {
	return &Reader{Resolver: resolver, Base: cfg.Worktrees.Base, Disposable: slices.Concat(cfg.Worktrees.Disposable, cfg.Worktrees.AlsoDisposable)}
}

// Checkout is one working tree and what it has changed. Its JSON form is a public contract.
type Checkout struct {
	Path string `json:"path"`
	Repo string `json:"repo,omitempty"`
	// RepoDir is as in [agent.Worktree].
	RepoDir string `json:"repo_dir,omitempty"`
	Branch  string `json:"branch,omitempty"`
	// Agents are the live agents in it.
	Agents []agent.ID `json:"agents"`
	// Changes is nil if git could not tell.
	*Changes
	// Err says why Changes is nil, or why Merged is not known.
	Err error `json:"-"`

	repo   *repository
	gitDir string
	status status
	began  time.Time // when the first of its agents started, if that is known
	// sinceBegan counts the base branch's changes from began even if it has a remote.
	sinceBegan bool
	tips       []*tip // one for each copy of the base branch
	tip        *tip   // the nearest of them; nil if there is no commit or no base
}

// RepoName is as in [agent.Worktree]. It is "" for a linked worktree that could not be read.
func (c *Checkout) RepoName() string {
	if c.repo != nil && c.linked() {
		return cmp.Or(c.Repo, c.RepoDir)
	}
	return cmp.Or(c.Repo, c.RepoDir, c.Path)
}

func (c *Checkout) linked() bool { return c.gitDir != c.repo.CommonDir }

// Changes compares a checkout with the commit at which it left the base branch.
type Changes struct {
	// Base is the base branch, such as origin/main, or "" if the repository has none.
	Base string `json:"base,omitempty"`
	// Since is set for the base branch itself, if it has no remote: its changes are then counted from
	// the start of its agents.
	Since time.Time `json:"since,omitzero"`
	// Uncommitted counts the lines of git status: a new folder is one.
	Uncommitted int `json:"uncommitted"`
	// Ahead and Behind count commits.
	Ahead  int `json:"ahead"`
	Behind int `json:"behind"`
	// Added and Removed count lines, committed or not.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	// Files holds the changed files in the order of their paths, at most [MaxFiles] of them.
	Files []File `json:"files,omitempty"`
	// MoreFiles counts those that Files leaves out.
	MoreFiles int `json:"more_files,omitempty"`
	// Merged is set if the base has all that the commits changed.
	Merged bool `json:"merged,omitempty"`
}

// MaxFiles bounds [Changes.Files]. Collisions are found among all files.
const MaxFiles = 1000

// File is one changed file. A binary file, or one over 8 MiB, has no lines.
type File struct {
	Path        string `json:"path"`
	From        string `json:"from,omitempty"` // its old path, if it was renamed
	Added       int    `json:"added"`
	Removed     int    `json:"removed"`
	Uncommitted bool   `json:"uncommitted,omitempty"`
}

// Status returns the counts of [agent.Worktree], in which ahead and behind are against the branch's
// upstream. What is not known is nil. They are there even if the comparison with the base failed.
func (c *Checkout) Status() (uncommitted, ahead, behind *int) {
	if !c.status.known {
		return nil, nil, nil
	}
	return new(c.status.entries), c.status.ahead, c.status.behind
}

// Activity is what the agents' checkouts have changed, and where they collide.
type Activity struct {
	Checkouts  []*Checkout // in the order of their paths
	Collisions []Collision
	// Errors says which checkouts could not be read, and which pairs could not be merged on trial.
	Errors []reconcile.SourceError
}

// At returns the checkout whose top folder is path, or nil.
func (a Activity) At(path string) *Checkout {
	if i := slices.IndexFunc(a.Checkouts, func(c *Checkout) bool { return c.Path == path }); i >= 0 {
		return a.Checkouts[i]
	}
	return nil
}

// Active reads the checkouts that the agents are in. Pass every agent, not only those that a
// filter selects: an agent collides with the others all the same.
func (r *Reader) Active(ctx context.Context, agents []agent.Agent) Activity {
	all := checkoutsWith(agents)
	r.read(ctx, all, withUpstream)
	collisions, errs := r.collisions(ctx, all, agents)
	return Activity{Checkouts: append([]*Checkout{}, all...), Collisions: collisions, Errors: append(errorsOf(all), errs...)}
}

// Around is [Reader.Active] for some of all agents: their checkouts, and their collisions with anyone.
func (r *Reader) Around(ctx context.Context, some, all []agent.Agent) Activity {
	paths, origins := map[string]bool{}, map[string]bool{}
	for _, a := range some {
		paths[a.Worktree.Path], origins[a.Worktree.Repo] = true, true
	}
	// Checkouts with different origins are in different repositories.
	activity := r.Active(ctx, slices.DeleteFunc(slices.Clone(all), func(a agent.Agent) bool { return !origins[a.Worktree.Repo] }))
	activity.Checkouts = slices.DeleteFunc(activity.Checkouts, func(c *Checkout) bool { return !paths[c.Path] })
	activity.Collisions = slices.DeleteFunc(activity.Collisions, func(c Collision) bool {
		return !slices.ContainsFunc(c.Worktrees, func(path string) bool { return paths[path] })
	})
	return activity
}

// Checkout reads the one checkout whose top folder is path. The agents, of which only those in it
// count, tell [Changes.Since].
func (r *Reader) Checkout(ctx context.Context, path string, agents ...agent.Agent) *Checkout {
	c := &Checkout{Path: path}
	c.addAgents(agents, func(folder string) bool { return folder == path })
	r.read(ctx, []*Checkout{c}, withUpstream)
	return c
}

// read fills in the checkouts. One that fails gets an Err, and costs the others nothing.
func (r *Reader) read(ctx context.Context, all []*Checkout, detail statusDetail) {
	each(r, "Reading worktrees", all, func(c *Checkout) {
		c.Err = within(ctx, r.timeout(), c, func(ctx context.Context, c *Checkout) error { return r.open(ctx, c, detail) })
	})
	byRepo := map[string][]*Checkout{}
	for _, c := range all {
		if c.Err == nil {
			byRepo[c.repo.CommonDir] = append(byRepo[c.repo.CommonDir], c)
		}
	}
	each(r, "Comparing with the base", slices.Collect(maps.Values(byRepo)), func(group []*Checkout) { r.compare(ctx, group) })
	each(r, "Counting changes", all, func(c *Checkout) {
		if c.Err != nil {
			return
		}
		c.Err = within(ctx, r.timeout(), c, r.countChanges)
		for _, t := range c.tips {
			if c.Err == nil && !c.Merged {
				c.Err = t.mergedErr
			}
		}
	})
}

// checkoutsWith returns the checkouts that agents are in, with nothing read from them yet.
func checkoutsWith(agents []agent.Agent) []*Checkout {
	byPath := map[string]*Checkout{}
	for _, a := range agents {
		path := a.Worktree.Path
		if path != "" && byPath[path] == nil {
			byPath[path] = &Checkout{Path: path}
			byPath[path].addAgents(agents, func(folder string) bool { return folder == path })
		}
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b *Checkout) int { return cmp.Compare(a.Path, b.Path) })
}

// addAgents notes the live agents of a checkout, and when the first began. Ended agents count for that
// only if none is live.
func (c *Checkout) addAgents(agents []agent.Agent, isCheckout func(path string) bool) {
	here := slices.DeleteFunc(slices.Clone(agents), func(a agent.Agent) bool { return !isCheckout(a.Worktree.Path) })
	anyLive := slices.ContainsFunc(here, alive)
	c.Agents = []agent.ID{}
	for _, a := range here {
		if alive(a) {
			c.Agents = append(c.Agents, a.ID)
		}
		if alive(a) == anyLive && !a.StartedAt.IsZero() && (c.began.IsZero() || a.StartedAt.Before(c.began)) {
			c.began = a.StartedAt
		}
	}
}

func alive(a agent.Agent) bool { return a.State != agent.Done && a.State != agent.Gone }

func errorsOf(all []*Checkout) []reconcile.SourceError {
	errs := []reconcile.SourceError{}
	for _, c := range all {
		if c.Err != nil {
			errs = append(errs, reconcile.SourceError{Source: c.Path, Error: c.Err.Error()})
		}
	}
	return errs
}
