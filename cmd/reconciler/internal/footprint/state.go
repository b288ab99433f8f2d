package footprint

import (
	"slices"

	"reconciler/config"
	"reconciler/install"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/statedir"
	"reconciler/resources/catalogue"
)

func stateLayout() layout {
	return statedir.Patterns(catalogue.Names(), []string{agent.Hooks.Name, agent.Declared.Name, agent.Wrapper.Name})
}

// State returns the state folder, and whatever in it is not ours. With keepLedger, removing it leaves the ledger.
func State(env config.Env, keepLedger bool) []Item {
	dir := env.StateDir()
	if !exists(dir) {
		return nil
	}
	removed := stateLayout()
	if keepLedger {
		removed = slices.DeleteFunc(removed, func(name string) bool { return name == string(statedir.Ledger) })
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
