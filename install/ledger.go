package install

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"reconciler/config"
	"reconciler/install/edit"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/statedir"
)

const ledgerVersion = 1

// ledger records what cannot be read from the installed files. If it is lost, our entries are still
// recognised, but an uninstall may not restore the original bytes.
type ledger struct {
	Version int          `json:"version"`
	Files   []ledgerFile `json:"files,omitempty"`
	// Folders are those that we made.
	Folders []string `json:"folders,omitempty"`
	// Tools has the last answer to each tool's --version.
	Tools map[string]toolVersion `json:"tools,omitempty"`
	// Paused says until when the daemon leaves each of these files alone.
	Paused map[string]time.Time `json:"paused,omitempty"`
	// Uninstalled lists the tools whose toggles were on until a bare uninstall. In config.toml they
	// look like those that were turned off by name.
	Uninstalled []string `json:"uninstalled,omitempty"`

	path   string
	stored []byte
}

// ledgerFile is a file that we wrote to.
type ledgerFile struct {
	Tool string `json:"tool"`
	// Path has its links resolved. Root and Name are how the tool reaches it.
	Path  string    `json:"path"`
	Root  string    `json:"root,omitempty"`
	Name  string    `json:"name,omitempty"`
	Owned bool      `json:"owned,omitempty"`
	Memo  edit.Memo `json:"memo,omitzero"`
}

func (f ledgerFile) isFor(t target) bool {
	return f.Path == t.resolved && (f.Owned || f.Tool == t.tool)
}

// LedgerPath returns where the ledger is kept.
func LedgerPath(env config.Env) string { return statedir.Ledger.In(env.StateDir()) }

// loadLedger treats a damaged ledger as empty. It returns a usable ledger even with an error.
func loadLedger(env config.Env) (*ledger, error) {
	path := LedgerPath(env)
	stored, err := fileio.ReadOptional(path, fileio.Large)
	var l ledger
	if json.Unmarshal(stored, &l) != nil {
		l = ledger{Version: l.Version}
	}
	if l.Version > ledgerVersion {
		l, err = ledger{}, fmt.Errorf("%s has format %d, from a newer reconciler; upgrade this one", env.Abbreviate(path), l.Version)
	}
	l.Version, l.path, l.stored = ledgerVersion, path, stored
	if l.Tools == nil {
		l.Tools = map[string]toolVersion{}
	}
	if l.Paused == nil {
		l.Paused = map[string]time.Time{}
	}
	return &l, err
}

// save writes the ledger if it has changed. The caller holds the lock.
func (l *ledger) save() error {
	data, err := json.MarshalIndent(l, "", "  ")
	data = append(data, '\n')
	if err != nil || bytes.Equal(data, l.stored) {
		return err
	}
	if err := fileio.Replace(l.path, l.stored, data, 0o600); err != nil {
		return err
	}
	l.stored = data
	return nil
}

func (l *ledger) index(t target) int {
	return slices.IndexFunc(l.Files, func(f ledgerFile) bool { return f.isFor(t) })
}

func (l *ledger) has(tool, resolved string) bool {
	return l.index(target{tool: tool, resolved: resolved}) >= 0
}

// memo merges the memos of every tool in a file, since only the first tool saw the original.
func (l *ledger) memo(t target) (memo edit.Memo) {
	for _, file := range l.Files {
		if file.Path == t.resolved {
			memo = memo.With(file.Memo)
		}
	}
	return memo
}

func (l *ledger) add(t target, memo edit.Memo) {
	file := ledgerFile{Tool: t.tool, Path: t.resolved, Root: t.root, Name: t.name, Owned: t.owned, Memo: memo}
	if i := l.index(t); i >= 0 {
		l.Files[i] = file
	} else {
		l.Files = append(l.Files, file)
	}
}

// remove drops a target, and passes its memo to any other tool that is still in the file.
func (l *ledger) remove(t target) {
	memo := l.memo(t)
	l.Files = slices.DeleteFunc(l.Files, func(f ledgerFile) bool { return f.isFor(t) })
	for i := range l.Files {
		if l.Files[i].Path == t.resolved {
			l.Files[i].Memo = memo
		}
	}
}

// addFolders notes the folders that making dir will create.
func (l *ledger) addFolders(dir string) {
	for _, folder := range missingFolders(dir) {
		folder = resolve(folder)
		if !slices.Contains(l.Folders, folder) {
			l.Folders = append(l.Folders, folder)
		}
	}
}
