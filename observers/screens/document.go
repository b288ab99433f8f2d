package screens

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"reconciler/reconcile/system/fileio"
)

// document is what the screens depend on, from any of the tools' JSON files. These may hold keys,
// so nothing else is kept.
type document struct {
	Security struct {
		Auth        struct{ SelectedType string }
		FolderTrust struct{ Enabled *bool }
	}
	HooksConfig    struct{ Enabled *bool }
	Projects       map[string]string
	TrustedFolders []string
	Workspaces     map[string]struct {
		Root     string
		OpenedAt time.Time `json:"last_opened_at"`
	}
	// rules has the members whose names are paths, as in trustedFolders.json.
	rules    map[string]string
	hasHooks bool
	modified time.Time
}

// load takes a missing file as an empty one, and returns false for one that cannot be used.
func (o *Observer) load(path string) (document, bool) {
	d, err := o.settings.Load(path, fileio.Small, parseDocument)
	return d, err == nil || fileio.Missing(err)
}

func parseDocument(data []byte, modified time.Time) (document, error) {
	d := document{modified: modified, rules: map[string]string{}}
	data, err := hujson.Standardize(append(fileio.TrimBOM(data), '\n'))
	if err != nil {
		return d, err
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return d, err
	}
	for name, value := range members {
		if strings.HasPrefix(name, "/") {
			d.rules[name] = strings.Trim(string(value), `"`)
		}
	}
	d.hasHooks = strings.Contains(string(members["hooks"]), "reconciler")
	return d, json.Unmarshal(data, &d)
}
