package app

import (
	"context"
	"errors"

	"reconciler/reconcile"
	"reconciler/reconcile/act/jump"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/terminal"
)

func (b *Backend) jumper(from Caller) jump.Jumper {
	return jump.Jumper{
		Terminals: terminal.Controller{Env: b.Config.Env, Command: b.Config.Jump.Command, HasTerminal: from.HasTerminal, Background: from.Interface == "web"},
		MarkSeen:  b.inbox.MarkSeen,
	}
}

// JumpBack returns to where the user was before the latest series of jumps.
func (b *Backend) JumpBack(ctx context.Context, from Caller) (Outcome, error) {
	return b.jumper(from).Back(ctx)
}

// JumpToPending goes to the next of some agents that waits or has an unseen result, if there is one.
func (b *Backend) JumpToPending(ctx context.Context, from Caller, among []agent.Agent) (Outcome, error) {
	pending := jump.Pending(among)
	if len(pending) == 0 {
		return Outcome{Note: "no agent needs you"}, nil
	}
	return b.jumper(from).Next(ctx, pending, from.Agents)
}

// JumpAmong goes to the next of the selected agents that is pending, else to the one that the filter
// names, else to the next that has finished.
func (b *Backend) JumpAmong(ctx context.Context, from Caller, selected []agent.Agent, filter reconcile.Filter) (Outcome, error) {
	named := len(filter.IDs)+len(filter.NativeIDs)+len(filter.PIDs)+len(filter.States)+len(filter.Worktrees)+len(filter.Branches) > 0
	finished := jump.Finished(selected)
	switch {
	case len(jump.Pending(selected)) > 0:
		return b.JumpToPending(ctx, from, selected)
	case len(selected) == 0 && filter.IsZero():
		return Outcome{}, errors.New("no agents are running")
	case len(selected) == 0:
		return Outcome{}, ErrNoMatch
	case len(selected) == 1 && named:
		return b.jumper(from).To(ctx, selected[0], from.Agents)
	case len(finished) == 0:
		return Outcome{}, errors.New("no agent needs input or has finished; name one by its id")
	}
	outcome, err := b.jumper(from).Next(ctx, finished, from.Agents)
	// From a key of the user's, tmux would open this note over the pane.
	if outcome.Note == "" && from.HasTerminal {
		outcome.Note = "no agent needs you; you have seen this result already"
	}
	return outcome, err
}
