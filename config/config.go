// Package config reads config.toml and finds the folders that the environment implies.
//
// A setting is a field with a `toml` tag, and a `doc` tag that `reconciler config` prints beside
// it. Key checking and printing follow from those tags.
package config

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"reconciler/resources/catalogue"
	"reconciler/resources/prices"
)

// Config is the effective settings.
type Config struct {
	Env  Env    `toml:"-"`
	Path string `toml:"-"` // where the file is, or would be
	// Toggles holds the <tool>-hooks keys that are set, by tool.
	Toggles map[string]bool `toml:"-"`

	Interval Duration `toml:"interval" doc:"time between passes; only with the default does the daemon slow down at rest"`
	Hooks    bool     `toml:"hooks" doc:"for tools with no <tool>-hooks toggle of their own"`
	Wrappers bool     `toml:"wrappers" doc:"keep a launch wrapper for each tool that is present"`

	Allow Allow `toml:"allow"`

	Notify  Notify  `toml:"notify"`
	History History `toml:"history"`
	Metrics Metrics `toml:"metrics"`
	Fleet   Fleet   `toml:"fleet"`

	Claude Claude `toml:"claude"`

	Codex Codex `toml:"codex"`

	Declared Declared `toml:"declared"`

	Jump Jump `toml:"jump"`

	Web     Web     `toml:"web"`
	Control Control `toml:"control"`
	Privacy Privacy `toml:"privacy"`

	Worktrees Worktrees `toml:"worktrees"`
	GitHub    GitHub    `toml:"github"`
	Usage     Usage     `toml:"usage"`

	Sessions Sessions `toml:"sessions"`
	Repos    []Repo   `toml:"repo"`

	Providers []Provider `toml:"provider"`
}

// Allow limits which agents are listed. Each list that is not empty must admit an agent.
type Allow struct {
	Repos []string `toml:"repos" doc:"owner/name or owner/*; empty admits all"`
	Paths []string `toml:"paths" doc:"folders; empty admits all"`
}

// Declared holds the settings for `reconciler declare`.
type Declared struct {
	TTL Seconds `toml:"ttl_secs" doc:"how long a record lives without a refresh"`
}

// Default returns the settings that apply when there is no file.
func Default(env Env) *Config {
	return &Config{
		Env:      env,
		Toggles:  map[string]bool{},
		Interval: DefaultInterval,
		Hooks:    true,
		Notify:   defaultNotify(),
		Fleet:    defaultFleet(),
		History:  History{Enabled: true, MaxDays: 30, MaxMiB: 50},
		Codex:    Codex{Socket: true},
		Declared: Declared{TTL: 900},
		Privacy:  Privacy{ShowText: true},

		Sessions:  Sessions{Tool: "claude", Folder: "../{repo}-{name}"},
		Worktrees: defaultWorktrees(),
		Usage:     Usage{Background: true, PricesURL: prices.DefaultURL},
	}
}

// HooksOn reports whether a tool's hooks or plugin should be installed.
func (c *Config) HooksOn(tool *catalogue.Tool) bool {
	if on, set := c.Toggles[tool.Name]; set {
		return on
	}
	return c.Hooks && !tool.Hooks.OptIn
}

// ToggleKey returns the key that turns one tool's hooks on or off.
func ToggleKey(tool string) string { return tool + "-hooks" }

// DefaultInterval is the time between passes, unless the user chooses another.
const DefaultInterval = Duration(2 * time.Second)

// MinInterval keeps a mistyped unit from making the loop spin.
const MinInterval = 10 * time.Millisecond

// Each step checks values or expands paths, and names its key in its error.
func (c *Config) normalize() []error {
	return []error{
		require("interval", time.Duration(c.Interval) >= MinInterval, "must be at least "+MinInterval.String()),
		checkRepos("allow.repos", c.Allow.Repos),
		c.expandPaths("allow.paths", c.Allow.Paths),
		c.Notify.normalize(c),
		c.History.check(),
		c.Metrics.normalize(c),
		c.Fleet.normalize(c),
		c.expandPaths("claude.extra_roots", c.Claude.ExtraRoots),
		c.Declared.TTL.check("declared.ttl_secs", 1),
		c.Jump.normalize(c.Env),
		c.Web.normalize(c),
		c.Worktrees.normalize(),
		c.Usage.normalize(),
		c.normalizeSessions(),
		c.normalizeProviders(),
	}
}

// require returns an error that names the key, unless ok is true.
func require(key string, ok bool, message string) error {
	if ok {
		return nil
	}
	return fmt.Errorf("%s: %s", key, message)
}

// IsRepoPattern reports whether text is owner/name or owner/*, and not a URL, which would never match.
func IsRepoPattern(text string) bool {
	owner, name, _ := strings.Cut(text, "/")
	return owner != "" && name != "" && !strings.Contains(name, "/") && !strings.ContainsAny(strings.TrimSuffix(text, "/*"), "*:@ ")
}

func checkRepos(key string, patterns []string) error {
	for _, pattern := range patterns {
		if !IsRepoPattern(pattern) {
			return fmt.Errorf("%s: %q is not owner/name or owner/*", key, pattern)
		}
	}
	return nil
}

func (c *Config) expandPaths(key string, paths []string) error {
	for i := range paths {
		if err := c.expandPath(key, &paths[i]); err != nil {
			return err
		}
	}
	return nil
}

// expandPath refuses a relative path, which would differ between a shell and the service.
func (c *Config) expandPath(key string, path *string) error {
	expanded := *path
	if strings.HasPrefix(expanded, "~") {
		expanded = c.Env.Expand(expanded)
	}
	if !filepath.IsAbs(expanded) {
		return fmt.Errorf("%s: %q must be an absolute path, or start with ~/", key, *path)
	}
	*path = filepath.Clean(expanded)
	return nil
}
