package app

import (
	"context"
	"errors"
	"os/exec"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// Pager is `git diff` for all of an agent's changes. Attach Cmd to the terminal, run it, and call Close.
type Pager struct {
	*checkouts.Comparison
	Cmd *exec.Cmd
}

// Pager prepares `git diff` with some flags. env adds variables.
func (b *Backend) Pager(ctx context.Context, a agent.Agent, env []string, flags ...string) (*Pager, error) {
	c, err := b.compare(ctx, a)
	if err != nil {
		return nil, err
	}
	cmd, err := c.DiffCommand(env, flags...)
	if err != nil {
		c.Close()
		return nil, err
	}
	return &Pager{c, cmd}, nil
}

// Summary is as in [Changes].
func (p *Pager) Summary() string { return summaryOf(p.Comparison) }

// Failure returns the error of running Cmd, unless the user quit the pager early, which ends git with a signal.
func (p *Pager) Failure(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if ok && !exit.Exited() {
		return nil
	}
	return err
}
