package worktree

import (
	"bytes"
	"hash/fnv"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"
	"golang.org/x/sys/unix"

	"reconciler/reconcile/fileio"
)

// settings is what bears on a checkout in one config file, or in several added together.
type settings struct {
	origins     []string // Each remote.origin.url; git fetches from the first.
	rewrites    []rewrite
	includes    []string // Paths, whatever their conditions.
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
	s.bare = s.bare || other.bare
	s.inDoubt = s.inDoubt || other.inDoubt
	s.version += "," + other.version
}

// configFile is the last reading of a config file.
type configFile struct {
	mu       sync.Mutex
	stamp    fileio.Stamp // Zero while the file is too fresh for a stamp to prove anything.
	settings settings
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

func (r *Resolver) config(path string) settings {
	if r.checked == nil {
		return r.checkConfig(path)
	}
	known, ok := r.checked.Load(path)
	if !ok {
		known, _ = r.checked.LoadOrStore(path, r.checkConfig(path))
	}
	return known.(settings)
}

// checkConfig returns a file's settings, for the cost of one stat if it has not changed.
func (r *Resolver) checkConfig(path string) settings {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return settings{}
	}
	current := fileio.StampOf(&stat)
	file := r.configs.at(path)
	file.mu.Lock()
	defer file.mu.Unlock()
	if file.stamp == current {
		return file.settings
	}
	file.stamp = fileio.Stamp{}
	settled := current.Settled(r.now())
	data, err := fileio.Read(path, fileio.Large)
	if err != nil {
		return settings{} // Git would skip it, or hang on it. A link to /dev/null is a common way to have none.
	}
	if version := fingerprint(data); version != file.settings.version {
		dir, _ := filepath.Split(path)
		file.settings = parseConfig(data, dir, r.home)
		file.settings.version = version
	}
	if settled {
		file.stamp = current
	}
	return file.settings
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
