package copilot

import (
	"bytes"
	"path/filepath"
	"slices"

	"reconciler/observers/screens"
	"reconciler/reconcile/system/tail"
)

// Screen implements screens.Evidence.
type Screen struct {
	settings screens.Settings[struct{ TrustedFolders []string }]
	logs     tail.Cache[bool]
}

// Asks also needs Copilot's own log, since trust for one session is stored nowhere. That log
// stops after the session's policy, and goes on to the login once the folder is trusted.
func (o *Screen) Asks(s screens.Start) bool {
	config, ok := o.settings.Load(filepath.Join(s.Root, "config.json"))
	if !ok || s.Hooked || slices.ContainsFunc(config.TrustedFolders, s.Within) {
		return false
	}
	held, modified, err := o.logs.Read(s.OpenFile("process-*.log"), func(log *tail.Log) bool {
		text := log.End()
		return len(text) < tail.Reach && bytes.Contains(text, []byte("session policy applied")) && !bytes.Contains(text, []byte("initial_auth"))
	})
	return err == nil && held && s.Settled(modified)
}
