package catalogue

import (
	"slices"
	"strings"
)

// Shape says how to recognise a tool's processes, and which of them are sessions.
type Shape struct {
	// Names are what its executable or script may be called.
	Names []string `toml:"names"`
	// Scripts identify it where its name does not. Each is a path under node_modules, a module that
	// `python -c` starts, or the last two folders and * for an executable or a folder that is named after its version.
	Scripts []string `toml:"scripts"`
	// Management lists the subcommands and flags that start no session.
	Management []string `toml:"management"`
	// ManagementGroups lists the subcommands that start no session if another word follows them.
	ManagementGroups []string `toml:"management_groups"`
	// Sessions, if set, lists the only subcommands that do start one.
	Sessions []string `toml:"sessions"`
	// Servers lists the subcommands and flags of daemons, spares, workers and session browsers.
	Servers []string `toml:"servers"`
	// Viewers lists the subcommands that show a server's session for their own folder.
	Viewers []string `toml:"viewers"`
	// Headless lists the subcommands and flags that make a run with no prompt.
	Headless []string `toml:"headless"`
	// Sandboxes are its programs that run a command with a process table of its own.
	Sandboxes []string `toml:"sandboxes"`
	// SessionVariable names a variable in which the tool gives its session id to the commands that it runs.
	SessionVariable string `toml:"session_variable"`
	// ValueFlags take the next word as their value, so that word is no subcommand.
	ValueFlags []string `toml:"value_flags"`
	// DirFlags name the folder that it works in, while its process stays where it was started.
	DirFlags []string `toml:"dir_flags"`
}

// IsHeadless reports whether a command line makes a run with no prompt. The tool may be nil.
func (t *Tool) IsHeadless(argv []string) bool {
	return t != nil && slices.ContainsFunc(argv, func(arg string) bool {
		word, _, _ := strings.Cut(arg, "=")
		return slices.Contains(t.Process.Headless, word)
	})
}

// Role is what a process of a tool does.
type Role int

// The roles.
const (
	Session Role = iota
	Management
	Server
	Viewer
)
