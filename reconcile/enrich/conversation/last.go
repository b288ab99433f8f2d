package conversation

import (
	"slices"
	"strings"

	"reconciler/reconcile/agent"
)

// LastTurn reads the end of an agent's conversation. Its requests are the tool calls that have no result
// yet, so they count only while the agent is known to wait. They have no id.
func (r Reader) LastTurn(src *Source, a agent.Agent, s Session) (t Turn) {
	if a.State != agent.Working {
		t = r.TurnOf(src, s)
	}
	if r.CompleteTurn != nil {
		r.CompleteTurn(src, a, s.Path, &t)
	}
	return t
}

// TurnOf returns the last reply since the last prompt, the open calls from there on, and the error that
// ended the turn.
func (r Reader) TurnOf(src *Source, s Session) (t Turn) {
	src.Hurried = true
	replied, newest, cutShort := "", true, false
	for m := range r.Messages(src, s) {
		if m.Role == User || m.Earlier && (cutShort || len(t.Requests) > 0) || replied != "" && m.Response != replied {
			break
		}
		switch {
		case m.Mark == Failure && newest:
			t.Error = m.Text
		case m.IsReply():
			t.Reply, replied = strings.TrimSpace(m.Text+"\n\n"+t.Reply), m.Response
		case m.IsCall() && m.Open && !m.Started:
			t.Requests = append(t.Requests, requestOf(m))
		}
		newest, cutShort = false, cutShort || m.Mark == Failure || m.Mark == Interruption
	}
	slices.Reverse(t.Requests)
	return t
}

func requestOf(m *Message) Call {
	request := Call{Kind: KindQuestion, Tool: m.Tool, Input: m.Input}
	if len(request.Questions()) == 0 {
		request.Kind = KindPermission
	}
	return request
}
