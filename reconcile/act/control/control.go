package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"reconciler/config"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/resources/catalogue"
)

// Action is something that can be done to an agent.
type Action string

// The actions.
const (
	ActionAnswer    Action = "answer"
	ActionSend      Action = "send"
	ActionInterrupt Action = "interrupt"
)

// MaxPrompt is the longest prompt, message or answer, in bytes.
const MaxPrompt = 1 << 20

// actTimeout is how long an agent has to take an action and show that it did.
const actTimeout = 10 * time.Second

// Controller looks at agents and acts on them. It holds no state, and is safe for concurrent use.
type Controller struct {
	Config *config.Config
	// Tools holds each tool's own code, by its name in the catalogue.
	Tools map[string]Tool
}

// Tool is the code that control needs for one tool. Either part may be missing.
type Tool struct {
	Conversation conversation.Reader
	Channel      Opener
}

// Opener returns the channel to an agent, for a tool that needs no plugin of ours.
type Opener func(agent.Agent) (Channel, error)

// Caller says who asks for an action.
type Caller struct {
	// Interface is what the journal records: "cli", "watch" or "web".
	Interface string
	// Agents is the whole list, unfiltered. It is how a wrapped or declared agent is known for one.
	Agents []agent.Agent
}

// Channel reaches one running agent. An action returns nil only once the agent's state shows it.
type Channel interface {
	Look(context.Context) (View, error)
	Answer(context.Context, Decision) error
	Send(ctx context.Context, text string) error
	Interrupt(context.Context) error
}

// View is what a channel says of an agent.
type View struct {
	conversation.Turn
	// Refuses says why a prompt or an interrupt would not do what it says now, though the tool takes them.
	Refuses map[Action]string `json:"refuses"`
}

// refusal returns the error for an action that the agent's channel refuses now, or nil.
func (v View) refusal(a agent.Agent, action Action) error {
	if v.Refuses[action] == "" {
		return nil
	}
	return refused(a, string(action), visibleLine(v.Refuses[action]))
}

// Answer answers one request, which must still be open.
func (c *Controller) Answer(ctx context.Context, from Caller, a agent.Agent, answer Answer) error {
	return c.act(ctx, from, a, ActionAnswer, func(ctx context.Context, ch Channel, seen View) error {
		if err := CheckNotFromAgent(0, from.Agents); err != nil {
			return err
		}
		i := slices.IndexFunc(seen.Requests, func(r conversation.Call) bool { return r.ID != "" && r.ID == answer.Request })
		if i < 0 {
			return ErrStale
		}
		decided, err := answer.decide(seen.Requests[i])
		if err != nil {
			return err
		}
		shown := describe(seen.Requests[i], c.Config.Privacy.ShowText)
		if decided.Approve && shown.CannotApprove != "" {
			return refused(a, "approve this request", shown.CannotApprove)
		}
		if !decided.Approve && shown.CannotDeny != "" {
			return refused(a, "deny this request", shown.CannotDeny)
		}
		return ch.Answer(ctx, decided)
	})
}

// Send gives the agent a prompt. During a turn the agent queues it, or adds it to that turn.
func (c *Controller) Send(ctx context.Context, from Caller, a agent.Agent, text string) error {
	text, err := cleanText("prompt", text)
	if err != nil {
		return err
	}
	return c.act(ctx, from, a, ActionSend, func(ctx context.Context, ch Channel, seen View) error {
		if a.State == agent.NeedsInput {
			return ErrRequestOpen
		}
		if err := seen.refusal(a, ActionSend); err != nil {
			return err
		}
		return ch.Send(ctx, text)
	})
}

// Interrupt ends the agent's current turn.
func (c *Controller) Interrupt(ctx context.Context, from Caller, a agent.Agent) error {
	return c.act(ctx, from, a, ActionInterrupt, func(ctx context.Context, ch Channel, seen View) error {
		if err := seen.refusal(a, ActionInterrupt); err != nil {
			return err
		}
		return ch.Interrupt(ctx)
	})
}

func (c *Controller) act(ctx context.Context, from Caller, a agent.Agent, action Action, do func(context.Context, Channel, View) error) error {
	ch, err := c.channelOf(a)
	if err != nil {
		return err
	}
	if tool := catalogue.Lookup(a.Tool); !slices.Contains(tool.Control.Can, string(action)) {
		return Unreachable(a, "%s has no way to take an %s", tool.Title, action)
	}
	// Opened first, so that no action goes unrecorded.
	journal, err := openJournal(c.Config.Env.StateDir())
	if err != nil {
		return fmt.Errorf("nothing was done, because it could not be journalled: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, actTimeout)
	defer cancel()
	seen, err := ch.Look(ctx)
	if err == nil {
		err = do(ctx, ch, seen)
	}
	if journalErr := journal.record(a, action, from.Interface, err == nil); journalErr != nil && err == nil {
		return fmt.Errorf("the agent took it, but it could not be journalled: %w", journalErr)
	}
	return err
}

// CheckOn returns [ErrOff], with the lines that turn control on, unless it is on.
func (c *Controller) CheckOn() error {
	if c.Config.Control.Enabled {
		return nil
	}
	return fmt.Errorf("%w. `reconciler setup` offers to turn it on; or add these lines to %s and run `reconciler once`:\n[control]\nenabled = true",
		ErrOff, c.Config.Env.Abbreviate(c.Config.Path))
}

func (c *Controller) channelOf(a agent.Agent) (Channel, error) {
	if err := c.CheckOn(); err != nil {
		return nil, err
	}
	tool := cmp.Or(catalogue.Lookup(a.Tool), &catalogue.Tool{Title: a.Tool})
	switch {
	case !isLocal(a):
		return nil, fmt.Errorf("%w: it is on %s, and the fleet is read-only", ErrUnreachable, a.Host)
	case a.State == agent.Gone:
		return nil, fmt.Errorf("%w: it has ended", ErrUnreachable)
	case a.PartOfTurn:
		return nil, Unreachable(a, "it is a subagent of %s", a.Parent.Short())
	case a.State == agent.Suspended:
		return nil, Unreachable(a, "it is suspended")
	}
	if open := c.Tools[a.Tool].Channel; open != nil {
		return open(a)
	}
	if len(tool.Control.Files) > 0 {
		return c.pluginChannel(a, tool)
	}
	return nil, Unreachable(a, "%s has no way to do that safely", tool.Title)
}

// isLocal reports whether a row is this machine's. In a fleet's list every row has a host.
func isLocal(a agent.Agent) bool { return a.Source != agent.Fleet.Name }

// cleanText checks what a person wrote for an agent. An agent prints it, so an escape sequence in it
// could drive that agent's terminal.
func cleanText(what, text string) (string, error) {
	if len(text) > MaxPrompt {
		return "", invalidf("the %s is over 1 MiB", what)
	}
	text = strings.TrimRight(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"), "\n")
	switch {
	case strings.TrimSpace(text) == "":
		return "", invalidf("the %s is empty", what)
	case !utf8.ValidString(text):
		return "", invalidf("the %s is not UTF-8", what)
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }):
		return "", invalidf("the %s has a control character", what)
	}
	return text, nil
}

// Poll waits until an agent's state confirms an action.
func Poll(ctx context.Context, confirmed func() (bool, error)) error {
	for {
		done, err := confirmed()
		if ctx.Err() != nil && !done {
			return errUnconfirmed
		}
		if done || err != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}
