package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/manual"
	"reconciler/reconcile/agent"
)

func completionCommand() command {
	return command{
		name:    "completion",
		args:    "bash|zsh|fish",
		summary: "Print a shell's completion script",
		about:   "It completes commands, flags, states, tool names and the labels and ids of agents.",
		examples: `eval "$(reconciler completion bash)"    # in ~/.bashrc
eval "$(reconciler completion zsh)"     # in ~/.zshrc, after compinit
reconciler completion fish > ~/.config/fish/completions/reconciler.fish`,
		setup: setupCompletion,
	}
}

// setupCompletion also serves two hidden arguments: `man` is for packaging, and `words`
// for the scripts.
func setupCompletion(in *invocation, _ *pflag.FlagSet) runner {
	return func(ctx context.Context, args []string) error {
		if len(args) > 0 && args[0] == "words" {
			agents := func() []agent.Agent { return agentsToComplete(ctx, in, args[1:]) }
			return in.print(manual.Completer{Commands: manualCommands(), Agents: agents}.Complete(args[1:]))
		}
		what := strings.Join(args, " ")
		if what == "man" {
			filters := pflag.NewFlagSet("", pflag.ContinueOnError)
			addFilters(in, filters)
			return in.print(manual.ManPage(manualCommands(), filters, tagline, version))
		}
		script, ok := manual.Script(what)
		if !ok {
			return usagef("completion takes one of bash, zsh, fish")
		}
		return in.print(script)
	}
}

func manualCommands() (all []manual.Command) {
	for _, g := range groups() {
		for _, cmd := range g.commands {
			if flags, _ := cmd.bind(&invocation{}); !cmd.hidden {
				all = append(all, manual.Command{
					Group: g.title, Name: cmd.name, Args: cmd.args, Summary: cmd.summary, About: cmd.about, Examples: cmd.examples, Flags: flags,
				})
			}
		}
	}
	return all
}

// completionTimeout is how long a slow source may hold up the Tab key.
const completionTimeout = time.Second

// agentsToComplete honours a --config among the words. With a bad config there is nothing to offer.
func agentsToComplete(ctx context.Context, in *invocation, words []string) []agent.Agent {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags, flags.Usage = true, func() {}
	flags.StringVar(&in.configFlag, "config", "", "")
	_ = flags.Parse(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "=" }))
	backend, err := in.backend()
	if err != nil {
		return nil
	}
	backend.Pass.Deadline = completionTimeout
	return backend.Snapshot(ctx, app.Query{}).Rows()
}
