package reconcile

import (
	"slices"
	"strings"

	"reconciler/reconcile/system/fileio"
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

// resolved returns the table with the links in its paths resolved.
func (a Allow) resolved() Allow {
	paths := make([]string, len(a.Paths))
	for i, path := range a.Paths {
		paths[i] = fileio.RealPath(path)
	}
	return Allow{Repos: a.Repos, Paths: paths}
}

// admitsPath compares paths as text.
func (a Allow) admitsPath(dir string) bool {
	return anyOf(a.Paths, func(folder string) bool { return fileio.Within(folder, dir) })
}

func (a Allow) admitsRepo(repo string) bool { return len(a.Repos) == 0 || MatchRepo(a.Repos, repo) }

// Admits reports whether work in a folder of a repository is listed.
func (a Allow) Admits(dir, repo string) bool {
	return a.admitsRepo(repo) && (len(a.Paths) == 0 || a.resolved().admitsPath(fileio.RealPath(dir)))
}
