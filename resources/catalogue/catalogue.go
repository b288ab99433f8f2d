// Package catalogue holds what differs between tools, as one TOML file each: folders, process
// names, subcommands, hook events. A tool with a known hook dialect needs a file here and no Go code.
// After changing a file, run `go generate ./resources/catalogue`.
package catalogue

import (
	"strings"
	"sync"
)

//go:generate go run reconciler/hack/cataloguegen tools_generated.go

// Tool is one file of the catalogue. Callers share it and must not change it.
type Tool struct {
	Name    string `toml:"-"` // the file's name
	Title   string `toml:"title"`
	Command string `toml:"command"` // what a user types
	// Verified is the newest version that the real-agent tests have been run against, if any.
	Verified string `toml:"verified"`
	// GitFiles are the notes that it leaves in a worktree's git folder. They hold no work.
	GitFiles []string `toml:"git_files"`
	// GitSections are those that it writes in a worktree's git config.
	GitSections []string `toml:"git_sections"`
	// EmptyFiles are those that its sandbox leaves in a checkout.
	EmptyFiles []string `toml:"empty_files"`

	Process Shape  `toml:"process"`
	Home    Home   `toml:"home"`
	Hooks   Hooks  `toml:"hooks"`
	Plugin  Plugin `toml:"plugin"`
	Log     Log    `toml:"log"`

	Session Launch `toml:"session"`

	PluginFolder PluginFolder `toml:"plugin_folder"`
	UsagePlugin  UsagePlugin  `toml:"usage_plugin"`
	Control      Control      `toml:"control"`
	Seatbelt     Seatbelt     `toml:"seatbelt"`

	// Notes are printed when the tool's hooks or plugin go into a root.
	Notes []Note `toml:"notes"`
}

// Integrates reports whether there is anything to install for the tool.
func (t *Tool) Integrates() bool { return t.Hooks.File != "" || len(t.Plugin.Files) > 0 }

// Home says where a tool keeps its configuration. Each folder that exists is a root.
type Home struct {
	// Dirs are the candidates, the one that the tool prefers first. Each starts with ~ or with a
	// $VARIABLE; one whose variable is unset is skipped, but XDG variables have their defaults.
	Dirs []string `toml:"dirs"`
	// Others match further roots. Only the last path component may be a pattern.
	Others []string `toml:"others"`
	// Marks are entries of which such a match must have one.
	Marks []string `toml:"marks"`
	// Mentioned says that an empty list of agents names these folders among the places that were read.
	Mentioned bool `toml:"mentioned"`
	// Sessions are where it keeps its sessions, the one that it prefers first. Each is written like one
	// of Dirs, or starts with {root} or with {setting}. A later part may be a $VARIABLE too.
	Sessions []string `toml:"sessions"`
	Setting  Setting  `toml:"setting"`
}

// Setting is a folder that a tool's JSON or TOML settings name. A relative one is within the project.
type Setting struct {
	// File is within a root, and ProjectFile within a project.
	File        string `toml:"file"`
	ProjectFile string `toml:"project_file"`
	// Key has dots between its levels.
	Key string `toml:"key"`
}

// LogInRoot is [Log.File] as a path within a root, or "".
func (t *Tool) LogInRoot() string {
	for _, dir := range t.Home.Sessions {
		if folder, ok := strings.CutPrefix(dir, "{root}/"); ok && t.Log.File != "" {
			return folder + "/" + t.Log.File
		}
	}
	return ""
}

// Seatbelt is for a tool that can run itself under macOS's sandbox-exec, where its hooks cannot reach our state folder.
type Seatbelt struct {
	// Mark is the NAME=VALUE in its environment there.
	Mark string `toml:"mark"`
	// Profiles says where it looks for a profile of the user's.
	Profiles string `toml:"profiles"`
}

// Log says where and how a tool logs its sessions, for a tool whose state needs that.
type Log struct {
	// File is a session's log within a folder of [Home.Sessions], for hooks that do not name it. {session}
	// stands for its id, and one * for any folder.
	File string `toml:"file"`
}

// entry builds a tool when it is first asked for: `hook` needs one, and `who` few.
type entry struct {
	name  string
	build func() *Tool
	once  sync.Once
	built *Tool
}

func (e *entry) tool() *Tool {
	e.once.Do(func() { e.built = e.build() })
	return e.built
}

// Names returns the name of every tool, sorted.
func Names() []string {
	var names []string
	for _, e := range entries {
		names = append(names, e.name)
	}
	return names
}

// All returns every tool, sorted by name.
func All() []*Tool {
	var tools []*Tool
	for _, e := range entries {
		tools = append(tools, e.tool())
	}
	return tools
}

// Lookup returns the tool of that name, or nil.
func Lookup(name string) *Tool {
	if name == "" {
		return nil
	}
	for _, e := range entries {
		if e.name == name {
			return e.tool()
		}
	}
	return nil
}
