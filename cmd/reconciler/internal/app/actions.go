package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/terminal"
)

// Verb names an action.
type Verb string

// The actions. The first three need [control].
const (
	Answer         = Verb(control.ActionAnswer)
	Send           = Verb(control.ActionSend)
	Interrupt      = Verb(control.ActionInterrupt)
	Jump      Verb = "jump"
	Seen      Verb = "seen"
	Name      Verb = "name"
	Mute      Verb = "mute"
	Unmute    Verb = "unmute"
	// Stop ends agents with the processes that they started. A lost session then no longer counts as lost.
	Stop Verb = "stop"
	// Resume opens sessions again, or with no Agents all that are lost.
	Resume Verb = "resume"
	// Stay cancels the "continue" that is due after a limit.
	Stay Verb = "cancel-continue"
	// Land and Remove are not for [Backend.Do]: each has a [Proposal] to agree to. Remove is about a worktree.
	Land   Verb = "land"
	Remove Verb = "remove-worktree"
	// MuteAll is about no agent. With a zero Until it ends the muting.
	MuteAll Verb = "mute-all"
)

// Action is something that the owner asks for.
type Action struct {
	Verb Verb
	// Agents are those to act on. Only Seen, Mute, Unmute, Stop and Resume take several.
	Agents []agent.Agent
	// Text is the prompt of Send, the one that was shown for SendChecks, or the new name.
	Text   string
	Answer control.Answer
	// Until is when a muting ends. For Mute, zero means never.
	Until time.Time
	// Confirmed lets Stop end an agent that is in a turn, and Resume make a removed worktree again.
	Confirmed bool
}

// Caller is where an action comes from.
type Caller struct {
	// Interface is "cli", "watch" or "web".
	Interface string
	// HasTerminal means that a jump can attach to a session in the caller's own terminal.
	HasTerminal bool
	// Agents are all of this machine's, ended ones included.
	Agents []agent.Agent
}

// Outcome is what an action that has worked leaves to say or, for a jump, to do.
type Outcome = terminal.Arrival

// Do carries out an action.
func (b *Backend) Do(ctx context.Context, from Caller, action Action) (Outcome, error) {
	switch action.Verb {
	case Seen:
		return Outcome{}, b.inbox.MarkSeen(action.Agents...)
	case Mute:
		return Outcome{}, b.inbox.Mute(action.Until, action.Agents...)
	case Unmute:
		return Outcome{}, b.inbox.Unmute(action.Agents...)
	case MuteAll:
		return Outcome{}, b.inbox.MuteAll(action.Until)
	case Stop:
		return Outcome{}, b.stop(ctx, from, action)
	case Resume:
		return b.resumeAction(ctx, from, action)
	}
	if len(action.Agents) != 1 {
		return Outcome{}, invalidf("%s takes one agent, but got %d", action.Verb, len(action.Agents))
	}
	switch action.Verb {
	case Name:
		return Outcome{}, b.rename(action.Agents[0], action.Text, from.Agents)
	case SendChecks:
		return b.sendChecks(ctx, from, action.Agents[0], action.Text)
	case Stay:
		return Outcome{}, b.cancelContinue(from, action.Agents[0])
	case Jump:
		return b.jumper(from).To(ctx, action.Agents[0], from.Agents)
	}
	return b.control(ctx, from, action)
}

// control does an action that needs [control]. Whoever acts on an agent has seen its last result.
func (b *Backend) control(ctx context.Context, from Caller, action Action) (outcome Outcome, err error) {
	running := slices.DeleteFunc(slices.Clone(from.Agents), func(a agent.Agent) bool { return a.State == agent.Gone })
	a, caller := action.Agents[0], control.Caller{Interface: from.Interface, Agents: running}
	switch action.Verb {
	case Answer:
		err = b.Control.Answer(ctx, caller, a, action.Answer)
	case Send:
		err = b.Control.Send(ctx, caller, a, action.Text)
	case Interrupt:
		err = b.Control.Interrupt(ctx, caller, a)
	default:
		err = invalidf("%.40q is not an action", action.Verb)
	}
	if err != nil {
		return outcome, err
	}
	if err := b.inbox.MarkSeen(a); err != nil {
		outcome.Note = "that worked, but the agent's last result could not be marked as seen: " + err.Error()
	}
	return outcome, nil
}

// rename refuses a name that another running agent has, since it would then select neither.
func (b *Backend) rename(a agent.Agent, name string, all []agent.Agent) error {
	if name == "" {
		return b.inbox.SetName(a, "")
	}
	if err := agent.CheckName(name); err != nil {
		return InvalidError{err}
	}
	for _, other := range all {
		if other.ID != a.ID && other.State != agent.Gone && strings.EqualFold(other.Name, agent.CleanName(name)) {
			return fmt.Errorf("%s (%s) is named %q already", other.ID.Short(), other.Tool, other.Name)
		}
	}
	return b.inbox.SetName(a, name)
}
