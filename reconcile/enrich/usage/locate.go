package usage

import (
	"cmp"
	"slices"

	"reconciler/config"
)

// Locate returns the transcript or database of each session that it finds, by the tool's own ids.
// It lists the tool's folders, so use a path that a hook or an observer gave if there is one.
// projects are the sessions' folders.
func Locate(cfg *config.Config, formats Formats, tool string, ids, projects []string) map[string]string {
	found := map[string]string{}
	var newest int64
	for _, f := range formats.of(tool) {
		s := Search{format: f}
		s.Wants = func(path string) bool {
			return f.Database || slices.ContainsFunc(ids, func(id string) bool { return f.names(path, id) })
		}
		s.visit = func(file file) {
			for _, id := range ids {
				// Each release channel has a database. A subagent's transcript has a longer path.
				if f.Database && file.stamp.Modified > newest || f.names(file.Path, id) && (found[id] == "" || len(file.Path) < len(found[id])) {
					found[id] = file.Path
				}
			}
			newest = max(newest, file.stamp.Modified)
		}
		s.homes(cfg, cmp.Or(f.SessionDepth, f.Depth), projects)
	}
	return found
}
