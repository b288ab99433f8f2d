package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// agents is `who --json`.
func (s *Server) agents(r *http.Request) (any, error) {
	backend := s.backend.Load()
	return backend.Filter.Narrow(backend.Pass(r.Context(), time.Now()))
}

// target is a request about one agent of this machine.
type target struct {
	*Backend
	request *http.Request
	agent   agent.Agent
	all     reconcile.Snapshot
}

// withAgent finds the agent by its whole id. An action gets a pass of its own, as a command does.
func (s *Server) withAgent(do func(context.Context, target) (any, error)) handler {
	return func(r *http.Request) (any, error) {
		t := target{Backend: s.backend.Load(), request: r}
		if latest, _ := s.feed.current(); latest != nil && r.Method == http.MethodGet {
			t.all = *latest
		} else {
			t.all = t.Pass(r.Context(), time.Now())
		}
		t.all.Agents, t.all.Ended = local(t.all.Agents), local(t.all.Ended)
		rows := t.Filter.Select(t.all.Rows())
		i := slices.IndexFunc(rows, func(a agent.Agent) bool { return string(a.ID) == r.PathValue("id") })
		if i < 0 {
			return nil, refusal{http.StatusNotFound, errors.New("no agent of this machine has that id")}
		}
		t.agent = rows[i]
		return do(r.Context(), t)
	}
}

// local returns this machine's agents as a list without the fleet has them.
func local(agents []agent.Agent) []agent.Agent {
	agents = slices.DeleteFunc(slices.Clone(agents), isRemote)
	for i := range agents {
		agents[i].Host = ""
	}
	return agents
}

func (t target) caller() control.Caller {
	return control.Caller{Interface: "web", Agents: t.all.Agents}
}

// done is the answer to an action that has worked.
type done struct {
	Note string `json:"note,omitempty"`
}

func peek(ctx context.Context, t target) (any, error) { return t.Control.Peek(ctx, t.agent), nil }

func screen(ctx context.Context, t target) (any, error) {
	return map[string]string{"screen": t.Control.Screen(ctx, t.agent, t.all.Agents, false)}, nil
}

func answer(ctx context.Context, t target) (any, error) {
	var given control.Answer
	if err := decodeBody(t.request, &given); err != nil {
		return nil, err
	}
	if err := checkClient(t.request, t.all.Agents); err != nil {
		return nil, err
	}
	// A phone that goes to sleep must not cut the answer off halfway.
	return done{}, t.Control.Answer(context.WithoutCancel(ctx), t.caller(), t.agent, given)
}

func send(ctx context.Context, t target) (any, error) {
	var body struct {
		Text string `json:"text"`
	}
	if err := decodeBody(t.request, &body); err != nil {
		return nil, err
	}
	return done{}, t.Control.Send(context.WithoutCancel(ctx), t.caller(), t.agent, body.Text)
}

func interrupt(ctx context.Context, t target) (any, error) {
	return done{}, t.Control.Interrupt(context.WithoutCancel(ctx), t.caller(), t.agent)
}

func rename(_ context.Context, t target) (any, error) {
	var body struct {
		Name string `json:"name"`
	}
	if err := decodeBody(t.request, &body); err != nil {
		return nil, err
	}
	if err := agent.CheckName(body.Name); err != nil && body.Name != "" {
		return nil, refusal{http.StatusBadRequest, err}
	}
	return done{}, t.Inbox.SetName(t.agent, body.Name)
}

func markSeen(_ context.Context, t target) (any, error) { return done{}, t.Inbox.MarkSeen(t.agent) }

func jumpTo(ctx context.Context, t target) (any, error) {
	arrival, err := t.Jumper.To(ctx, t.agent, t.all.Rows())
	return done{arrival.Note}, err
}
