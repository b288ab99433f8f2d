package web

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
)

// agents is `who --json`.
func (s *Server) agents(r *http.Request) (any, error) {
	backend := s.backend.Load()
	selected, err := backend.Select(r.Context(), backend.Query)
	return selected.Snapshot, err
}

// target is a request about one agent of this machine.
type target struct {
	*Backend
	request *http.Request
	agent   agent.Agent
	all     reconcile.Snapshot
}

var errNoAgent = refusal{http.StatusNotFound, errors.New("no agent or session of this machine has that id or name")}

// targetOf has no agent yet. An action gets a pass of its own, as a command does.
func (s *Server) targetOf(r *http.Request) target {
	t := target{Backend: s.backend.Load(), request: r}
	latest, _ := s.feed.current()
	if latest != nil && r.Method == http.MethodGet {
		t.all = *latest
	} else {
		t.all = t.Snapshot(r.Context(), app.Query{Terminals: true})
	}
	t.all.Agents, t.all.Ended = local(t.all.Agents), local(t.all.Ended)
	return t
}

// find returns the agent that a word means to a command, running or not.
func (t target) find(ctx context.Context, word string) (agent.Agent, error) {
	rows := t.Query.Filter.Select(t.all.Rows())
	i := slices.IndexFunc(rows, func(a agent.Agent) bool { return string(a.ID) == word })
	if i >= 0 {
		return rows[i], nil
	}
	a, err := t.FindResumable(ctx, t.all, word)
	_, unknown := errors.AsType[*reconcile.UnknownNameError](err)
	if app.IsInvalid(err) && !unknown { // it means several
		return a, refusal{http.StatusNotFound, err}
	}
	if err != nil || len(t.Query.Filter.Select([]agent.Agent{a})) == 0 {
		return a, errNoAgent
	}
	return a, nil
}

// withAgent finds the agent by its whole id. It may have ended.
func (s *Server) withAgent(do func(context.Context, target) (any, error)) handler {
	return func(r *http.Request) (any, error) {
		t, id := s.targetOf(r), r.PathValue("id")
		found, err := t.find(r.Context(), id)
		if err != nil || string(found.ID) != id {
			return nil, errNoAgent
		}
		t.agent = found
		return do(r.Context(), t)
	}
}

// linkedAgent is the agent that a link means.
type linkedAgent struct {
	Row view.Row `json:"row"`
	// Removed says that its folder is gone.
	Removed bool `json:"removed,omitempty"`
}

// linked takes whatever selects an agent in a command, such as a short id or a label.
func (s *Server) linked(r *http.Request) (any, error) {
	a, err := s.targetOf(r).find(r.Context(), r.PathValue("word"))
	if err != nil {
		return nil, err
	}
	return linkedAgent{view.RowOf(&a), isRemoved(&a)}, nil
}

func isRemoved(a *agent.Agent) bool {
	_, err := fileio.Stat(a.Dir)
	return a.Dir != "" && fileio.Missing(err)
}

// markSeen marks the results of the agents that the page has shown, by their whole ids.
func (s *Server) markSeen(r *http.Request) (any, error) {
	var body struct {
		IDs []agent.ID `json:"ids"`
	}
	if err := decodeBody(r, &body); err != nil {
		return nil, err
	}
	t := s.targetOf(r)
	shown := slices.DeleteFunc(t.Query.Filter.Select(t.all.Rows()), func(a agent.Agent) bool { return !slices.Contains(body.IDs, a.ID) })
	_, err := t.Do(context.WithoutCancel(r.Context()), fromPage, app.Action{Verb: app.Seen, Agents: shown})
	return done{}, err
}

// local returns this machine's agents as a list without the fleet has them.
func local(agents []agent.Agent) []agent.Agent {
	agents = slices.DeleteFunc(slices.Clone(agents), func(a agent.Agent) bool { return view.IsRemote(&a) })
	for i := range agents {
		agents[i].Host = ""
	}
	return agents
}

// do carries out an action on the agent. A phone that goes to sleep must not cut it off halfway.
func (t target) do(ctx context.Context, action app.Action) (any, error) {
	action.Agents = []agent.Agent{t.agent}
	outcome, err := t.Do(context.WithoutCancel(ctx), app.Caller{Interface: "web", Agents: t.all.Rows()}, action)
	return done{outcome.Note}, err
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
	return t.do(ctx, app.Action{Verb: app.Answer, Answer: given})
}

// act does any action but an answer. The body has the text of a prompt or the name, where one is needed.
func act(verb app.Verb) func(context.Context, target) (any, error) {
	return func(ctx context.Context, t target) (any, error) {
		var body struct {
			Text      string `json:"text"`
			Name      string `json:"name"`
			Confirmed bool   `json:"confirmed"`
		}
		var err error
		if verb == app.Send || verb == app.SendChecks || verb == app.Name || (verb == app.Stop || verb == app.Resume) && t.request.ContentLength != 0 {
			err = decodeBody(t.request, &body)
		}
		if err != nil {
			return nil, err
		}
		if verb == app.Name {
			body.Text = body.Name
		}
		return t.do(ctx, app.Action{Verb: verb, Text: body.Text, Confirmed: body.Confirmed})
	}
}
