// Package footprint lists what reconciler keeps on a machine besides hooks and plugins,
// and removes it. Whatever the user may have written or linked is listed and kept.
package footprint

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"reconciler/cmd/reconciler/internal/tmuxsetup"
	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile/fileio"
	"reconciler/reconcile/metrics"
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
	path := cfg.Env.Expand("$XDG_CONFIG_HOME/reconciler/config.toml")
	dir := filepath.Dir(path)
	if named, _ := filepath.Abs(cfg.Path); named != path && exists(named) {
		items = append(items, Item{What: what, Path: named, Kept: "you named this file"})
	}
	ours := func(name string) bool { return name == "config.toml" || matches(".config.toml.reconciler-tmp-*", name) }
	switch {
	case !exists(path):
	case isLink(path) || isLink(dir) || isLink(filepath.Dir(dir)):
		items = append(items, Item{What: what, Path: path, Kept: "a link leads to " + fileio.RealPath(path)})
	case named && fileio.RealPath(cfg.Path) == fileio.RealPath(path):
		items = append(items, Item{What: what, Path: path, Kept: "you named this file"})
	default:
		items = append(items, Item{What: what, Path: path, Remove: func() error { return removeFrom(dir, ours) }})
	}
	return append(items, others(dir, ours)...)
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

// others returns what a folder of ours holds that we did not write.
func others(dir string, ours func(name string) bool) []Item {
	var items []Item
	entries, _ := os.ReadDir(dir) // removing reports a folder that cannot be read
	for _, entry := range entries {
		if !ours(entry.Name()) {
			items = append(items, Item{What: "other file", Path: filepath.Join(dir, entry.Name()), Kept: notOurs})
		}
	}
	return items
}

// removeFrom removes our entries from a folder, and then the folder if it is empty. It follows no link in it.
func removeFrom(dir string, ours func(name string) bool) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !ours(entry.Name()) }) {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	_ = syscall.Rmdir(dir) // it stays if it holds other files, or is a link
	return err
}

func matches(pattern, name string) bool {
	matched, _ := filepath.Match(pattern, name) // the patterns are valid
	return matched
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
