package catalogue

// Control says how to look at a tool's agents and act on them.
type Control struct {
	// Log names the format of its session log, from which a request or the last reply is read. If it is
	// empty, [Log.Format] serves.
	Log string `toml:"log"`
	// LogPath is a pattern for that log within a root, with {session} for the session's id. If it is
	// empty, [Log.Path] serves, or else the path that the tool's hooks give.
	LogPath string `toml:"log_path"`
	// Channel is how an action reaches it. It is empty for a tool that has no safe way.
	Channel Channel `toml:"channel"`
	// Can lists the actions that the channel carries: answer, send and interrupt.
	Can []string `toml:"can"`
	// Files are the plugin of a PluginChannel, which is installed only while control is on. A file
	// comes after those that it imports.
	Files []PluginFile `toml:"files"`
}

// Channel is a way to act on a running agent.
type Channel string

// The channels.
const (
	// PluginChannel is a plugin of ours inside the agent.
	PluginChannel Channel = "plugin"
	// AppServerChannel is the socket of Codex's daemon.
	AppServerChannel Channel = "app-server"
)

// PluginFolder is a plugin in Claude Code's layout, which a tool loads with no entry in its settings.
// It holds the hooks where the settings file is read-only, and the last of Control.Files as its module.
type PluginFolder struct {
	// Path is the folder, within a root.
	Path string `toml:"path"`
	// Since is the first version that loads it.
	Since string `toml:"since"`
}
