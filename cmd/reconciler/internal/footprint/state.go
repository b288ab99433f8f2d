package footprint

import (
	"path/filepath"
	"slices"
	"syscall"

	"reconciler/config"
	"reconciler/install"
)

// isState reports whether we write an entry of that name in the state folder. The folder is not
// removed as a whole: a variable or a link can make it one that has the user's files too.
func isState(name string) bool {
	return slices.ContainsFunc([]string{
		"records", "inbox", "history", "quotas", "control",
		"install.json", "install.lock", "jump.json", "jump.lock", "daemon.json", "daemon.lock", "daemon.log",
		"actions.jsonl", "actions.jsonl.1", "web-token.json", "web-open.html",
		"usage.db", "usage.db-wal", "usage.db-shm", "usage.db-journal",
		// Temporary files, which a killed process leaves.
		".*.reconciler-tmp-*", ".jump.json[0-9]*", ".web-token.json[0-9]*", ".usage-sort-*",
	}, func(pattern string) bool { return matches(pattern, name) })
}

// State returns the state folder, and whatever in it is not ours. With keepLedger, removing it leaves the ledger.
func State(env config.Env, keepLedger bool) []Item {
	dir := env.StateDir()
	if !exists(dir) {
		return nil
	}
	removed := func(name string) bool {
		return isState(name) && (!keepLedger || filepath.Join(dir, name) != install.LedgerPath(env))
	}
	items := []Item{{What: "state and history", Path: dir, Remove: func() error { return removeFrom(dir, removed) }}}
	if isLink(dir) {
		items = append(items, Item{What: "link", Path: dir, Kept: notOurs})
	}
	return append(items, others(dir, isState)...)
}

// RemoveEmptyShare removes the folders of the launcher and the wrappers if they are empty. The
// ledger does not have them if it was lost.
func RemoveEmptyShare(env config.Env) {
	_ = syscall.Rmdir(install.WrapperDir(env)) // as in removeFrom
	_ = syscall.Rmdir(env.ShareDir())
}

// Share returns what the launcher's folder holds once the launcher and the wrappers are gone.
func Share(env config.Env) []Item {
	return others(env.ShareDir(), func(string) bool { return false })
}
