package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/conversation"
	"reconciler/reconcile/system/terminal"
	"reconciler/resources/catalogue"
)

// lookTimeout is how long a channel has to say what is open, before the log is read instead.
const lookTimeout = 2 * time.Second

// Peek is what an agent asks or last said. Its JSON form is `peek --json`, a public contract.
// Its text has been through [Visible], and is empty with `[privacy] show_text = false`.
type Peek struct {
	Version int      `json:"version"`
	ID      agent.ID `json:"id"`
	// Can lists the actions that would work now.
	Can []Action `json:"can"`
	// WhyNot says why the agent cannot be reached, or why Can lacks an action that fits its state.
	WhyNot string `json:"why_not,omitempty"`
	// Reached says that the agent's channel responded.
	Reached bool `json:"-"`
	// Title is the one that the agent generated for the conversation, on one line.
	Title string `json:"title,omitempty"`
	// Request is the oldest open request, and Queued the others.
	Request *Request  `json:"request,omitempty"`
	Queued  []Request `json:"queued,omitempty"`
	// Reply is the agent's last reply, with the error of a turn that failed. It is set only at rest.
	Reply string `json:"reply,omitempty"`
	// Screen is left for the caller to fill from [Controller.Screen], since it costs a process.
	Screen string `json:"screen,omitempty"`
	// Hidden says that `[privacy] show_text` is false.
	Hidden bool `json:"hidden,omitempty"`
}

// Requests returns every open request, the oldest first.
func (p Peek) Requests() []Request {
	if p.Request == nil {
		return nil
	}
	return append([]Request{*p.Request}, p.Queued...)
}

// Peek looks at an agent, through its channel if control is on, and in its log. It changes nothing.
// What cannot be read is left out.
func (c *Controller) Peek(ctx context.Context, a agent.Agent) Peek {
	peek := Peek{Version: 1, ID: a.ID, Can: []Action{}, Hidden: !c.Config.Privacy.ShowText}
	var seen View
	ch, err := c.channelOf(a)
	if err == nil {
		ctx, cancel := context.WithTimeout(ctx, lookTimeout)
		defer cancel()
		seen, err = ch.Look(ctx)
	}
	logged := c.readLog(ctx, a, len(seen.Requests) == 0 && a.State != agent.Working)
	if len(seen.Requests) == 0 && a.NeedsPerson() {
		seen.Requests = logged.Requests
	}
	if err == nil {
		peek.Reached = true
		peek.Can, err = possible(a, seen, peek.Hidden)
	}
	if err != nil {
		peek.WhyNot = Visible(err.Error())
	}
	for _, open := range seen.Requests {
		request := describe(open, !peek.Hidden)
		if peek.Request == nil {
			peek.Request = &request
		} else {
			peek.Queued = append(peek.Queued, request)
		}
	}
	if peek.Hidden {
		return peek
	}
	peek.Title = agent.Printable(cmp.Or(seen.Title, logged.Title))
	if (a.State.AtRest() || a.State == agent.Gone) && peek.Request == nil {
		peek.Reply = cmp.Or(lastWords(seen.Turn), lastWords(logged))
	}
	return peek
}

// lastWords is a turn's reply, and then its error.
func lastWords(turn conversation.Turn) string {
	words := cut(turn.Reply)
	if turn.Error != "" {
		words = strings.TrimLeft(words+"\n\nError: "+cut(turn.Error), "\n")
	}
	return visibleProse(words)
}

// readLog returns what an agent's transcript says. With current, it waits for one that lags behind the state.
func (c *Controller) readLog(ctx context.Context, a agent.Agent, current bool) conversation.Turn {
	reader := c.Tools[a.Tool].Conversation
	if reader.Records == nil || !isLocal(a) {
		return conversation.Turn{}
	}
	src := conversation.NewSource(ctx)
	defer src.Close()
	session := reader.Locate(src, c.Config, a)
	if session.Path == "" {
		return conversation.Turn{}
	}
	if current {
		time.Sleep(min(reader.Lag, time.Until(a.Since.Add(reader.Lag))))
	}
	return reader.LastTurn(src, a, session)
}

// Screen returns the text on an agent's terminal, or "" if that cannot be read or text is hidden. It has
// no escape sequence but, with colour, those that set colours. Agents is the whole list.
func (c *Controller) Screen(ctx context.Context, a agent.Agent, agents []agent.Agent, colour bool) string {
	if !c.Config.Privacy.ShowText || !isLocal(a) {
		return ""
	}
	read := terminal.Controller{Env: c.Config.Env}.Read
	if colour {
		read = terminal.Controller{Env: c.Config.Env}.ReadColour
	}
	screen, _ := read(ctx, a, agents)
	return screen
}

// possible returns the actions that a reachable agent takes in its present state, and why it does not
// take others that fit that state.
func possible(a agent.Agent, seen View, hidden bool) (can []Action, whyNot error) {
	can = []Action{}
	consider := func(action Action, refusal error) {
		if refusal == nil && slices.Contains(catalogue.Lookup(a.Tool).Control.Can, string(action)) {
			can = append(can, action)
		}
		whyNot = errors.Join(whyNot, refusal)
	}
	answerable := slices.ContainsFunc(seen.Requests, func(open conversation.Call) bool {
		return open.ID != "" && (open.CannotDeny == "" || describe(open, !hidden).CannotApprove == "")
	})
	asks := a.NeedsPerson() || len(seen.Requests) > 0
	if answerable {
		consider(ActionAnswer, nil)
	} else if asks {
		consider(ActionAnswer, refused(a, "answer", "only its own keyboard can answer this request"))
	}
	if !asks && a.State != agent.NeedsInput {
		consider(ActionSend, seen.refusal(a, ActionSend))
	}
	if asks || a.State == agent.Working {
		consider(ActionInterrupt, seen.refusal(a, ActionInterrupt))
	}
	return can, whyNot
}
