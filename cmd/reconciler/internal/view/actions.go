package view

import (
	"slices"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

// Action is how the views offer one of the backend's actions. An answer is not among them: its keys
// and buttons come from the request.
type Action struct {
	Verb app.Verb `json:"verb"`
	// Key is its key in `watch`, and Help explains it there.
	Key  string `json:"-"`
	Help string `json:"-"`
	// Title is its button on the page, and Done what to say once it has worked.
	Title string `json:"title"`
	Done  string `json:"done"`

	// useful is nil where only a peek's `can` tells.
	useful func(*agent.Agent) bool
}

func always(*agent.Agent) bool { return true }

var actions = []Action{
	{app.Jump, "enter", "jump to the agent", "Jump to it", "Its terminal is in front", always},
	{app.Seen, "space", "mark seen, and go on", "Mark seen", "Marked as seen", func(a *agent.Agent) bool { return a.Unseen }},
	{app.Send, "s", "send a prompt", "Send", "Sent", nil},
	{app.Interrupt, "x", "interrupt, if pressed twice", "Interrupt", "Interrupted", nil},
	{app.SendChecks, "F", "send or copy its failed checks", "Send failed checks", "Sent the failed checks", func(a *agent.Agent) bool { return a.ChecksFail() }},
	{app.Name, "R", "name", "Name", "Named", always},
	{app.Mute, "m", "mute", "Mute", "Muted", func(a *agent.Agent) bool { return !a.Muted }},
	{app.Unmute, "m", "unmute", "Unmute", "Unmuted", func(a *agent.Agent) bool { return a.Muted }},
	{app.Stay, "C", "do not continue after its limit", "Do not continue", "Cancelled", func(a *agent.Agent) bool { return !a.ContinuesAt.IsZero() }},
	{app.Resume, "O", "resume", "Resume", "Resumed", func(a *agent.Agent) bool {
		return a.State == agent.Gone && a.SessionID() != "" && catalogue.Lookup(a.Tool).Resumes()
	}},
	{app.Stop, "X", "stop, after showing what that ends", "Stop", "Stopped", func(a *agent.Agent) bool { return a.State != agent.Gone && a.PID != 0 && !a.PartOfTurn }},
	{app.Land, "L", "check and merge its branch, after showing the plan", "Land", "Landed", func(a *agent.Agent) bool { return whyNotLand(a) == "" }},
}

// removeAction is about a worktree, and not an agent.
var removeAction = Action{app.Remove, "X", "remove it, and keep its branch", "Remove", "Removed", nil}

// Actions is the one table of actions on agents, the most used first.
func Actions() []Action { return slices.Clone(actions) }

// ActionOf returns a verb's entry in the table.
func ActionOf(verb app.Verb) Action {
	if verb == app.Remove {
		return removeAction
	}
	return actions[slices.IndexFunc(actions, func(action Action) bool { return action.Verb == verb })]
}

// Offers reports whether an action is of use on a row, whose latest peek lists can.
func (r *Row) Offers(verb app.Verb, can []control.Action) bool {
	return slices.Contains(r.Actions, verb) || slices.Contains(can, control.Action(verb))
}
