package install

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"reconciler/reconcile/system/fileio"
	"reconciler/resources/catalogue"
)

// secondCopies finds copies of our plugin that the tool loads beside the one that we install. They are
// the user's, so they are reported and left alone.
func (p *Plan) secondCopies(tool *catalogue.Tool, root string) []Blocker {
	var found []Blocker
	ours := slices.Concat(tool.Plugin.Files, tool.Control.Files)
	for _, pattern := range tool.Plugin.Loaded {
		names, _ := fs.Glob(os.DirFS(root), pattern)
		for _, name := range names {
			if slices.ContainsFunc(ours, func(file catalogue.PluginFile) bool { return file.Path == name }) {
				continue
			}
			path := filepath.Join(root, name)
			if data, _ := fileio.Read(path, fileio.Small); bytes.Contains(data, []byte("@reconciler-version")) {
				found = append(found, Blocker{
					p.Config.Env.Abbreviate(path) + " is a second copy of our plugin, and " + tool.Title + " rejects one or loads both",
					"delete that copy",
				})
			}
		}
	}
	return found
}
