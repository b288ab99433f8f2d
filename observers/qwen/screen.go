package qwen

import (
	"path/filepath"

	"reconciler/observers/gemini"
	"reconciler/observers/screens"
)

// Screen implements screens.Evidence.
type Screen struct {
	trust    gemini.Trust
	settings screens.Settings[struct {
		Security struct{ FolderTrust struct{ Enabled *bool } }
	}]
}

// Asks knows only the trust screen, which is off unless the user turns it on. Qwen takes a login
// from variables that we do not read.
func (o *Screen) Asks(s screens.Start) bool {
	settings, _ := o.settings.Load(filepath.Join(s.Root, "settings.json"))
	enabled := settings.Security.FolderTrust.Enabled
	return enabled != nil && *enabled && o.trust.Lacks(s)
}
