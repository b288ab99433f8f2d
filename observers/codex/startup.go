package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/worktree"
)

// asksWithin is how long a terminal may have no thread before we look for a screen that holds it up.
const asksWithin = 5 * time.Second

// withoutThread reports the terminals that have no thread and whose state is known anyway: a headless
// run that keeps no log, and a terminal at the login or folder trust screen.
func (r root) withoutThread(view *reconcile.View, terminals []*terminal) []agent.Observation {
	var observations []agent.Observation
	for _, t := range terminals {
		if t.shows != nil || !t.usesRoot {
			continue
		}
		o := agent.Observation{
			Tool: tool, Source: agent.Logs, Since: t.started, UpdatedAt: view.Now, Details: agent.Details{Dir: t.dir},
			Process: process.Identity(scan.Launcher(view.Processes, t.Match).Info),
		}
		switch {
		case t.headless:
			o.State = agent.Working
		case view.Now.Sub(t.started) >= asksWithin && r.asksAtStart(t.dir, view.Processes.Args(t.PID)):
			o.Status = agent.Status{State: agent.NeedsInput, WaitingFor: agent.Question}
		default:
			continue
		}
		observations = append(observations, o)
	}
	return observations
}

// settings are the parts of config.toml that decide what Codex asks before it opens a thread.
type settings struct {
	Provider        string `toml:"model_provider"`
	Profile         string `toml:"profile"`
	CredentialStore string `toml:"cli_auth_credentials_store"`
	Projects        map[string]struct {
		Trust string `toml:"trust_level"`
	} `toml:"projects"`
}

// asksAtStart reports whether Codex's files show that it must ask for a login or for trust in dir.
// Either answer is saved at once.
func (r root) asksAtStart(dir string, args []string) bool {
	var s settings
	data, err := fileio.ReadOptional(filepath.Join(r.dir, "config.toml"), fileio.Small)
	if err == nil {
		_, err = fileio.DecodeTOML(string(fileio.TrimBOM(data)), &s)
	}
	return err == nil && (r.needsLogin(s, args) || needsTrust(s, dir))
}

func (r root) needsLogin(s settings, args []string) bool {
	maySetProvider := func(arg string) bool {
		flag, _, _ := strings.Cut(arg, "=")
		return slices.Contains([]string{"-c", "--config", "-p", "--profile", "--oss"}, flag)
	}
	if cmp.Or(s.Provider, "openai") != "openai" || s.Profile != "" || slices.ContainsFunc(args, maySetProvider) {
		return false
	}
	_, err := os.Stat(filepath.Join(r.dir, "auth.json")) // never opened
	return cmp.Or(s.CredentialStore, "file") == "file" && fileio.Missing(err)
}

// needsTrust follows Codex: it asks only in a git checkout, and an answer for the folder, its checkout
// or the main checkout counts.
func needsTrust(s settings, dir string) bool {
	repo, err := worktree.NewResolver(nil).Repository(dir)
	if err != nil {
		return false
	}
	for project, entry := range s.Projects {
		if entry.Trust != "" && (project == dir || project == repo.Main || fileio.Within(project, dir) && isCheckout(project)) {
			return false
		}
	}
	return true
}

func isCheckout(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}
