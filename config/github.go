package config

// GitHub holds the settings for pull requests.
type GitHub struct {
	Enabled bool `toml:"enabled" doc:"true asks your gh for each branch's pull request and its checks"`
}
