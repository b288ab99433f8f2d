package gemini

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"reconciler/observers/screens"
)

// Screen implements screens.Evidence.
type Screen struct {
	trust    Trust
	settings screens.Settings[struct {
		Security struct {
			Auth        struct{ SelectedType string }
			FolderTrust struct{ Enabled *bool }
		}
		HooksConfig struct{ Enabled *bool }
		Hooks       json.RawMessage
		Projects    map[string]string
	}]
}

// Asks cannot go by the trust file alone, since a variable that we do not read also gives trust.
// Gemini runs no hooks in a folder without it, so ours must have been installed and stayed silent.
func (o *Screen) Asks(s screens.Start) bool {
	path := filepath.Join(s.Root, "settings.json")
	settings, ok := o.settings.Load(path)
	if !ok {
		return false
	}
	if s.Hooked {
		others := []string{filepath.Join(s.Dir, ".gemini", "settings.json")}
		for _, folder := range []string{"/etc/gemini-cli", "/Library/Application Support/GeminiCli"} {
			others = append(others, filepath.Join(folder, "settings.json"), filepath.Join(folder, "system-defaults.json"))
		}
		return settings.Security.Auth.SelectedType == "" && !slices.ContainsFunc(others, func(path string) bool {
			other, ok := o.settings.Load(path)
			return !ok || other.Security.Auth.SelectedType != ""
		})
	}
	file, err := os.Stat(path)
	if err != nil || !bytes.Contains(settings.Hooks, []byte("reconciler")) || file.ModTime().After(s.Started) || isOff(settings.HooksConfig.Enabled) ||
		isOff(settings.Security.FolderTrust.Enabled) || slices.Contains(s.Args, "--skip-trust") || !o.trust.Lacks(s) {
		return false
	}
	// Its first hook would have run when it opened the session's log.
	projects, _ := o.settings.Load(filepath.Join(s.Root, "projects.json"))
	chats, err := os.Stat(filepath.Join(s.Root, "tmp", projects.Projects[s.Dir], "chats"))
	return err == nil && s.Settled(chats.ModTime())
}

func isOff(setting *bool) bool { return setting != nil && !*setting }

// Trust reads trustedFolders.json, which Qwen Code has too.
type Trust struct {
	rules screens.Settings[map[string]string]
}

// Lacks reports whether the file has no answer for the folder, not even a no.
func (t *Trust) Lacks(s screens.Start) bool {
	rules, ok := t.rules.Load(filepath.Join(s.Root, "trustedFolders.json"))
	for folder, rule := range rules {
		if rule == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if s.Within(folder) {
			return false
		}
	}
	return ok
}
