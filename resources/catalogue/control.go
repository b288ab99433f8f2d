package catalogue

// Control says how to look at a tool's agents and act on them.
type Control struct {
	// LogPath is a pattern for its transcript within a folder of [Home.Sessions], with {session} for the session's id. If it is
	// empty, [Log.File] serves, or else the path that the tool's hooks give.
	LogPath string `toml:"log_path"`
	// Can lists the actions that it takes: answer, send and interrupt.
	Can []string `toml:"can"`
	// Files are our control plugin, which is installed only while control is on. A file
	// comes after those that it imports.
	Files []PluginFile `toml:"files"`
	// Listed is for one of those files that the tool loads only if its settings name it.
	Listed ListEntry `toml:"listed"`
}

// ListEntry is a string in a top-level list of a JSON settings file, within a root.
type ListEntry struct {
	File  string `toml:"file"`
	Key   string `toml:"key"`
	Entry string `toml:"entry"`
}

// PluginFolder is a plugin in Claude Code's layout, which a tool loads with no entry in its settings.
// It holds the hooks where the settings file is read-only, and the last of Control.Files as its module.
type PluginFolder struct {
	// Path is the folder, within a root.
	Path string `toml:"path"`
	// Manifest is the file, within such a folder, that names the plugin.
	Manifest string `toml:"manifest"`
	// Since is the first version that loads it.
	Since string `toml:"since"`
}
