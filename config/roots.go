package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// Roots returns a tool's config folders that exist and do not hang. Two names for one folder count once.
func (c *Config) Roots(tool *catalogue.Tool) []string {
	roots, _ := c.FindRoots(tool)
	return roots
}

// FindRoots is Roots with an *fs.PathError for each folder that was left out because it hangs or cannot be read.
func (c *Config) FindRoots(tool *catalogue.Tool) (roots []string, errs []error) {
	var seen []os.FileInfo
	named := c.NamedRoots(tool)
	for i, dir := range slices.Concat(named, c.otherRoots(tool.Home)) {
		if i >= len(named) && slices.Contains(named, dir) {
			continue
		}
		info, err := fileio.Stat(dir)
		if err != nil && !fileio.Missing(err) && (i < len(named) || errors.Is(err, fileio.ErrHung)) {
			errs = append(errs, err)
		}
		if err != nil || !info.IsDir() || i >= len(named) && !isMarked(dir, tool.Home.Marks) ||
			slices.ContainsFunc(seen, func(s os.FileInfo) bool { return os.SameFile(s, info) }) {
			continue
		}
		roots, seen = append(roots, dir), append(seen, info)
	}
	return roots, errs
}

// NamedRoots returns the folders that the catalogue, the environment and the config name for a
// tool, whether or not they exist. The first is the one that the tool itself would create.
func (c *Config) NamedRoots(tool *catalogue.Tool) []string {
	var dirs []string
	for _, dir := range tool.Home.Dirs {
		dir = c.Env.Expand(dir)
		if dir != "" {
			dirs = append(dirs, dir)
		}
	}
	return append(dirs, c.ExtraRoots(tool.Name)...)
}

// otherRoots avoids filepath.Glob, which would read a [ in the home's own path as a pattern.
func (c *Config) otherRoots(home catalogue.Home) []string {
	var dirs []string
	for _, pattern := range home.Others {
		parent := c.Env.Expand(filepath.Dir(pattern))
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			if ok, _ := filepath.Match(filepath.Base(pattern), entry.Name()); ok {
				dirs = append(dirs, filepath.Join(parent, entry.Name()))
			}
		}
	}
	return dirs
}

func isMarked(dir string, marks []string) bool {
	return len(marks) == 0 || slices.ContainsFunc(marks, func(mark string) bool {
		_, err := os.Stat(filepath.Join(dir, mark))
		return err == nil
	})
}
