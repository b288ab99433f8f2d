package wrap

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"reconciler/config"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// WorthTracking decides for a wrapper script, which cannot read the config, whether to stay.
func WorthTracking(cfg *config.Config, store records.Store, name string, args []string) bool {
	tool := catalogue.Lookup(name)
	if on, set := cfg.Toggles[name]; tool == nil || !cfg.Wrappers || set && !on {
		return false
	}
	// Under a process of the same tool, this is a shim that has called back: the agent has a wrapper.
	return scan.RoleOf(tool.Process, args) == catalogue.Session && !scan.Runs(process.NewTable(), os.Getppid(), tool) &&
		os.MkdirAll(store.Dir, 0o700) == nil && unix.Access(store.Dir, unix.W_OK) == nil
}

// HandOver becomes the program at argv[0], which must be a path. It never returns.
func HandOver(argv, env []string) {
	_ = syscall.Exec(argv[0], argv, env)
	// A shell can run a script that has no #! line, and has the usual words and exit code otherwise.
	_ = syscall.Exec(shell, append([]string{"sh", "-c", `exec "$0" "$@"`}, argv...), env)
	os.Exit(exitCannotRun)
}
