package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// DefaultWebAddress is where `reconciler web` listens unless it is told otherwise.
const DefaultWebAddress = "127.0.0.1:7878"

// Web holds the settings for the web page.
type Web struct {
	Listen    string `toml:"listen" doc:"such as \"127.0.0.1:7878\": the service then serves the page"`
	PublicURL string `toml:"public_url" doc:"the page's address as your phone reaches it, for links and pairing"`
	Cert      string `toml:"cert" doc:"a PEM certificate, needed with key for any address but loopback"`
	Key       string `toml:"key" doc:"its PEM key"`
	Fleet     bool   `toml:"fleet" doc:"show other hosts' agents too"`
}

func (w *Web) normalize(c *Config) error {
	if (w.Cert == "") != (w.Key == "") {
		return errors.New("web.cert and web.key: give both or neither")
	}
	if w.Cert != "" {
		if err := cmp.Or(c.expandPath("web.cert", &w.Cert), c.expandPath("web.key", &w.Key)); err != nil {
			return err
		}
	}
	if w.PublicURL != "" {
		u, err := url.Parse(strings.TrimSuffix(w.PublicURL, "/"))
		if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || *u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
			return errors.New("web.public_url: must be a scheme and a host with no path, such as https://box.example.ts.net")
		}
		// As a browser writes an origin.
		w.PublicURL = u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	}
	if w.Listen == "" {
		return nil
	}
	if err := w.CheckAddress(w.Listen); err != nil {
		return fmt.Errorf("web.listen: %w", err)
	}
	return nil
}

// CheckAddress reports why the page may not be served at an address.
func (w Web) CheckAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return fmt.Errorf("%q is not a host and a port, such as %s", address, DefaultWebAddress)
	}
	if !IsLoopback(host) && w.Cert == "" {
		return fmt.Errorf("%s is not a loopback address, so it needs cert and key under [web]; or keep to loopback, behind ssh -L or tailscale serve", address)
	}
	return nil
}

// IsLoopback reports whether a host name or IP address always means this machine.
func IsLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

// URL returns the page's address when it is served at a local address: PublicURL, if that is set.
func (w Web) URL(address string) string { return cmp.Or(w.PublicURL, w.LocalURL(address)) }

// LocalURL returns the page's address on this machine.
func (w Web) LocalURL(address string) string {
	host, port, _ := net.SplitHostPort(address)
	if ip, _ := netip.ParseAddr(host); host == "" || ip.IsUnspecified() {
		host = "localhost"
	}
	if w.Cert != "" {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

// AgentURL returns the address of an agent's page for another device, without the token, or "" if
// none is known.
func (w Web) AgentURL(id string) string {
	host, _, _ := net.SplitHostPort(w.Listen)
	ip, _ := netip.ParseAddr(host)
	if w.PublicURL == "" && (host == "" || ip.IsUnspecified() || IsLoopback(host)) {
		return ""
	}
	return w.URL(w.Listen) + "/#/agent/" + id
}
