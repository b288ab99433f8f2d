package config

// Codex holds the settings for Codex.
type Codex struct {
	Socket bool `toml:"socket" doc:"ask Codex's daemon while a turn is open; false reads only its files"`
}

// Claude holds the settings for Claude Code.
type Claude struct {
	ExtraRoots []string `toml:"extra_roots" doc:"beside ~/.claude* and CLAUDE_CONFIG_DIR"`
	Subagents  bool     `toml:"subagents" doc:"two more hooks, and a row for each subagent"`
}

// ExtraRoots returns the roots that the config adds for a tool, under the key TOOL.extra_roots.
func (c *Config) ExtraRoots(tool string) []string {
	return map[string][]string{"claude": c.Claude.ExtraRoots}[tool]
}

// ListsSubagents reports whether each subagent that a hook announces gets a row, whatever its tool.
func (c *Config) ListsSubagents() bool { return c.Claude.Subagents }
