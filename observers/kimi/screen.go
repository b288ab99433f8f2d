package kimi

import (
	"os"
	"path/filepath"
	"time"

	"reconciler/observers/screens"
	"reconciler/reconcile/system/fileio"
)

// Screen implements screens.Evidence.
type Screen struct {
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
	file, _ := o.settings.Load(filepath.Join(s.Root, "workspaces.json"))
	for key, workspace := range file.Workspaces {
		if workspace.Root == s.Dir && workspace.OpenedAt.After(s.Started) {
			_, err := os.Stat(filepath.Join(s.Root, "workspace-trust", key))
			return fileio.Missing(err)
		}
	}
	return false
}
