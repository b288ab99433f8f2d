package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
)

// Fleet holds the settings for one list across machines. With no URL, nothing connects anywhere.
type Fleet struct {
	URL       Servers  `toml:"url" doc:"NATS servers, with commas between; empty turns the fleet off"`
	Repos     []string `toml:"repos" doc:"whose agents are published: owner/name or owner/*; empty publishes none"`
	Names     bool     `toml:"names" doc:"publish the names of agents too"`
	Usage     bool     `toml:"usage" doc:"publish their model, context, tokens, cost, tasks and rate limit too"`
	Bucket    string   `toml:"bucket" doc:"the key-value bucket"`
	Host      string   `toml:"host" doc:"this machine's name in the fleet; empty takes the host name"`
	Heartbeat Duration `toml:"heartbeat" doc:"a host that misses three is unreachable"`
	Replicas  int      `toml:"replicas" doc:"of a bucket that this host makes; 0 is 3 in a cluster, else 1"`
	BucketMiB int      `toml:"bucket_mib" doc:"the size limit of a bucket that this host makes"`
	Creds     string   `toml:"creds" doc:"a NATS credentials file"`
	NKey      string   `toml:"nkey" doc:"a file that holds an NKey seed"`
	TLSCA     string   `toml:"tls_ca" doc:"the authority that signed the server's certificate"`
	TLSCert   string   `toml:"tls_cert" doc:"this host's certificate"`
	TLSKey    string   `toml:"tls_key" doc:"its private key"`
}

// The bounds on fleet.heartbeat, and on a host's name in bytes.
const (
	minHeartbeat = 100 * time.Millisecond
	MaxHeartbeat = 10 * time.Minute
	maxHostName  = 253
)

// defaultFleet has a bucket of the most that a reader takes.
func defaultFleet() Fleet {
	return Fleet{Bucket: "reconciler", Heartbeat: Duration(15 * time.Second), BucketMiB: 64}
}

// Name returns this machine's name in the fleet. Host names ignore case, and keys do not.
func (f Fleet) Name() string {
	if f.Host != "" {
		return strings.ToLower(f.Host)
	}
	return strings.ToLower(hostName())
}

func (f *Fleet) normalize(c *Config) error {
	urlKey, hostKey := "fleet.url", "fleet.host"
	if value := c.Env.Get("RECONCILER_FLEET_URL"); value != "" {
		f.URL, urlKey = Servers(value), "RECONCILER_FLEET_URL"
	}
	if value := c.Env.Get("RECONCILER_FLEET_HOST"); value != "" {
		f.Host, hostKey = value, "RECONCILER_FLEET_HOST"
	}
	if _, _, err := f.URL.Split(); err != nil {
		return fmt.Errorf("%s: %w", urlKey, err)
	}
	const bucketLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	heartbeat := time.Duration(f.Heartbeat)
	return cmp.Or(
		checkRepos("fleet.repos", f.Repos),
		require("fleet.bucket", f.Bucket != "" && len(f.Bucket) <= 64 && strings.Trim(f.Bucket, bucketLetters) == "",
			"must be 1 to 64 of a-z, A-Z, 0-9, - and _"),
		require(hostKey, f.URL == "" || IsHostName(f.Name()), fmt.Sprintf("must be 1 to %d bytes with no control character", maxHostName)),
		require("fleet.heartbeat", heartbeat >= minHeartbeat && heartbeat <= MaxHeartbeat, fmt.Sprintf("must be from %s to %s", minHeartbeat, MaxHeartbeat)),
		require("fleet.replicas", f.Replicas >= 0 && f.Replicas <= 5, "must be from 0 to 5"),
		require("fleet.bucket_mib", f.BucketMiB >= 1 && f.BucketMiB <= 1024, "must be from 1 to 1024"),
		require("fleet.nkey", f.NKey == "" || f.Creds == "", "cannot be set together with fleet.creds"),
		require("fleet.tls_key", (f.TLSKey == "") == (f.TLSCert == ""), "and fleet.tls_cert must be set together"),
		f.expandFiles(c),
	)
}

// IsHostName reports whether name is valid for a machine in a fleet.
func IsHostName(name string) bool {
	return name != "" && len(name) <= maxHostName && agent.Printable(name) == name
}

// FleetFile is a setting that names a file of keys or certificates.
type FleetFile struct {
	Key  string
	Path *string
}

// Files returns the file settings that are not empty.
func (f *Fleet) Files() []FleetFile {
	return slices.DeleteFunc([]FleetFile{
		{"fleet.creds", &f.Creds}, {"fleet.nkey", &f.NKey}, {"fleet.tls_ca", &f.TLSCA}, {"fleet.tls_cert", &f.TLSCert}, {"fleet.tls_key", &f.TLSKey},
	}, func(file FleetFile) bool { return *file.Path == "" })
}

// expandFiles does not repeat a bad value, which may be the secret itself in place of its file.
func (f *Fleet) expandFiles(c *Config) error {
	for _, file := range f.Files() {
		if c.expandPath(file.Key, file.Path) != nil {
			return fmt.Errorf("%s: must name a file, by an absolute path or one that starts with ~/", file.Key)
		}
	}
	return nil
}

// Servers is a list of NATS URLs with commas between. It may hold a password or a token.
type Servers string

// Split separates the addresses from the login (a user and password, or a token) that they share.
// Neither the addresses nor the error contain a secret, so both are safe to print.
func (s Servers) Split() (addresses []string, login *url.Userinfo, err error) {
	if s == "" {
		return nil, nil, nil
	}
	for text := range strings.SplitSeq(string(s), ",") {
		u, err := url.Parse(strings.TrimSpace(text))
		// A bare / ? or # in a password ends the authority early, and leaves the @ further on.
		if err != nil || !slices.Contains([]string{"nats", "tls", "ws", "wss"}, u.Scheme) || u.Hostname() == "" ||
			strings.Contains(u.Path, "@") || u.RawQuery != "" || u.Fragment != "" {
			return nil, nil, errors.New("must be like nats://HOST:4222 or tls://USER:PASSWORD@HOST:4222, with any , / ? # or % in a password percent-encoded")
		}
		if login != nil && u.User != nil && login.String() != u.User.String() {
			return nil, nil, errors.New("every server must have the same user and password, or token")
		}
		login, u.User = cmp.Or(login, u.User), nil
		addresses = append(addresses, u.String())
	}
	return addresses, login, nil
}

// Redacted returns the addresses, with a mark in place of any user, password or token.
func (s Servers) Redacted() string {
	addresses, login, _ := s.Split()
	text := strings.Join(addresses, ",")
	if login != nil {
		return strings.Replace(text, "://", "://REDACTED@", 1)
	}
	return text
}
