// Package worktree says which checkout, repository and branch a folder is in.
//
// It reads git's own files, so an ordinary checkout costs a few system calls
// and no subprocess. Git is asked only what the files leave in doubt: an origin
// that an include or an insteadOf rule could rename, and the branch in a
// reftable repository. Its answer is kept until those files change.
//
// Unlike git, it ignores GIT_* variables (the daemon and the shell must agree)
// and core.worktree, searches upwards past mount points, and counts a folder
// inside .git as part of the checkout.
package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

var (
	// ErrNoRepository means that the folder exists and is in no checkout.
	ErrNoRepository = errors.New("not in a git checkout")
	// ErrGone means that the folder does not exist.
	ErrGone = errors.New("the folder does not exist")
)

// Location says which checkout a folder is in.
type Location struct {
	// Path is the top folder of the checkout, with links resolved.
	Path string
	// Repo is the origin's owner/name, or "" if there is none or it is a local path.
	Repo string
	// RepoDir is the folder of the whole repository. It is set only where there is no Repo, and Path
	// is a linked worktree.
	RepoDir string
	// Branch is "" when HEAD is detached, except mid-rebase: then it is the branch being rebased.
	Branch string
	// OnBase means that Branch is a base branch with an unusual name, such as develop.
	OnBase bool
	// GitDir holds this checkout's HEAD. It is Path/.git only in a main checkout.
	GitDir string
}

// RepoName is what every command calls the repository: the origin's owner/name, or else its folder.
func (l Location) RepoName() string { return cmp.Or(l.Repo, l.RepoDir, l.Path) }

// Resolver finds checkouts. It is safe for concurrent use, and meant to be
// kept: what it remembers is bounded, and checked against the disk on each call.
type Resolver struct {
	home          string
	globalConfigs []string
	lines         *fileio.Cache[string]
	configs       *fileio.Cache[settings]
	answers       *fileio.Recent[answer]
	checked       *sync.Map // In a batch: what it has read of each file that a repository's worktrees share.
	finds         *fileio.Guard[string, Location]
	git           *runner
	now           func() time.Time
	askTimeout    time.Duration
}

// NewResolver returns a Resolver for an environment in the form of os.Environ.
// It uses HOME and XDG_CONFIG_HOME to find git's config, and PATH to find git.
func NewResolver(env []string) *Resolver {
	home := getenv(env, "HOME")
	return &Resolver{
		home:          home,
		globalConfigs: globalConfigs(home, getenv(env, "XDG_CONFIG_HOME")),
		lines:         &fileio.Cache[string]{},
		configs:       &fileio.Cache[settings]{},
		answers:       &fileio.Recent[answer]{},
		finds:         &fileio.Guard[string, Location]{},
		git:           newRunner(env),
		now:           time.Now,
		askTimeout:    time.Second, // It leaves a pass time to go on without the answer.
	}
}

// Finder is a function that does what [Resolver.Find] does.
type Finder func(ctx context.Context, dir string) (Location, error)

// Batch returns a Finder for many lookups at one moment, which checks each config file only once.
// It has no timeout: the caller must allow for a folder that hangs.
func (r *Resolver) Batch() Finder {
	batch := *r
	batch.checked = &sync.Map{}
	return batch.find
}

// oncePerBatch reads a file that several checkouts share.
func oncePerBatch[T any](r *Resolver, path string, read func(path string) T) T {
	if r.checked == nil {
		return read(path)
	}
	once, _ := r.checked.LoadOrStore(path, sync.OnceValue(func() T { return read(path) }))
	return once.(func() T)()
}

// findTimeout allows for asking git about both the branch and the origin.
const findTimeout = 3 * time.Second

// Find returns the innermost checkout that holds dir. If git has to be asked and fails, Repo or
// Branch is what the files alone tell: that is no error. For a folder that hangs, the error wraps
// [fileio.ErrHung].
func (r *Resolver) Find(ctx context.Context, dir string) (Location, error) {
	call := r.finds.Start(dir, func() (Location, error) { return r.find(ctx, dir) })
	return call.Wait(context.WithoutCancel(ctx), findTimeout)
}

func (r *Resolver) find(ctx context.Context, dir string) (Location, error) {
	found, err := r.locate(dir)
	if err != nil {
		return Location{}, err
	}
	local := r.localConfig(found)
	if local.bare && found.gitDir == found.commonDir {
		return Location{}, fmt.Errorf("%s: %w: the repository is bare", dir, ErrNoRepository)
	}
	branch := r.branch(ctx, found)
	location := Location{Path: found.root, Repo: r.repo(ctx, found, local, branch), Branch: branch, GitDir: found.gitDir}
	location.OnBase = r.onBase(found, local, branch)
	if location.Repo == "" && found.gitDir != found.commonDir {
		location.RepoDir = repoDir(fileio.RealPath(found.commonDir))
	}
	return location, nil
}

// onBase reports whether a checkout is on the base branch that its repository names, by reconciler.base
// or as the origin's default branch.
func (r *Resolver) onBase(found layout, local settings, branch string) bool {
	if branch == "" || agent.IsUsualBase(branch) {
		return false
	}
	if local.base != "" {
		return strings.TrimPrefix(local.base, "origin/") == branch
	}
	head := oncePerBatch(r, found.commonDir+"/refs/remotes/origin/HEAD", func(path string) string {
		line, _ := r.knownLine(path) // only a clone has it
		return line
	})
	return strings.TrimPrefix(head, "ref: refs/remotes/origin/") == branch
}

// getenv lets the last of two values win, as os/exec does.
func getenv(env []string, name string) (value string) {
	for _, entry := range env {
		if key, rest, _ := strings.Cut(entry, "="); key == name {
			value = rest
		}
	}
	return value
}
