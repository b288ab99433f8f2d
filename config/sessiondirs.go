package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// SessionDirs returns the folders, or the databases, that hold a tool's sessions and that exist. Two
// names for one count once. projects are folders that it has run in, whose own settings may name more.
// The errors are those of FindRoots.
func (c *Config) SessionDirs(tool *catalogue.Tool, projects ...string) (dirs []string, errs []error) {
	roots, errs := c.FindRoots(tool)
	var seen []os.FileInfo
	for _, dir := range c.namedSessionDirs(tool, roots, projects) {
		info, err := fileio.Stat(dir)
		if err != nil && !fileio.Missing(err) {
			errs = append(errs, err)
		}
		if err == nil && !slices.ContainsFunc(seen, func(s os.FileInfo) bool { return os.SameFile(s, info) }) {
			dirs, seen = append(dirs, dir), append(seen, info)
		}
	}
	return dirs, errs
}

// SessionDir returns where a tool that runs with a root, and in a project if one is given, puts a new session.
func (c *Config) SessionDir(tool *catalogue.Tool, root string, project ...string) string {
	return c.namedSessionDirs(tool, []string{root}, project)[0]
}

func (c *Config) namedSessionDirs(tool *catalogue.Tool, roots, projects []string) (dirs []string) {
	for _, pattern := range tool.Home.Sessions {
		first, rest, _ := strings.Cut(pattern, "/")
		var bases []string
		switch first {
		case "{root}":
			bases = roots
		case "{setting}":
			bases = c.settingDirs(tool.Home.Setting, roots, projects)
		default:
			bases = []string{c.Env.Expand(first)}
		}
		for _, base := range bases {
			if base != "" {
				dirs = append(dirs, filepath.Join(base, os.Expand(rest, c.Env.Get)))
			}
		}
	}
	return dirs
}

func (c *Config) settingDirs(setting catalogue.Setting, roots, projects []string) (dirs []string) {
	add := func(file string, projects ...string) {
		dir := readSetting(file, setting.Key)
		switch {
		case dir == "":
		case filepath.IsAbs(dir) || dir[0] == '~' || dir[0] == '$':
			dirs = append(dirs, c.Env.Expand(strings.NewReplacer("${", "$", "}", "").Replace(dir)))
		default:
			for _, project := range projects {
				dirs = append(dirs, filepath.Join(project, dir))
			}
		}
	}
	projects = slices.DeleteFunc(slices.Clone(projects), func(dir string) bool { return !filepath.IsAbs(dir) })
	for _, project := range projects {
		if _, err := fileio.Stat(project); err == nil { // it may hang
			add(filepath.Join(project, setting.ProjectFile), project)
		}
	}
	for _, root := range roots {
		add(filepath.Join(root, setting.File), projects...)
	}
	return dirs
}

// readSetting returns a string from a TOML file, or a JSON file that may have comments, or "".
func readSetting(file, key string) string {
	data, _ := fileio.Read(file, fileio.Small)
	if filepath.Ext(file) == ".toml" {
		var value any
		_ = toml.Unmarshal(data, &value) // a file that does not parse names no folder
		for name := range strings.SplitSeq(key, ".") {
			table, _ := value.(map[string]any)
			value = table[name]
		}
		text, _ := value.(string)
		return text
	}
	document, err := hujson.Parse(fileio.TrimBOM(data))
	if err != nil {
		return ""
	}
	if found := document.Find("/" + strings.ReplaceAll(key, ".", "/")); found != nil {
		if text, ok := found.Value.(hujson.Literal); ok && text.Kind() == '"' {
			return text.String()
		}
	}
	return ""
}
