package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/process"
	"reconciler/resources/catalogue"
)

const (
	// protocolVersion is that of orders, which a bridge checks.
	protocolVersion = 1
	// pluginVersion is that of the rules that a plugin keeps. A running agent keeps the plugin that it
	// started with, and one from before these rules is given no action.
	pluginVersion = 2
	// maxMessage is the longest order or result, in bytes.
	maxMessage = 16 << 20

	opLook Action = "look"
)

// order is one line of JSON, from a command through the bridge to the plugin.
type order struct {
	Version int `json:"version"`
	// Number pairs an order with its result. The bridge sets it.
	Number int    `json:"number"`
	Op     Action `json:"op"`
	// Session is the agent's own id for the conversation, if it has one yet.
	Session string `json:"session,omitempty"`
	Dir     string `json:"dir,omitempty"`
	// Deadline, in milliseconds since the epoch, is when the command stops waiting. The plugin drops a
	// later order, or an agent that was stopped would carry out what was reported as failed.
	Deadline int64     `json:"deadline"`
	Decision *Decision `json:"decision,omitempty"`
	Text     string    `json:"text,omitempty"`
}

// result is the line that answers an order.
type result struct {
	Number  int `json:"number"`
	Version int `json:"version,omitempty"`
	// Error is one of the codes in err, or else a message.
	Error string `json:"error,omitempty"`
	// Queued says that a prompt was not refused, but only the log can show that it is in the queue.
	Queued bool `json:"queued,omitempty"`
	View
}

const codeFromAgent = "from-agent"

func (r result) err() error {
	switch r.Error {
	case "":
		return nil
	case "stale":
		return ErrStale
	case "request-open":
		return ErrRequestOpen
	case "no-turn":
		return ErrNoTurn
	case "unconfirmed":
		return errUnconfirmed
	case codeFromAgent:
		return fmt.Errorf("%w: this was run from within an agent, or from outside the agent's pid namespace", ErrFromAgent)
	}
	return fmt.Errorf("the agent refused: %s", visibleLine(r.Error))
}

// plugin is the channel to a plugin of ours, through its bridge.
type plugin struct {
	*Controller
	agent  agent.Agent
	socket string
}

func (c *Controller) pluginChannel(a agent.Agent, tool *catalogue.Tool) (Channel, error) {
	table := process.NewTable()
	for _, pid := range a.PIDs {
		if host, alive := table.Get(pid); alive {
			path := socketPath(c.Config.Env.StateDir(), host)
			if _, err := os.Lstat(path); err == nil {
				return plugin{c, a, path}, nil
			}
		}
	}
	if a.Driven {
		return nil, Unreachable(a, "another program, such as an editor, runs this session, and only that can answer or prompt it")
	}
	if !c.Config.HooksOn(tool) {
		return nil, Unreachable(a, "our plugin for %s is turned off, which `reconciler install %s` undoes", tool.Title, tool.Name)
	}
	return nil, Unreachable(a, "it has not loaded our control plugin, which `reconciler once` installs and %s loads when it starts", tool.Title)
}

func (p plugin) Look(ctx context.Context) (View, error) {
	r, err := p.exchange(ctx, order{Op: opLook})
	if errors.Is(err, errUnconfirmed) {
		return View{}, Unreachable(p.agent, "it does not respond")
	}
	if err == nil && r.Version < pluginVersion {
		return View{}, Unreachable(p.agent, "it runs an older version of our control plugin; run `reconciler once`, and restart it")
	}
	return r.View, err
}

func (p plugin) Answer(ctx context.Context, d Decision) error {
	_, err := p.exchange(ctx, order{Op: ActionAnswer, Decision: &d})
	return err
}

func (p plugin) Send(ctx context.Context, text string) error {
	began := time.Now()
	r, err := p.exchange(ctx, order{Op: ActionSend, Text: text})
	if err != nil || !r.Queued {
		return err
	}
	queued := p.Tools[p.agent.Tool].Conversation.Queued
	return Poll(ctx, func() (bool, error) { return queued != nil && queued(conversation.Find(p.Config, p.agent), began), nil })
}

func (p plugin) Interrupt(ctx context.Context) error {
	_, err := p.exchange(ctx, order{Op: ActionInterrupt})
	return err
}

func (p plugin) exchange(ctx context.Context, o order) (result, error) {
	conn, err := dial(ctx, p.socket)
	if err != nil {
		return result{}, Unreachable(p.agent, "the process of ours that listens for it has ended")
	}
	defer conn.Close()
	if _, err := peerPID(conn); err != nil {
		return result{}, fmt.Errorf("%s: %w", p.socket, err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	deadline, _ := ctx.Deadline()
	o.Version, o.Session, o.Dir, o.Deadline = protocolVersion, p.agent.SessionID(), p.agent.Dir, deadline.UnixMilli()
	var r result
	if json.NewEncoder(conn).Encode(o) != nil || json.NewDecoder(io.LimitReader(conn, maxMessage)).Decode(&r) != nil {
		return result{}, errUnconfirmed
	}
	return r, r.err()
}
