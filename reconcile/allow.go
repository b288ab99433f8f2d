package reconcile

import (
	"path/filepath"
	"slices"
	"strings"
)

// Allow is the [allow] table. Each list that is not empty must admit an agent.
type Allow struct {
	Repos []string
	Paths []string
}

// MatchRepo reports whether an origin's owner/name fits one of the patterns, which may end in /*.
// Case is ignored, as the hosting sites ignore it.
func MatchRepo(patterns []string, repo string) bool {
	repo = strings.ToLower(repo)
	return repo != "" && slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.ToLower(pattern)
		if owner, wild := strings.CutSuffix(pattern, "/*"); wild {
			return strings.HasPrefix(repo, owner+"/")
		}
		return pattern == repo
	})
}

// Within reports whether path is folder or lies under it, by whole components.
func Within(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

// RealPath resolves the links in a path, as far as the path still exists.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path && filepath.IsAbs(path) {
		return filepath.Join(RealPath(parent), filepath.Base(path))
	}
	return path
}

func (a Allow) admitsPath(dir string) bool {
	if len(a.Paths) == 0 {
		return true
	}
	dir = RealPath(dir)
	return slices.ContainsFunc(a.Paths, func(folder string) bool { return Within(RealPath(folder), dir) })
}

func (a Allow) admitsRepo(repo string) bool { return len(a.Repos) == 0 || MatchRepo(a.Repos, repo) }
