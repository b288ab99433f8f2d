package screens

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/tail"
)

// geminiAsks cannot go by the trust file alone, since a variable that we do not read also gives trust.
// Gemini runs no hooks in a folder without it, so ours must have been installed and stayed silent.
func (o *Observer) geminiAsks(s start) bool {
	settings, ok := o.load(filepath.Join(s.root, "settings.json"))
	if !ok {
		return false
	}
	if s.hooked {
		others := []string{filepath.Join(s.dir, ".gemini", "settings.json")}
		for _, folder := range []string{"/etc/gemini-cli", "/Library/Application Support/GeminiCli"} {
			others = append(others, filepath.Join(folder, "settings.json"), filepath.Join(folder, "system-defaults.json"))
		}
		return settings.Security.Auth.SelectedType == "" && !slices.ContainsFunc(others, func(path string) bool {
			other, ok := o.load(path)
			return !ok || other.Security.Auth.SelectedType != ""
		})
	}
	if !settings.hasHooks || settings.modified.After(s.started) || isOff(settings.HooksConfig.Enabled) ||
		isOff(settings.Security.FolderTrust.Enabled) || slices.Contains(s.args, "--skip-trust") || !o.lacksTrustRule(s) {
		return false
	}
	// Its first hook would have run when it opened the session's log.
	projects, _ := o.load(filepath.Join(s.root, "projects.json"))
	chats, err := os.Stat(filepath.Join(s.root, "tmp", projects.Projects[s.dir], "chats"))
	return err == nil && s.settled(chats.ModTime())
}

// qwenAsks knows only the trust screen, which is off unless the user turns it on. Qwen takes a login
// from variables that we do not read.
func (o *Observer) qwenAsks(s start) bool {
	settings, _ := o.load(filepath.Join(s.root, "settings.json"))
	enabled := settings.Security.FolderTrust.Enabled
	return enabled != nil && *enabled && o.lacksTrustRule(s)
}

func isOff(setting *bool) bool { return setting != nil && !*setting }

// lacksTrustRule reports whether Gemini's or Qwen's trust file has no answer for the folder, not even a no.
func (o *Observer) lacksTrustRule(s start) bool {
	file, ok := o.load(filepath.Join(s.root, "trustedFolders.json"))
	for folder, rule := range file.rules {
		if rule == "TRUST_PARENT" {
			folder = filepath.Dir(folder)
		}
		if covers(folder, s.dir) {
			return false
		}
	}
	return ok
}

// covers ignores case, as the tools do on macOS.
func covers(folder, dir string) bool {
	return fileio.Within(strings.ToLower(fileio.RealPath(folder)), strings.ToLower(dir))
}

// openFile returns the first of a process's open files whose name matches a pattern, or "".
func (s start) openFile(pattern string) string {
	for _, path := range s.view.Processes.OpenFiles(s.PID) {
		if ok, _ := filepath.Match(pattern, filepath.Base(path)); ok {
			return path
		}
	}
	return ""
}

// copilotAsks also needs Copilot's own log, since trust for one session is stored nowhere. That log
// stops after the session's policy, and goes on to the login once the folder is trusted.
func (o *Observer) copilotAsks(s start) bool {
	config, ok := o.load(filepath.Join(s.root, "config.json"))
	if !ok || s.hooked || slices.ContainsFunc(config.TrustedFolders, func(folder string) bool { return covers(folder, s.dir) }) {
		return false
	}
	held, modified, err := o.copilotLogs.Read(s.openFile("process-*.log"), func(log *tail.Log) bool {
		text := log.End()
		return len(text) < tail.Reach && bytes.Contains(text, []byte("session policy applied")) && !bytes.Contains(text, []byte("initial_auth"))
	})
	return err == nil && held && s.settled(modified)
}

// kimiAsks relies on Kimi's exiting if it is refused trust. It lists the folder before it asks, and
// opens its log afterwards, or at once for a headless run.
func (o *Observer) kimiAsks(s start) bool {
	if s.hooked || s.openFile("kimi-code.log") != "" {
		return false
	}
	file, _ := o.load(filepath.Join(s.root, "workspaces.json"))
	for key, workspace := range file.Workspaces {
		if workspace.Root == s.dir && workspace.OpenedAt.After(s.started) {
			_, err := os.Stat(filepath.Join(s.root, "workspace-trust", key))
			return fileio.Missing(err)
		}
	}
	return false
}

// grokAsks finds an interface that has started and has never had a session. Grok opens one as soon as
// it has a login and trust.
func (o *Observer) grokAsks(s start) bool {
	if s.openFile("events.jsonl") != "" || slices.Contains(s.args, "dashboard") {
		return false
	}
	own := fmt.Appendf(nil, `"pid":%d,`, s.view.Processes.OwnPID(s.PID))
	// All of Grok's processes share this log, so each has its own cache.
	shownAt, _, err := o.grokLogs.At(string(own)).Read(s.openFile("unified.jsonl"), func(log *tail.Log) time.Time {
		for text := range log.Backward() {
			var line struct {
				Time    tail.Time `json:"ts"`
				Message string    `json:"msg"`
				Session string    `json:"sid"`
			}
			switch {
			case !bytes.Contains(text, own) || !tail.Decode(text, &line):
			case line.Session != "":
				return time.Time{}
			case line.Message == "pager started":
				return line.Time.Time
			}
		}
		return time.Time{}
	})
	return err == nil && s.settled(shownAt)
}
