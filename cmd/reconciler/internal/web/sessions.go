package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/proctree"
	"reconciler/resources/catalogue"
)

// Sessions is what the page's screen of that name shows.
type Sessions struct {
	Lost    []storedRow `json:"lost"`
	Stopped []storedRow `json:"stopped"`
	// Repos and Tools are what a new agent can be started in and with. The default tool is first.
	Repos     []string      `json:"repos"`
	Tools     []string      `json:"tools"`
	Processes app.Processes `json:"processes"`
}

// storedRow is a session that can be resumed.
type storedRow struct {
	ID    agent.ID  `json:"id"`
	Label string    `json:"label"`
	Tool  string    `json:"tool"`
	Place string    `json:"place"`
	Since time.Time `json:"since"`
	// Error says why its latest resume failed, and Removed that its folder is gone.
	Error   string `json:"error,omitempty"`
	Removed bool   `json:"removed,omitempty"`
}

var fromPage = app.Caller{Interface: "web"}

func (s *Server) sessions(r *http.Request) (any, error) {
	backend := s.backend.Load()
	all, reasons := backend.Snapshot(r.Context(), app.Query{}), backend.ResumeErrors()
	rows := func(agents []agent.Agent) []storedRow {
		rows := []storedRow{}
		for _, a := range backend.Query.Filter.Places().Select(agents) {
			rows = append(rows, storedRow{a.ID, a.Label, a.Tool, view.Place(&a), a.Since, reasons[a.ID], isRemoved(&a)})
		}
		return rows
	}
	usual := backend.Config.Sessions.Tool
	others := slices.DeleteFunc(catalogue.Resumable(), func(tool string) bool { return tool == usual })
	processes, err := backend.Processes(all, backend.Query.Filter.Places())
	return Sessions{rows(all.Lost), rows(backend.Stopped(all)), append([]string{}, backend.KnownRepos(all)...), append([]string{usual}, others...), processes}, err
}

// start takes no path but a known repository's, and no arguments for the agent.
func (s *Server) start(r *http.Request) (any, error) {
	var body struct {
		Repo   string `json:"repo"`
		Tool   string `json:"tool"`
		Name   string `json:"name"`
		Prompt string `json:"prompt"`
	}
	backend, ctx := s.backend.Load(), context.WithoutCancel(r.Context())
	if err := cmp.Or(backend.Control.CheckOn(), decodeBody(r, &body)); err != nil {
		return nil, err
	}
	if !slices.Contains(backend.KnownRepos(backend.Snapshot(ctx, app.Query{})), body.Repo) {
		return nil, refusal{http.StatusBadRequest, errors.New("that is not a repository that the config names or an agent has worked in")}
	}
	launched, err := backend.Start(ctx, fromPage, app.NewAgent{Dir: body.Repo, Tool: body.Tool, Name: body.Name, Prompt: body.Prompt})
	return started{done{strings.Join(launched.Notes, "; ")}, launched.Agent.ID}, err
}

// started names the new agent, so that the page can open it.
type started struct {
	done
	ID agent.ID `json:"id"`
}

// onStored resumes or stops the lost and stopped sessions that the page has shown, by their whole ids.
func (s *Server) onStored(verb app.Verb) handler {
	return func(r *http.Request) (any, error) {
		var body struct {
			IDs       []agent.ID `json:"ids"`
			Confirmed bool       `json:"confirmed"`
		}
		backend, ctx := s.backend.Load(), context.WithoutCancel(r.Context())
		if err := cmp.Or(backend.Control.CheckOn(), decodeBody(r, &body)); err != nil {
			return nil, err
		}
		all := backend.Snapshot(ctx, app.Query{})
		agents := backend.Query.Filter.Places().Select(slices.Concat(all.Lost, backend.Stopped(all)))
		agents = slices.DeleteFunc(agents, func(a agent.Agent) bool { return !slices.Contains(body.IDs, a.ID) })
		if len(agents) == 0 {
			return nil, refusal{http.StatusNotFound, errors.New("no lost or stopped session has that id")}
		}
		outcome, err := backend.Do(ctx, fromPage, app.Action{Verb: verb, Agents: agents, Confirmed: body.Confirmed})
		return done{outcome.Note}, err
	}
}

// stopLeftovers ends those of the pids that the page has shown which still are leftovers.
func (s *Server) stopLeftovers(r *http.Request) (any, error) {
	var body struct {
		PIDs []int `json:"pids"`
	}
	backend, ctx := s.backend.Load(), context.WithoutCancel(r.Context())
	if err := cmp.Or(backend.Control.CheckOn(), decodeBody(r, &body)); err != nil {
		return nil, err
	}
	found, err := backend.Processes(backend.Snapshot(ctx, app.Query{}), backend.Query.Filter.Places())
	if err != nil {
		return nil, err
	}
	shown := slices.DeleteFunc(found.Leftovers, func(p proctree.Process) bool { return !slices.Contains(body.PIDs, p.PID) })
	return done{}, backend.StopLeftovers(ctx, fromPage, shown)
}

// stopPlan is what the page shows before a stop.
type stopPlan struct {
	Processes string `json:"processes"`
	InTurn    bool   `json:"in_turn"`
}

func planStop(ctx context.Context, t target) (any, error) {
	plans, err := t.PlanStop(ctx, t.agent)
	if err != nil {
		return nil, err
	}
	return stopPlan{view.Processes(plans[0].Processes), plans[0].InTurn}, nil
}
