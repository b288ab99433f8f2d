package config

import (
	"os"
	"path/filepath"
	"slices"

	"reconciler/resources/catalogue"
)

// Roots returns a tool's config folders that exist now. Two names for one folder count once.
func (c *Config) Roots(tool *catalogue.Tool) []string {
	var roots []string
	var seen []os.FileInfo
	for _, dir := range slices.Concat(c.NamedRoots(tool), c.otherRoots(tool.Home)) {
		info, err := os.Stat(dir)
		if err != nil || !info.IsDir() || slices.ContainsFunc(seen, func(s os.FileInfo) bool { return os.SameFile(s, info) }) {
			continue
		}
		roots, seen = append(roots, dir), append(seen, info)
	}
	return roots
}

// NamedRoots returns the folders that the catalogue, the environment and the config name for a
// tool, whether or not they exist. The first is the one that the tool itself would create.
func (c *Config) NamedRoots(tool *catalogue.Tool) []string {
	var dirs []string
	for _, dir := range tool.Home.Dirs {
		if dir = c.Env.Expand(dir); dir != "" {
			dirs = append(dirs, dir)
		}
	}
	if tool.Name == "claude" {
		dirs = append(dirs, c.Claude.ExtraRoots...)
	}
	return dirs
}

// otherRoots does without filepath.Glob, which would take a [ in the home's own name as a pattern.
func (c *Config) otherRoots(home catalogue.Home) []string {
	var dirs []string
	for _, pattern := range home.Others {
		parent := c.Env.Expand(filepath.Dir(pattern))
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			if ok, _ := filepath.Match(filepath.Base(pattern), entry.Name()); !ok {
				continue
			}
			dir := filepath.Join(parent, entry.Name())
			if len(home.Marks) == 0 || slices.ContainsFunc(home.Marks, func(mark string) bool {
				_, err := os.Stat(filepath.Join(dir, mark))
				return err == nil
			}) {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}
