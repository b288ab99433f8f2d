package main

import (
	"context"
	"os"
	"strconv"

	"github.com/spf13/pflag"

	"reconciler/config"
	"reconciler/observers/wrap"
	"reconciler/reconcile/agent"
)

func wrapCommand() command {
	return command{
		name:    "wrap",
		args:    "-- COMMAND [ARG...]",
		summary: "Run a command, and list it for as long as it runs",
		about: `The command keeps the terminal, the signals and its exit code, as if it ran alone. It finds the
wrapper's pid in RECONCILER_<TOOL>_PID. If nothing can be recorded, it runs all the same.`,
		examples: `reconciler wrap --tool nightly -- ./refactor.sh --all
reconciler wrap --tool claude -- claude --resume`,
		setup: setupWrap,
	}
}

func setupWrap(in *invocation, flags *pflag.FlagSet) runner {
	flags.SetInterspersed(false) // what follows the command is the command's, with or without --
	tool := flags.String("tool", "", "list it as this `TOOL` (required)")
	return func(_ context.Context, argv []string) error {
		if *tool == "" || len(argv) == 0 {
			return usagef("wrap needs a tool and a command: reconciler wrap --tool NAME -- COMMAND")
		}
		if err := agent.CheckTool(*tool); err != nil {
			return usagef("--tool: %w", err)
		}
		runWrapped(in.env, *tool, argv)
		return nil
	}
}

// runWrapped never returns. It reads no config, so a broken one cannot keep an agent from starting.
func runWrapped(env config.Env, tool string, argv []string) {
	started, ended := func(int) {}, func(wrap.Exit) {}
	if env.Check() == nil {
		recorder := &wrap.Recorder{Store: store(env, agent.Wrapper), Tool: tool, Tmux: env.Get("TMUX_PANE")}
		started, ended = recorder.Started, recorder.Ended
	}
	wrap.Run(argv[0], argv, append(env, agent.Variable(tool, "PID")+"="+strconv.Itoa(os.Getpid())), started, ended)
}
