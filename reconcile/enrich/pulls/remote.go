package pulls

import (
	"net/url"
	"strings"

	"reconciler/reconcile/system/worktree"
)

// remote is a repository on a host, without the user and password that its address may have.
type remote struct {
	host, owner, name string
	// ssh means that host may be an alias in the user's ssh config.
	ssh bool
}

func parseRemote(address string) (r remote, usable bool) {
	r.owner, r.name, _ = strings.Cut(worktree.RepoName(address), "/")
	if strings.Contains(address, "://") {
		parsed, err := url.Parse(address)
		if err != nil {
			return remote{}, false
		}
		r.host, r.ssh = parsed.Hostname(), strings.Contains(parsed.Scheme, "ssh")
	} else {
		login, _, _ := strings.Cut(address, ":")
		r.host, r.ssh = login[strings.LastIndex(login, "@")+1:], true
	}
	if r.name == "" || !isHostName(r.host) {
		return remote{}, false
	}
	return r, true
}

// isHostName also keeps a host from being read as a program's option.
func isHostName(text string) bool {
	return text != "" && text[0] != '-' && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
}

// canonicalHost returns the name under which gh knows a host. ssh.github.com serves ssh on port 443.
func canonicalHost(host string) string {
	host = strings.ToLower(host)
	if host == "ssh.github.com" || host == "www.github.com" {
		return "github.com"
	}
	return host
}
