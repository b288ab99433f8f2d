package plugins

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"reconciler/hack/fixture"
	"reconciler/resources"
	"reconciler/resources/catalogue"
)

// Installers leave a newer file alone and rewrite any other, so two releases that disagreed about
// one version's content would take turns rewriting it.
func TestAChangedPluginHasANewVersion(t *testing.T) {
	history, err := os.ReadFile("testdata/versions.txt")
	fixture.Must(t, err)
	for _, tool := range catalogue.All() {
		files := slices.Concat(tool.Plugin.Files, tool.Control.Files)
		if tool.UsagePlugin.Source != "" {
			files = append(files, catalogue.PluginFile{Source: tool.UsagePlugin.Source})
		}
		for _, file := range files {
			source, err := resources.Plugins.ReadFile("plugins/" + file.Source)
			fixture.Must(t, err)
			marker := regexp.MustCompile(`@reconciler-version (\d+)`).FindSubmatch(source)
			if marker == nil {
				t.Fatalf("%s has no @reconciler-version", file.Source)
			}
			version := fmt.Sprintf("%s %s ", file.Source, marker[1])
			entry := fmt.Sprintf("%s%x\n", version, sha256.Sum256(source))
			switch count := strings.Count(string(history), version); {
			case count == 0:
				t.Errorf("add this line to testdata/versions.txt: %s", entry)
			case count > 1 || !strings.Contains(string(history), entry):
				t.Errorf("%s has changed: raise its @reconciler-version", file.Source)
			}
		}
	}
}
