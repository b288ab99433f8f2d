package scan

import (
	"reconciler/config"
	"reconciler/reconcile/system/process"
	"reconciler/resources/catalogue"
)

// HookSession returns the id of the session whose hook or plugin started a process, or "". Such a
// worker is usually detached, so only the environment tells: its own or, if that was cleaned, its parent's.
func HookSession(table *process.Table, worker process.Info) string {
	for _, tool := range catalogue.All() {
		names := tool.Hooks.Variables
		for _, pid := range []int{worker.PID, worker.Parent} {
			if len(names) == 0 {
				break
			}
			env := config.Env(table.Environ(pid, names...))
			if len(env) == len(names) {
				return env.Get(names[0])
			}
		}
	}
	return ""
}
