package footprint

import (
	"path/filepath"
	"slices"
	"strings"

	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

// stateLayout includes the temporary files that a killed process leaves.
func stateLayout() layout {
	const replaced = ".*.reconciler-tmp-*"
	hash := strings.Repeat("[0-9a-f]", 16)
	record := "*." + hash + ".json"
	records := layout{files: []string{".lock", ".collected", record, record + ".ended", record + ".tmp", record + ".ended.tmp"}}
	var quotas layout
	for _, tool := range catalogue.Names() {
		quotas.files = append(quotas.files, tool+".json", "."+tool+".json[0-9]*")
	}
	return layout{
		files: []string{
			"install.json", "install.lock", replaced,
			"daemon.json", "daemon.json.tmp", "daemon.lock", "daemon.log", "daemon.log.1",
			"jump.json", ".jump.json[0-9]*", "jump.lock",
			"actions.jsonl", "actions.jsonl.1",
			"web-token.json", ".web-token.json[0-9]*", "web-open.html",
			"usage.db", "usage.db-wal", "usage.db-shm", "usage.db-journal", ".usage-sort-*",
		},
		folders: map[string]layout{
			"records": {folders: map[string]layout{agent.Hooks.Name: records, agent.Declared.Name: records, agent.Wrapper.Name: records}},
			"inbox":   {files: []string{"marks.json", ".lock", replaced}},
			"history": {files: []string{strings.ReplaceAll("########T######.###Z.jsonl", "#", "[0-9]")}},
			"control": {files: []string{hash + ".sock"}},
			"quotas":  quotas,
		},
	}
}

// State returns the state folder, and whatever in it is not ours. With keepLedger, removing it leaves the ledger.
func State(env config.Env, keepLedger bool) []Item {
	dir := env.StateDir()
	if !exists(dir) {
		return nil
	}
	removed := stateLayout()
	if keepLedger {
		removed.files = slices.DeleteFunc(removed.files, func(name string) bool { return name == filepath.Base(install.LedgerPath(env)) })
	}
	items := []Item{{What: "state and history", Path: dir, Remove: func() error { return removed.remove(dir) }}}
	if isLink(dir) {
		items = append(items, Item{What: "link", Path: dir, Kept: notOurs})
	}
	if stateIsWithConfig(env) {
		return append(items, withoutConfig(stateLayout().others(dir), dir)...)
	}
	return append(items, stateLayout().others(dir)...)
}

// RemoveEmptyShare removes the folders of the launcher and the wrappers if they are empty. The
// ledger does not have them if it was lost.
func RemoveEmptyShare(env config.Env) {
	removeIfEmpty(install.WrapperDir(env))
	removeIfEmpty(env.ShareDir())
}

// Share returns what the launcher's folder holds once the launcher and the wrappers are gone.
func Share(env config.Env) []Item { return layout{}.others(env.ShareDir()) }
