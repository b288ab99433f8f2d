package config

// Control holds the settings for acting on agents.
type Control struct {
	Enabled bool `toml:"enabled" doc:"true lets answer, send and interrupt reach your agents"`
}

// Privacy holds the settings for what is shown of an agent's work.
type Privacy struct {
	ShowText bool `toml:"show_text" doc:"false hides requests, replies, generated titles and screens"`
}
