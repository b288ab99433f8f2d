package notify

import (
	"context"
	"time"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/subprocess"
)

// Command is a program that is run for each alert, with no shell.
type Command struct {
	Argv    []string
	Env     []string
	Timeout time.Duration
}

func commandOf(cfg *config.Config) Command {
	return Command{Argv: cfg.Notify.Command, Env: cfg.Env, Timeout: cfg.Notify.Timeout.Duration()}
}

func (c Command) run(ctx context.Context, event any) error {
	line, err := agent.JSON(event)
	if err != nil {
		return err
	}
	return subprocess.Command{Argv: c.Argv, Env: c.Env, Stdin: string(line) + "\n", Timeout: c.Timeout}.Run(ctx)
}
