package worktree

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// maxIncludes ends a loop of includes.
const maxIncludes = 64

// repo returns the origin's owner/name. Many people have an include for their
// work identity and an insteadOf rule from https to ssh. Neither changes the
// name, so neither is worth a subprocess.
func (r *Resolver) repo(ctx context.Context, found layout, local settings, branch string) string {
	var all settings
	for _, path := range r.globalConfigs {
		all.add(r.config(path))
	}
	all.add(local)
	r.addIncludes(&all)
	name, certain := all.repo()
	if certain {
		return name
	}
	// The branch counts because of includeIf "onbranch:". --get-url contacts no server.
	origin, ok := r.ask(ctx, found.root, all.version+branch, "ls-remote", "--get-url", "origin")
	if !ok {
		return name
	}
	return RepoName(origin)
}

// addIncludes follows every include, and leaves their conditions and order to git.
func (r *Resolver) addIncludes(all *settings) {
	for i := 0; i < len(all.includes); i++ {
		if i == maxIncludes {
			all.inDoubt = true
			return
		}
		included := r.config(all.includes[i])
		included.inDoubt = included.inDoubt || len(included.origins) > 0
		included.origins = nil
		all.add(included)
	}
}

// repo returns the name in the origin as written, and whether git is sure to agree.
func (s *settings) repo() (name string, certain bool) {
	if len(s.origins) == 0 {
		return "", !s.inDoubt
	}
	origin := s.origins[0]
	name = RepoName(origin)
	for _, rule := range s.rewrites {
		if rest, ok := strings.CutPrefix(origin, rule.insteadOf); ok && RepoName(rule.base+rest) != name {
			return name, false
		}
	}
	// In newer versions of git, an empty value discards those before it.
	return name, !s.inDoubt && !slices.Contains(s.origins, "")
}

// RepoName returns the last two parts of a remote's path, or the only one. It is "" for a local remote.
func RepoName(remote string) string {
	parts := strings.FieldsFunc(remotePath(remote), func(r rune) bool { return r == '/' })
	// Azure DevOps writes project/_git/name, and a clone of a checkout ends in name/.git.
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "_git" || part == ".git" })
	name := strings.TrimSuffix(strings.Join(parts[max(0, len(parts)-2):], "/"), ".git")
	// An @ this far along means a password with a slash or a colon in it.
	if strings.Contains(name, "@") || strings.ContainsFunc(name, unicode.IsControl) {
		return ""
	}
	return name
}

// remotePath returns the path on the server, or "" for a local remote. See "GIT URLS" in git-clone(1).
func remotePath(remote string) string {
	if helper, address, ok := strings.Cut(remote, "::"); ok && !strings.ContainsAny(helper, "/:[") {
		if helper == "ext" { // The rest is a command line.
			return ""
		}
		remote = address
	}
	if strings.Contains(remote, "://") {
		parsed, err := url.Parse(remote)
		if err != nil || parsed.Scheme == "file" || parsed.Host == "" {
			return ""
		}
		return parsed.Path
	}
	host, path, ok := strings.Cut(remote, "]:") // An IPv6 address has colons of its own.
	if !ok {
		host, path, _ = strings.Cut(remote, ":")
	}
	if strings.Contains(host, "/") {
		return ""
	}
	return path
}
