package catalogue

import (
	"slices"
	"testing"
)

// These mistakes in a new file would parse, and then do the wrong thing.
func TestEveryFileIsWhole(t *testing.T) {
	for _, tool := range All() {
		if tool.Title == "" {
			t.Errorf("%s has no title", tool.Name)
		}
		if hooks := tool.Hooks; hooks.File != "" && !slices.Contains([]Format{JSON, FlatJSON, TOML, TOMLEvents, YAML}, hooks.Format) {
			t.Errorf("%s: hooks.format is %q, which is no dialect", tool.Name, hooks.Format)
		}
		if tool.Integrates() && len(tool.Home.Dirs) == 0 {
			t.Errorf("%s has something to install, and no home.dirs to put it in", tool.Name)
		}

	}
}
