package hooks

import (
	"slices"

	"reconciler/observers/records"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/fileio"
	"reconciler/reconcile/process"
	"reconciler/reconcile/scan"
)

// sandboxStores returns the stores of agents in sandboxes that have a state folder of their own.
func sandboxStores(table *process.Table, own records.Store) (stores []records.Store) {
	var dirs []string
	for _, match := range scan.Sandboxed(table) {
		if state := scan.Expand(table, match.PID, "$XDG_STATE_HOME/reconciler"); state != "" && !slices.Contains(dirs, state) {
			dirs = append(dirs, state)
			if store := records.Open(state, agent.Hooks); fileio.RealPath(store.Dir) != fileio.RealPath(own.Dir) {
				stores = append(stores, store)
			}
		}
	}
	return stores
}
