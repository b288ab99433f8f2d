package kimi

import (
	"bytes"
	"os"
	"path/filepath"
	"time"

	"reconciler/observers/logs"
	"reconciler/observers/screens"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/scan"
	"reconciler/reconcile/system/tail"

	"reconciler/reconcile/system/fileio"
)

// Screen implements screens.Evidence.
type Screen struct {
	configs  tail.Cache[bool]
	settings screens.Settings[struct {
		Workspaces map[string]struct {
			Root     string
			OpenedAt time.Time `json:"last_opened_at"`
		}
	}]
}

// Asks relies on Kimi's exiting if it is refused trust. It lists the folder before it asks, and
// opens its log afterwards, or at once for a headless run.
func (o *Screen) Asks(s screens.Start) bool {
	if s.Hooked || s.OpenFile("kimi-code.log") != "" {
		return false
	}
	opened, trusted := o.workspace(s.Root, s.Dir, s.Started)
	return opened && !trusted
}

// workspace reports whether a process that started then has opened a folder, and whether that is trusted.
func (o *Screen) workspace(root, dir string, started time.Time) (opened, trusted bool) {
	file, _ := o.settings.Load(filepath.Join(root, "workspaces.json"))
	for key, workspace := range file.Workspaces {
		if workspace.Root == dir && workspace.OpenedAt.After(started) {
			_, err := os.Stat(filepath.Join(root, "workspace-trust", key))
			return true, !fileio.Missing(err)
		}
	}
	return false, false
}

// findUnprompted reports a terminal that is past the trust screen and has loaded our hooks, but has run
// none. The first one comes with the first prompt.
func (o *Screen) findUnprompted(l *logs.Observer, view *reconcile.View, match scan.Match, _ []scan.Match) []agent.Observation {
	table := view.Processes
	roots := append(scan.OtherRoots(table, []scan.Match{match}, nil), l.Roots(match.Tool.Name)...)
	if !logs.IsTerminal(table, match) || len(roots) == 0 {
		return nil
	}
	started := table.StartedAt(match.Info)
	_, trusted := o.workspace(roots[0], table.Dir(match.PID), started)
	hasHooks, modified, _ := o.configs.Read(filepath.Join(roots[0], match.Tool.Hooks.File), func(file *tail.Log) bool {
		return bytes.Contains(file.End(), []byte("reconciler/hook"))
	})
	if !trusted || !hasHooks || modified.After(started.Add(scan.StartGrain)) {
		return nil
	}
	return []agent.Observation{logs.Unprompted(table, match)}
}
