package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// Sessions holds the settings for starting and resuming agents.
type Sessions struct {
	Tool               string   `toml:"tool" doc:"what new starts"`
	Folder             string   `toml:"folder" doc:"where its worktree goes, from the main checkout"`
	Terminal           []string `toml:"terminal" doc:"opens the command that follows it in a terminal other than tmux"`
	Restore            bool     `toml:"restore" doc:"the service resumes the lost sessions after a reboot"`
	ContinueAfterLimit bool     `toml:"continue_after_limit" doc:"the service sends \"continue\" once a limit has lifted; needs [control]"`
	// Command holds the user's own launchers, by tool.
	Command map[string][]string `toml:"command"`
}

// Repo holds the commands for one repository.
type Repo struct {
	Path  string   `toml:"path" doc:"its main checkout"`
	Setup []string `toml:"setup" doc:"runs in a new worktree, before the agent"`
	Check []string `toml:"check" doc:"land runs it on the merged result"`
}

// RepoAt returns the settings of the repository that one of some folders stands for, such as its
// main checkout or its git folder. They are empty if it has none.
func (c *Config) RepoAt(dirs ...string) Repo {
	for _, repo := range c.Repos {
		if slices.ContainsFunc(dirs, func(dir string) bool { return dir != "" && fileio.SameFile(repo.Path, dir) }) {
			return repo
		}
	}
	return Repo{}
}

func (c *Config) normalizeSessions() error {
	s := &c.Sessions
	if strings.HasPrefix(s.Folder, "~/") {
		s.Folder = c.Env.Expand(s.Folder)
	}
	errs := []error{
		require("sessions.tool", catalogue.Lookup(s.Tool) != nil, fmt.Sprintf("no tool is called %q%s", s.Tool, Suggest(s.Tool, catalogue.Names()))),
		require("sessions.folder", strings.Contains(s.Folder, "{name}"), "must have {name} in it"),
		c.normalizeCommand("sessions.terminal", s.Terminal),
	}
	for _, tool := range slices.Sorted(maps.Keys(s.Command)) {
		errs = append(errs, c.normalizeCommand("sessions.command."+tool, s.Command[tool]))
	}
	for i := range c.Repos {
		repo := &c.Repos[i]
		errs = append(errs, c.expandPath("repo.path", &repo.Path), c.normalizeCommand("repo.setup", repo.Setup), c.normalizeCommand("repo.check", repo.Check))
	}
	return cmp.Or(errs...)
}

func (c *Config) normalizeCommand(key string, argv []string) error {
	if len(argv) == 0 {
		return nil
	}
	if strings.HasPrefix(argv[0], "~/") {
		argv[0] = c.Env.Expand(argv[0])
	}
	isLine := strings.Contains(argv[0], " ") && !strings.HasPrefix(argv[0], "/")
	return require(key, argv[0] != "" && !isLine, `no shell runs it, so give the program and each argument apart, such as ["npm", "ci"]`)
}
