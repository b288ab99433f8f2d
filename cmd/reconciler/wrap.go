package main

import (
	"context"
	"os"
	"strconv"

	"github.com/spf13/pflag"

	"reconciler/config"
	"reconciler/observers/wrap"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/records"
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
	name := flags.String("name", "", "show it under this `NAME`")
	scriptState := flags.String("script-state", "", "for wrapper scripts: record in `DIR`, or hand over if there is no call to")
	_ = flags.MarkHidden("script-state")
	return func(_ context.Context, argv []string) error {
		if *tool == "" || len(argv) == 0 {
			return usagef("wrap needs a tool and a command: reconciler wrap --tool NAME -- COMMAND")
		}
		if err := agent.CheckTool(*tool); err != nil {
			return usagef("--tool: %w", err)
		}
		if err := agent.CheckName(*name); err != nil && flags.Changed("name") {
			return usagef("--name: %w", err)
		}
		switch {
		case *scriptState != "":
			kept := records.Open(*scriptState, agent.Wrapper)
			if cfg, err := in.config(); err != nil || !wrap.WorthTracking(cfg, kept, *tool, argv[1:]) {
				wrap.HandOver(argv, in.env)
			}
			runWrapped(in.env, kept, *tool, *name, argv)
		case in.env.Check() == nil:
			// No config is read, so a broken one cannot keep the command from starting.
			runWrapped(in.env, records.Open(in.env.StateDir(), agent.Wrapper), *tool, *name, argv)
		default:
			wrap.Run(argv[0], argv, withWrapperPID(in.env, *tool), func(int) {}, func(wrap.Exit) {})
		}
		return nil
	}
}

// runWrapped never returns.
func runWrapped(env config.Env, kept records.Store, tool, name string, argv []string) {
	recorder := &wrap.Recorder{Store: kept, Tool: tool, Name: name, Args: argv[1:], Tmux: env.Get("TMUX_PANE")}
	wrap.Run(argv[0], argv, withWrapperPID(env, tool), recorder.Started, func(exit wrap.Exit) {
		// Recording would make the folder again after `uninstall --purge`.
		if _, err := os.Stat(kept.Dir); err == nil {
			recorder.Ended(exit)
		}
	})
}

func withWrapperPID(env config.Env, tool string) config.Env {
	return append(env, agent.Variable(tool, "PID")+"="+strconv.Itoa(os.Getpid()))
}
