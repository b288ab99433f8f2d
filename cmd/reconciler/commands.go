package main

import (
	"context"
	"io"

	"github.com/spf13/pflag"
)

// command is a row of the table behind dispatch, help, completion and the man page.
type command struct {
	name     string
	args     string // as the usage line shows them; empty if it takes none
	summary  string // one line
	about    string // for its own help
	examples string
	hidden   bool
	// setup declares the flags, and returns what to run once they are parsed.
	setup func(in *invocation, flags *pflag.FlagSet) runner
}

type runner func(ctx context.Context, args []string) error

// commands lists every command, in the order of `reconciler help`. The blank lines part its topics.
func commands() []command {
	return []command{
		whoCommand(),
		watchCommand(),
		webCommand(),
		jumpCommand(),
		tmuxCommand(),
		peekCommand(),
		answerCommand(),
		sendCommand(),
		interruptCommand(),
		nameCommand(),
		seenCommand(),
		muteCommand(),
		waitCommand(),
		eventsCommand(),
		historyCommand(),
		worktreesCommand(),
		usageCommand(),
		statusCommand(),
		mcpCommand(),

		onceCommand(),
		runCommand(),
		serviceCommand(),
		doctorCommand(),
		installCommand(),
		uninstallCommand(),
		installClaudeHookCommand(),

		declareCommand(),
		wrapCommand(),
		hookCommand(),

		configCommand(),
		completionCommand(),
		versionCommand(),
		helpCommand(),
	}
}

// bind returns the command's flags, and the runner that reads them.
func (c command) bind(in *invocation) (*pflag.FlagSet, runner) {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	run := c.setup(in, flags)
	flags.StringVar(&in.configFlag, "config", "", "read settings from `FILE`")
	return flags, run
}
