package control

import (
	"errors"
	"fmt"

	"reconciler/reconcile/agent"
)

// Errors that a caller may want to tell apart. Their text says what to do.
var (
	ErrOff         = errors.New("control is off")
	ErrUnreachable = errors.New("this agent cannot be controlled from here")
	ErrStale       = errors.New("that request is not open: it was answered or withdrawn")
	ErrRequestOpen = errors.New("the agent is waiting for an answer, so it takes no prompt")
	ErrNoTurn      = errors.New("the agent has no turn to interrupt")
	ErrFromAgent   = errors.New("agents do not approve agents")
	// ErrInvalid marks an answer or a prompt that the caller has to change.
	ErrInvalid = errors.New("nothing was sent")

	errUnconfirmed = errors.New("the agent did not confirm it in time, so it may not have taken effect")
)

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%s; %w", fmt.Sprintf(format, args...), ErrInvalid)
}

// Unreachable returns [ErrUnreachable] with its reason, and says how to reach the agent's terminal.
func Unreachable(a agent.Agent, format string, args ...any) error {
	return fmt.Errorf("%w: %s%s", ErrUnreachable, fmt.Sprintf(format, args...), wayThere(a))
}

// wayThere is advice to append to a reason. It is empty where following it would fail.
func wayThere(a agent.Agent) string {
	if a.Terminal.TTY == "" && a.Terminal.Tmux == "" && a.Parent == "" {
		return ""
	}
	return ". Go to its terminal with `reconciler jump " + a.ID.Short() + "`"
}

// refusedError is an [ErrUnreachable] for one action, where others may work.
type refusedError string

func (e refusedError) Error() string { return string(e) }

func (refusedError) Unwrap() error { return ErrUnreachable }

func refused(a agent.Agent, what, why string) error {
	return refusedError(fmt.Sprintf("cannot %s from here: %s%s", what, why, wayThere(a)))
}
