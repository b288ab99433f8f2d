package config

import (
	"cmp"
	"net/url"
	"path"
	"strings"
)

// Ntfy holds the settings for pushing alerts to a phone.
type Ntfy struct {
	URL       string   `toml:"url" doc:"a topic, such as https://ntfy.example.com/agents; empty is off"`
	TokenFile string   `toml:"token_file" doc:"a file that holds its access token"`
	After     Duration `toml:"after" doc:"\"2m\" sends only what is still waiting or unseen by then"`
}

// Topic splits the URL into the server's address and the topic. Both are "" if it is not valid.
func (n Ntfy) Topic() (server, topic string) {
	u, err := url.Parse(strings.TrimSuffix(n.URL, "/"))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return "", ""
	}
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	u.Path, topic = path.Split(u.Path)
	if topic == "" || len(topic) > 64 || strings.Trim(topic, allowed) != "" {
		return "", ""
	}
	return u.String(), topic
}

func (n *Ntfy) normalize(c *Config) error {
	var tokenErr error
	if n.TokenFile != "" {
		tokenErr = c.expandPath("notify.ntfy.token_file", &n.TokenFile)
	}
	_, topic := n.Topic()
	return cmp.Or(tokenErr,
		require("notify.ntfy.url", n.URL == "" || topic != "",
			"must be a server and a topic, such as https://ntfy.example.com/agents; a token goes in token_file"),
		require("notify.ntfy.after", n.After >= 0, "must not be negative"))
}
