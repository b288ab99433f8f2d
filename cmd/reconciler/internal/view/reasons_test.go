package view

import (
	"testing"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

func TestWhyAnActionCannotBeDone(t *testing.T) {
	in := func(state agent.State) agent.Agent {
		return agent.Agent{Tool: "claude", Status: agent.Status{State: state}}
	}
	reached := &control.Peek{Reached: true}
	for _, c := range []struct {
		agent agent.Agent
		verb  app.Verb
		peek  *control.Peek
		want  string
	}{
		{in(agent.Idle), app.Send, nil, ""},
		{in(agent.Idle), app.Send, &control.Peek{Can: []control.Action{control.ActionSend}}, ""},
		{in(agent.Idle), app.Send, &control.Peek{WhyNot: "control is off:\nenabled = true"}, "Control is off:\nenabled = true"},
		{in(agent.Idle), app.Interrupt, reached, "The agent has no turn to interrupt."},
		{in(agent.Idle), app.Answer, reached, "It asks nothing now."},
		{in(agent.NeedsInput), app.Send, reached, "The agent is waiting for an answer, so it takes no prompt."},
		{in(agent.Working), app.Send, reached, "Its tool has no safe way to do that."},
		{in(agent.Gone), app.Send, &control.Peek{}, "It has ended."},
		{in(agent.Idle), app.Resume, nil, "It is running."},
		{in(agent.Gone), app.Resume, nil, "Its session's id is not known."},
		{in(agent.Idle), app.Stop, nil, "It has no process of its own to end."},
		{in(agent.Gone), app.Stop, nil, ""},
		{in(agent.Idle), app.Mute, nil, ""},
		{agent.Agent{Source: agent.Fleet.Name}, app.Mute, nil, "It runs on another host, so it is read-only here."},
	} {
		row := RowOf(&c.agent)
		if got := row.WhyNot(c.verb, c.peek); got != c.want {
			t.Errorf("%s when %s: got %q, want %q", c.verb, c.agent.State, got, c.want)
		}
	}
}
