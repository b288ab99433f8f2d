// Package jump takes the user through the agents that need them, and back to where they started.
package jump

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/terminal"
)

// Jumper focuses agents, marks them as seen, and remembers the way back.
type Jumper struct {
	Terminals terminal.Controller
	MarkSeen  func(...agent.Agent) error
}

// stay is how long the user can be at an agent before that becomes the place to go back to.
const stay = 5 * time.Minute

// Next jumps to the first agent of a queue that has not had its turn. The queue must not be empty.
// An agent that cannot be reached loses its turn too, so that it does not block the others.
func (j Jumper) Next(ctx context.Context, queue, all []agent.Agent) (terminal.Arrival, error) {
	return j.jump(ctx, all, func(s *state) agent.Agent { return s.next(queue) })
}

// To jumps to one agent.
func (j Jumper) To(ctx context.Context, target agent.Agent, all []agent.Agent) (terminal.Arrival, error) {
	return j.jump(ctx, all, func(*state) agent.Agent { return target })
}

func (j Jumper) jump(ctx context.Context, all []agent.Agent, choose func(*state) agent.Agent) (terminal.Arrival, error) {
	dir, here := j.Terminals.Env.StateDir(), j.Terminals.Here(ctx)
	var target agent.Agent
	unsaved := update(dir, func(s *state) {
		target = choose(s)
		s.visit(target, all)
	})
	arrival, err := j.Terminals.Focus(ctx, target, all)
	if target.State == agent.Gone && errors.Is(err, terminal.ErrNoTerminal) {
		err = fmt.Errorf("%w; it has ended, and stays listed until `reconciler seen %s`", err, target.ID.Short())
	}
	if err != nil {
		return arrival, err
	}
	unsaved = errors.Join(j.MarkSeen(target), unsaved, update(dir, func(s *state) {
		s.moved(here, cmp.Or(arrival.TTY, terminal.Owner(target, all).Terminal.TTY), time.Now())
	}))
	if unsaved != nil && arrival.Note == "" {
		arrival.Note = fmt.Sprintf("the jump could not be recorded: %v", unsaved)
	}
	return arrival, nil
}

// Back returns to where the user was before the latest series of jumps.
func (j Jumper) Back(ctx context.Context) (terminal.Arrival, error) {
	origin := load(j.Terminals.Env.StateDir()).Origin
	if origin.IsZero() {
		return terminal.Arrival{}, errors.New("cannot jump back: no earlier place is known")
	}
	arrival, err := j.Terminals.Return(ctx, origin)
	if err != nil {
		err = fmt.Errorf("cannot jump back: %w", err)
	}
	return arrival, err
}
