package scan

import (
	"os"
	"path/filepath"
	"strings"

	"reconciler/reconcile/system/process"
)

// Dir returns the folder that an agent's process works in, which a flag can make differ from its own.
func Dir(table *process.Table, match Match) string {
	cwd := table.Dir(match.PID)
	if len(match.Tool.Process.DirFlags) == 0 {
		return cwd
	}
	for _, dir := range FlagValues(table.Args(match.PID), match.Tool.Process.DirFlags) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(cwd, dir)
		}
		// What is no folder was not that flag, and may be part of a prompt.
		info, err := os.Stat(dir)
		if err == nil && info.IsDir() {
			return filepath.Clean(dir)
		}
	}
	return cwd
}

// FlagValues returns the values that a command line gives to some flags, as in -C x, -Cx and --cd=x.
func FlagValues(args, flags []string) (values []string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		for _, flag := range flags {
			rest, found := strings.CutPrefix(args[i], flag)
			switch {
			case !found:
			case rest == "" && i+1 < len(args):
				values = append(values, args[i+1])
			case strings.HasPrefix(rest, "="):
				values = append(values, rest[1:])
			case rest != "" && !strings.HasPrefix(flag, "--"):
				values = append(values, rest)
			}
		}
	}
	return values
}
