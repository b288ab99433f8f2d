package catalogue

// UsagePlugin is a plugin in Claude Code's layout that only reports context, cost and quota. It is
// installed with the hooks.
type UsagePlugin struct {
	// Path is its folder, within a root.
	Path string `toml:"path"`
	// Source is its module, in resources/plugins.
	Source string `toml:"source"`
	// Since is the oldest version that is known to run it.
	Since string `toml:"since"`
}
