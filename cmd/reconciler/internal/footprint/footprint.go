// Package footprint lists what reconciler keeps on a machine besides hooks and plugins,
// and removes it. Whatever the user may have written or linked is listed and kept.
package footprint

import (
	"os"
	"path/filepath"
	"slices"

	"reconciler/cmd/reconciler/internal/tmuxsetup"
	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile/follow/metrics"
	"reconciler/reconcile/system/fileio"
)

// Item is a file, a folder or a line of a file.
type Item struct {
	What, Path string
	// Kept says why it is not ours to remove. Remove is nil then.
	Kept   string
	Remove func() error
}

// Config returns the config file, and whatever else is in its folder. named says that cfg's file was
// named by a flag or a variable.
func Config(cfg *config.Config, named bool) []Item {
	const what = "config"
	var items []Item
	dir := configDir(cfg.Env)
	path := filepath.Join(dir, configName)
	if named, _ := filepath.Abs(cfg.Path); named != path && exists(named) {
		items = append(items, Item{What: what, Path: named, Kept: "you named this file"})
	}
	ours := layout{configName, "." + configName + ".reconciler-tmp-*"}
	switch {
	case !exists(path):
	case isLink(path) || isLink(dir) || isLink(filepath.Dir(dir)):
		items = append(items, Item{What: what, Path: path, Kept: "a link leads to " + fileio.RealPath(path)})
	case named && fileio.RealPath(cfg.Path) == fileio.RealPath(path):
		items = append(items, Item{What: what, Path: path, Kept: "you named this file"})
	default:
		items = append(items, Item{What: what, Path: path, Remove: func() error { return ours.remove(dir) }})
	}
	if stateIsWithConfig(cfg.Env) {
		return items // State lists the rest
	}
	return append(items, withoutConfig(ours.others(dir), dir)...)
}

const configName = "config.toml"

func configDir(env config.Env) string { return env.Expand("$XDG_CONFIG_HOME/reconciler") }

func stateIsWithConfig(env config.Env) bool {
	return fileio.RealPath(env.StateDir()) == fileio.RealPath(configDir(env))
}

// withoutConfig leaves out the config file, which has an item of its own.
func withoutConfig(items []Item, dir string) []Item {
	return slices.DeleteFunc(items, func(item Item) bool { return item.Path == filepath.Join(dir, configName) })
}

// Metrics returns the metrics file, if it holds our metrics.
func Metrics(cfg *config.Config) []Item {
	path := cfg.Metrics.Textfile
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 || metrics.Check(path) != nil {
		return nil
	}
	return []Item{{What: "metrics", Path: path, Remove: func() error { return os.Remove(path) }}}
}

// Tmux returns the lines of tmux configs that run `reconciler tmux`.
func Tmux(env config.Env) []Item {
	var items []Item
	for _, line := range tmuxsetup.FindLines(env) {
		item := Item{What: "tmux line", Path: line.Path, Kept: "you wrote this line"}
		if line.Ours {
			item.Kept, item.Remove = "", func() error { return tmuxsetup.RemoveLine(line.Path) }
		}
		items = append(items, item)
	}
	return items
}

// Service returns the service's file, and the user's additions to a systemd unit. It has no Remove,
// since that takes the service manager.
func Service(path string) []Item {
	var items []Item
	if held, _ := fileio.ReadOptional(path, fileio.Small); held != nil {
		items = append(items, Item{What: "service", Path: path})
		if _, ours := install.MarkedVersion(held); !ours {
			items[0].Kept = notOurs
		}
	}
	if exists(path + ".d") {
		items = append(items, Item{What: "service settings", Path: path + ".d", Kept: notOurs})
	}
	return items
}

const notOurs = "reconciler did not write it"
