package config

// Codex holds the settings for Codex.
type Codex struct {
	Socket bool `toml:"socket" doc:"ask Codex's daemon while a turn is open; false reads only its files"`
}
