package view

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/resources/catalogue"
)

// WhyNot says in a sentence why an action cannot be done to a row. It is "" if the action is worth trying, which
// the backend still checks. peek is nil if none has been read in the row's present state.
func (r *Row) WhyNot(verb app.Verb, peek *control.Peek) string {
	switch {
	case verb == app.Jump: // for another host's agent, it says how to get there
		return ""
	case r.Remote:
		return "It runs on another host, so it is read-only here."
	case verb == app.Answer, verb == app.Send, verb == app.Interrupt:
		return r.whyNotControl(control.Action(verb), peek)
	case r.Offers(verb, nil):
		return ""
	}
	switch verb {
	case app.Seen:
		return "It has no unseen result."
	case app.Mute:
		return "It is muted already."
	case app.Unmute:
		return "It is not muted."
	case app.SendChecks:
		return "It has no pull request that is known to have failed checks."
	case app.Stay:
		return "It is not due to continue after a limit."
	case app.Resume:
		return r.whyNotResume()
	case app.Stop:
		return r.whyNotStop()
	case app.Land:
		return whyNotLand(r.Agent)
	}
	return ""
}

func (r *Row) whyNotControl(action control.Action, peek *control.Peek) string {
	asks := r.NeedsPerson() || peek != nil && peek.Request != nil
	switch {
	case peek == nil, slices.Contains(peek.Can, action):
		return ""
	case r.State == agent.Gone:
		return "It has ended."
	case action == control.ActionAnswer && !asks:
		return "It asks nothing now."
	case !peek.Reached && peek.WhyNot != "":
		return Sentence(strings.TrimPrefix(peek.WhyNot, control.ErrUnreachable.Error()+": "))
	case action == control.ActionSend && (asks || r.State == agent.NeedsInput):
		return Sentence(control.ErrRequestOpen.Error())
	case action == control.ActionInterrupt && !asks && r.State != agent.Working:
		return Sentence(control.ErrNoTurn.Error())
	}
	return Sentence(cmp.Or(peek.WhyNot, "its tool has no safe way to do that"))
}

func (r *Row) whyNotResume() string {
	switch {
	case r.State != agent.Gone:
		return "It is running."
	case !catalogue.Lookup(r.Tool).Resumes():
		return "Only sessions of " + strings.Join(catalogue.Resumable(), ", ") + " can be resumed."
	}
	return "Its session's id is not known."
}

// whyNotStop allows an agent that has ended, for its leftovers, and a turn in a shared server.
func (r *Row) whyNotStop() string {
	switch {
	case r.State == agent.Gone:
		return ""
	case r.PartOfTurn:
		return "It is a subagent, and has no process of its own."
	case r.State.AtRest():
		return "It has no process of its own to end."
	}
	return ""
}

func whyNotLand(a *agent.Agent) string {
	switch {
	case a.Worktree.Path == "" || a.Worktree.Branch == "":
		return "It is on no branch."
	case a.OnBase:
		return "It works on the base branch, so there is nothing to merge."
	case a.PartOfTurn:
		return "It is a subagent."
	case app.InTurn(a):
		return "It is in the middle of a turn."
	}
	return ""
}

// Sentence makes a sentence of an error's text. Lines after the first, such as a setting to paste, stay as they are.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	text = string(unicode.ToUpper(first)) + text[size:]
	if strings.Contains(text, "\n") || strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}
