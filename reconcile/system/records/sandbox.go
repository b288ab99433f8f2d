package records

import (
	"errors"
	"slices"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/scan"
)

// InSandboxes returns the other stores of hook records that some agents write to: those in
// sandboxes that have a state folder of their own.
func (s Store) InSandboxes(table *process.Table, matches []scan.Match) (stores []Store) {
	var dirs []string
	for _, match := range matches {
		if !table.Sandboxed(match.PID) {
			continue
		}
		if state := scan.Expand(table, match.PID, "$XDG_STATE_HOME/reconciler"); state != "" && !slices.Contains(dirs, state) {
			dirs = append(dirs, state)
			if store := Open(state, agent.Hooks); fileio.RealPath(store.Dir) != fileio.RealPath(s.Dir) {
				stores = append(stores, store)
			}
		}
	}
	return stores
}

// ListWithSandboxes is [Store.List] of this store and of those that [Store.InSandboxes] returns.
func (s Store) ListWithSandboxes(table *process.Table, matches []scan.Match, tools ...string) ([]*Entry, error) {
	entries, err := s.List(tools...)
	for _, store := range s.InSandboxes(table, matches) {
		more, moreErr := store.List(tools...)
		entries, err = append(entries, more...), errors.Join(err, moreErr)
	}
	return entries, err
}
