// Package manual derives shell completion and the man page from the table of commands.
package manual

import "github.com/spf13/pflag"

// Command is a row of that table, as `--help` shows it.
type Command struct {
	Group, Name, Args, Summary, About, Examples string
	Flags                                       *pflag.FlagSet
}
