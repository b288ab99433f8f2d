package catalogue

import (
	"slices"
	"testing"
)

// These are the slips in a new file that nothing else would show: each parses, and then does the wrong thing.
func TestEveryFileIsWhole(t *testing.T) {
	for _, tool := range All() {
		if tool.Title == "" {
			t.Errorf("%s has no title", tool.Name)
		}
		if hooks := tool.Hooks; hooks.File != "" && !slices.Contains([]Format{JSON, TOML, YAML}, hooks.Format) {
			t.Errorf("%s: hooks.format is %q, which is no dialect", tool.Name, hooks.Format)
		}
		if tool.Integrates() && len(tool.Home.Dirs) == 0 {
			t.Errorf("%s has something to install, and no home.dirs to put it in", tool.Name)
		}
		for _, script := range tool.Process.Scripts {
			if !slices.ContainsFunc(quoted()[script], func(e entry) bool { return e.name == tool.Name }) {
				t.Errorf("%s: the process scan misses %q; keep `scripts` on one line, in double quotes", tool.Name, script)
			}
		}
	}
}
