package pulls

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/worktree"
)

const (
	gitTimeout    = 10 * time.Second
	headsPrefix   = "refs/heads/"
	remotesPrefix = "refs/remotes/"
)

// branch is a local branch, and where it is or would be pushed.
type branch struct {
	reading *reading
	local   *localRepository
	tip     string
	// remote is zero if the branch can have no pull request: it has no commit, or the repository no remote.
	remote remote
	// head is its name on the remote.
	head                 string
	pushed, trackingFile string
}

// localRepository is one clone's branches and remotes.
type localRepository struct {
	resolver *worktree.Resolver
	dir      string // the folder that its worktrees share
	refs     map[string]ref
	urls     map[string]string // by remote
	err      error
}

type ref struct{ commit, target, pushRemote, upstreamRemote, upstream string }

// localRepositories reads each clone once.
type localRepositories struct {
	resolver *worktree.Resolver
	byDir    map[string]*localRepository
}

func newLocalRepositories(resolver *worktree.Resolver) localRepositories {
	return localRepositories{resolver, map[string]*localRepository{}}
}

func (all localRepositories) branch(ctx context.Context, last *reading) (*branch, error) {
	// Find has a timeout, which Repository lacks.
	if _, err := all.resolver.Find(ctx, last.Path); err != nil {
		return nil, err
	}
	repo, err := all.resolver.Repository(last.Path)
	if err != nil {
		return nil, err
	}
	local := all.byDir[repo.CommonDir]
	if local == nil {
		local = &localRepository{resolver: all.resolver, dir: repo.CommonDir}
		local.err = local.read(ctx)
		all.byDir[repo.CommonDir] = local
	}
	if local.err != nil {
		return nil, local.err
	}
	return local.branch(last)
}

// git runs in no worktree, since a process in one would keep it from being removed.
func (l *localRepository) git(ctx context.Context, args ...string) (string, error) {
	return l.resolver.Git(ctx, worktree.Call{Dir: l.dir, Config: []string{"safe.bareRepository=all"}, Args: args, Timeout: gitTimeout, Concurrent: true})
}

func (l *localRepository) read(ctx context.Context) error {
	const format = "--format=%(refname)%00%(objectname)%00%(symref)%00%(push:remotename)%00%(upstream:remotename)%00%(upstream:remoteref)"
	refs, refsErr := l.git(ctx, "for-each-ref", format, headsPrefix, remotesPrefix)
	remotes, remotesErr := l.git(ctx, "remote", "-v")
	l.refs, l.urls = map[string]ref{}, map[string]string{}
	for line := range strings.Lines(refs) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), "\x00")
		if len(f) == 6 {
			l.refs[f[0]] = ref{f[1], f[2], f[3], f[4], f[5]}
		}
	}
	// The address for pushing comes last and wins, unless it is a placeholder that forbids pushing.
	for line := range strings.Lines(remotes) {
		name, rest, _ := strings.Cut(line, "\t")
		url, _, _ := strings.Cut(rest, " (")
		if _, usable := parseRemote(url); usable || l.urls[name] == "" {
			l.urls[name] = url
		}
	}
	return cmp.Or(refsErr, remotesErr)
}

func (l *localRepository) branch(last *reading) (*branch, error) {
	own := l.refs[headsPrefix+last.Branch]
	b := &branch{reading: last, local: l, tip: own.commit}
	if own.commit == "" || len(l.urls) == 0 {
		return b, nil
	}
	name, head := l.destination(last.Branch, own)
	// For a fork's pull request, `gh pr checkout` puts an address in place of a remote's name.
	parsed, usable := parseRemote(cmp.Or(l.urls[name], name))
	if !usable {
		return nil, errors.New("the remote is not a repository on GitHub")
	}
	b.remote, b.head = parsed, head
	if l.urls[name] != "" {
		tracking := remotesPrefix + name + "/" + head
		b.pushed, b.trackingFile = l.refs[tracking].commit, filepath.Join(l.dir, tracking)
	}
	return b, nil
}

// destination returns the remote that has a branch, and its name there. The upstream alone does not
// tell: a new branch often tracks the base branch, and in a fork that of another repository.
func (l *localRepository) destination(name string, own ref) (remote, head string) {
	remotes := slices.Concat([]string{own.pushRemote, "origin"}, slices.Sorted(maps.Keys(l.urls)))
	for _, remote := range remotes {
		if l.refs[remotesPrefix+remote+"/"+name].commit != "" {
			return remote, name
		}
	}
	upstream, tracks := strings.CutPrefix(own.upstream, headsPrefix)
	switch {
	case tracks && own.upstreamRemote != "." && (upstream == name || !l.isAnotherBranch(own.upstreamRemote, upstream)):
		return own.upstreamRemote, upstream
	case strings.Contains(own.pushRemote, ":"):
		return own.pushRemote, name
	case l.urls["origin"] != "":
		return "origin", name
	}
	return remotes[slices.IndexFunc(remotes, func(remote string) bool { return l.urls[remote] != "" })], name
}

// isAnotherBranch reports whether a name on a remote is that of the base, or of a local branch.
func (l *localRepository) isAnotherBranch(remote, name string) bool {
	isDefault := l.refs[remotesPrefix+remote+"/HEAD"].target == remotesPrefix+remote+"/"+name
	return isDefault || agent.IsUsualBase(name) || l.refs[headsPrefix+name].commit != ""
}

// readRef returns the commit in a branch's file, or "".
func readRef(path string) string {
	data, _ := fileio.Read(path, 1024)
	return strings.TrimSpace(string(data))
}
