package records

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

// Quotas keeps the quotas that agents reported, in a file for each tool. A quota is the account's,
// so it outlasts the session that reported it.
type Quotas struct {
	dir   string
	files fileio.Cache[[]agent.Quota]
}

// quotaFile is a stored format.
type quotaFile struct {
	Version int           `json:"version"`
	Quotas  []agent.Quota `json:"quotas"`
}

// OpenQuotas touches no file.
func OpenQuotas(stateDir string) *Quotas { return &Quotas{dir: statedir.Quotas.In(stateDir)} }

// All returns a new list. A file that cannot be read is left out, and the next report replaces it.
func (q *Quotas) All() []agent.Quota {
	var all []agent.Quota
	names, _ := fileio.Names(q.dir)
	for _, name := range names {
		if strings.HasSuffix(name, ".json") && name[0] != '.' {
			quotas, _ := q.files.Load(filepath.Join(q.dir, name), fileio.Small, parseQuotas)
			all = agent.WithQuotas(all, quotas...)
		}
	}
	return all
}

func parseQuotas(data []byte, _ time.Time) ([]agent.Quota, error) {
	var file quotaFile
	if err := json.Unmarshal(data, &file); err != nil || file.Version != version {
		return nil, err
	}
	return file.Quotas, nil
}

// Set replaces a tool's quotas.
func (q *Quotas) Set(tool string, quotas []agent.Quota) error {
	if err := agent.CheckTool(tool); err != nil {
		return err
	}
	data, err := json.Marshal(quotaFile{version, quotas})
	if err != nil {
		return err
	}
	return statedir.Write(filepath.Join(q.dir, tool+".json"), data)
}
