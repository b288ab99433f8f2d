package scan

import (
	"slices"
	"strings"

	"reconciler/reconcile/system/process"
)

// Subcommand returns the first of a tool's arguments that is neither a flag nor a flag's value, or "".
// It can as well be a prompt or a path.
func Subcommand(table *process.Table, match Match) string {
	_, args := commandOf(table, match.Info)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if slices.Contains(match.Tool.Process.ValueFlags, args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return ""
}
