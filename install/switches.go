package install

import (
	"fmt"
	"path/filepath"
	"strings"

	"howett.net/plist"

	"reconciler/install/edit"
	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// Blocker is a setting of a tool's own that keeps it from running what is installed.
type Blocker struct {
	// Setting says what is set where, and Fix how to change it.
	Setting, Fix string
}

// Blockers returns the blockers that are set in a root.
func (p *Plan) Blockers(tool *catalogue.Tool, root string) []Blocker {
	found := p.secondCopies(tool, root)
	for _, s := range tool.Hooks.Switches {
		if version := p.Version(tool.Name); s.Before != "" && (version == "" || catalogue.CompareVersions(version, s.Before) >= 0) {
			continue
		}
		if path, off := isSwitchedOff(s, root, p.Config.Env.Get("USER")); off {
			path = p.Config.Env.Abbreviate(path)
			setting := fmt.Sprintf("%s is %t in %s", s.Key, s.Off, path)
			if s.OffUnlessSet {
				setting = fmt.Sprintf("%s is not %t in %s", s.Key, !s.Off, path)
			}
			found = append(found, Blocker{setting, fmt.Sprintf("set %s to %t there", s.Key, !s.Off)})
		}
	}
	if enable := tool.Plugin.Enable; enable.File != "" {
		path := filepath.Join(root, enable.File)
		if settings, _ := fileio.ReadOptional(path, fileio.Large); refusesPlugin(enable, settings) {
			found = append(found, Blocker{
				fmt.Sprintf("%s.%s lists %s in %s", enable.Section, enable.Disabled, enable.Name, p.Config.Env.Abbreviate(path)),
				"take it off that list and run `reconciler once`",
			})
		}
	}
	if tool.Hooks.TrustFile != "" {
		found = append(found, p.untrusted(tool, root)...)
	}
	return found
}

// isSwitchedOff reports whether a switch turns hooks off, and the file in which to change it.
func isSwitchedOff(s catalogue.Switch, root, user string) (path string, off bool) {
	path, off = filepath.Join(root, s.Files[0]), s.OffUnlessSet
	for _, name := range s.Files {
		files := []string{filepath.Join(root, name)}
		if filepath.IsAbs(name) {
			files, _ = filepath.Glob(strings.ReplaceAll(name, "$USER", user)) // a bad pattern matches nothing
		}
		for _, file := range files {
			if value, set := boolSetting(file, s.Key); set {
				path, off = file, value == s.Off
			}
		}
	}
	return path, off
}

// boolSetting returns the boolean at a dotted key. A file that does not parse sets nothing.
func boolSetting(path, key string) (value, set bool) {
	data, _ := fileio.ReadOptional(path, fileio.Large)
	keys := strings.Split(key, ".")
	var found any
	switch filepath.Ext(path) {
	case ".toml":
		_, _ = fileio.DecodeTOML(string(data), &found)
	case ".plist":
		_, _ = plist.Unmarshal(data, &found)
	default:
		text := edit.JSONValue(data, keys)
		return text == "true", text == "true" || text == "false"
	}
	for _, key := range keys {
		table, _ := found.(map[string]any)
		found = table[key]
	}
	value, set = found.(bool)
	return value, set
}
