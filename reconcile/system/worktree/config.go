package worktree

import (
	"bytes"
	"cmp"
	"hash/fnv"
	"path/filepath"
	"slices"
	"strings"
	"time"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"reconciler/reconcile/system/fileio"
)

// settings is what bears on a checkout in one config file, or in several added together.
type settings struct {
	origins     []string // Each remote.origin.url; git fetches from the first.
	rewrites    []rewrite
	includes    []string // Paths, whatever their conditions.
	base        string   // reconciler.base
	bare        bool
	perWorktree bool   // Each worktree has a config.worktree as well.
	inDoubt     bool   // Only git can tell what this adds up to.
	version     string // Changes when a file does.
}

// rewrite is a url.<base>.insteadOf rule.
type rewrite struct{ base, insteadOf string }

// add never appends in place, since the slices belong to the cache.
func (s *settings) add(other settings) {
	s.origins = append(slices.Clip(s.origins), other.origins...)
	s.rewrites = append(slices.Clip(s.rewrites), other.rewrites...)
	s.includes = append(slices.Clip(s.includes), other.includes...)
	s.base = cmp.Or(other.base, s.base)
	s.bare = s.bare || other.bare
	s.inDoubt = s.inDoubt || other.inDoubt
	s.version += "," + other.version
}

// globalConfigs lists the files that git reads before a repository's own.
func globalConfigs(home, xdg string) []string {
	paths := []string{"/etc/gitconfig"}
	if xdg == "" && home != "" {
		xdg = home + "/.config"
	}
	if xdg != "" {
		paths = append(paths, xdg+"/git/config")
	}
	if home != "" {
		paths = append(paths, home+"/.gitconfig")
	}
	return paths
}

func (r *Resolver) localConfig(found layout) settings {
	local := r.config(found.commonDir + "/config")
	if local.perWorktree {
		local.add(r.config(found.gitDir + "/config.worktree"))
	}
	return local
}

// config returns a file's settings. Git would skip a file that cannot be read, or hang on it, and a
// link to /dev/null is a common way to have none: such a file has no settings.
func (r *Resolver) config(path string) settings {
	return oncePerBatch(r, path, func(path string) settings {
		loaded, _ := r.configs.Load(path, fileio.Large, func(data []byte, _ time.Time) (settings, error) {
			dir, _ := filepath.Split(path)
			parsed := parseConfig(data, dir, r.home)
			parsed.version = fingerprint(data)
			return parsed, nil
		})
		return loaded
	})
}

func fingerprint(data []byte) string {
	sum := fnv.New64a()
	_, _ = sum.Write(data)
	return string(sum.Sum(nil))
}

// parseConfig reads a config file; dir is its folder, with a final slash.
// go-git's parser is stricter than git, and has panics for what it does not
// expect: such a file is left to git.
func parseConfig(data []byte, dir, home string) (s settings) {
	defer func() {
		if recover() != nil {
			s = settings{inDoubt: true}
		}
	}()
	var raw gitconfig.Config
	// The parser's time grows with the square of the number of branches.
	if len(data) > fileio.Small || gitconfig.NewDecoder(bytes.NewReader(fileio.TrimBOM(data))).Decode(&raw) != nil {
		return settings{inDoubt: true}
	}
	s.origins = raw.Section("remote").Subsection("origin").OptionAll("url")
	s.base = raw.Section("reconciler").Option("base")
	s.bare = isTrue(raw.Section("core").Option("bare"))
	s.perWorktree = raw.Section("extensions").HasOption("worktreeConfig")
	for _, rule := range raw.Section("url").Subsections {
		for _, prefix := range rule.OptionAll("insteadOf") {
			s.rewrites = append(s.rewrites, rewrite{rule.Name, prefix})
		}
	}
	includes := raw.Section("include").OptionAll("path")
	for _, conditional := range raw.Section("includeIf").Subsections {
		includes = append(includes, conditional.OptionAll("path")...)
	}
	for _, path := range includes {
		s.include(path, dir, home)
	}
	return s
}

// include does not clean the path: ".." must cross a linked folder as it does for git.
func (s *settings) include(path, dir, home string) {
	switch {
	case strings.HasPrefix(path, "~/"):
		s.includes = append(s.includes, home+path[1:])
	case strings.HasPrefix(path, "~"), strings.HasPrefix(path, "%(prefix)/"):
		s.inDoubt = true
	case filepath.IsAbs(path):
		s.includes = append(s.includes, path)
	default:
		s.includes = append(s.includes, dir+path)
	}
}

func isTrue(value string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
}
