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

// group is a heading of `reconciler help` and of the man page.
type group struct {
	title string
	// brief keeps the group in the short help.
	brief    bool
	commands []command
}

// groups lists every command, those in daily use first.
func groups() []group {
	return []group{
		{"Every day", true, []command{
			whoCommand(),
			watchCommand(),
			jumpCommand(),
			webCommand(),
			nameCommand(),
			seenCommand(),
			muteCommand(),
			newCommand(),
			resumeCommand(),
			psCommand(),
			stopCommand(),
			landCommand(),
		}},
		{"Answering agents", true, []command{
			peekCommand(),
			answerCommand(),
			sendCommand(),
			interruptCommand(),
		}},
		{"Reports", true, []command{
			logCommand(),
			diffCommand(),
			searchCommand(),
			historyCommand(),
			usageCommand(),
			checksCommand(),
			worktreesCommand(),
		}},
		{"Getting started", true, []command{
			setupCommand(),
			doctorCommand(),
		}},
		{"Setting up", false, []command{
			configCommand(),
			tmuxCommand(),
			completionCommand(),
			onceCommand(),
			installCommand(),
			installAliasCommand(),
			serviceCommand(),
			runCommand(),
			uninstallCommand(),
		}},
		{"Scripts and other programs", false, []command{
			statusCommand(),
			waitCommand(),
			eventsCommand(),
			mcpCommand(),
			declareCommand(),
			wrapCommand(),
			hookCommand(),
			refreshCommand(),
		}},
		{"Help", false, []command{
			helpCommand(),
			versionCommand(),
		}},
	}
}

func commands() []command {
	var all []command
	for _, g := range groups() {
		all = append(all, g.commands...)
	}
	return all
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
