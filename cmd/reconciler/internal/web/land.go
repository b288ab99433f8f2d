package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/reconcile/agent"
)

// proposals are the plans that pages were shown, the oldest first, and the jobs of those that were agreed to.
// A job belongs to the server, so it outlasts the request and the connection that started it.
type proposals struct {
	mu  sync.Mutex
	all []*proposal
}

type proposal struct {
	app.Proposal
	ticket, worktree string
	job              *app.Job
}

func (p *proposal) isRunning() bool { return p.job != nil && !p.job.State().Done }

// pagePlan is a plan or its refusal, or else the ticket of a job that is running in that worktree.
type pagePlan struct {
	Ticket   string   `json:"ticket,omitempty"`
	Running  bool     `json:"running,omitempty"`
	Lines    []string `json:"lines"`
	Question string   `json:"question,omitempty"`
	Commit   string   `json:"commit,omitempty"`
	Error    string   `json:"error,omitempty"`
	Prompt   string   `json:"prompt,omitempty"`
}

func (ps *proposals) find(matches func(*proposal) bool) *proposal {
	if i := slices.IndexFunc(ps.all, matches); i >= 0 {
		return ps.all[i]
	}
	return nil
}

func (ps *proposals) offer(worktree string, plan func() (app.Proposal, error)) pagePlan {
	const kept = 64
	ps.mu.Lock()
	running := ps.find(func(p *proposal) bool { return p.worktree == worktree && p.isRunning() })
	ps.mu.Unlock()
	shown := pagePlan{Lines: []string{}}
	if running != nil {
		shown.Ticket, shown.Running = running.ticket, true
		return shown
	}
	p, err := plan()
	for _, line := range p.Lines {
		shown.Lines = append(shown.Lines, agent.Printable(line))
	}
	if err != nil {
		shown.Error, shown.Prompt = err.Error(), app.PromptFor(err)
	}
	if err != nil || p.Question == "" {
		return shown
	}
	shown.Ticket, shown.Question, shown.Commit = rand.Text(), agent.Printable(p.Question), p.Commit
	ps.mu.Lock()
	defer ps.mu.Unlock()
	oldest := slices.IndexFunc(ps.all, func(p *proposal) bool { return !p.isRunning() })
	if len(ps.all) >= kept && oldest >= 0 {
		ps.all = slices.Delete(ps.all, oldest, oldest+1)
	}
	ps.all = append(ps.all, &proposal{Proposal: p, ticket: shown.Ticket, worktree: worktree})
	return shown
}

// cancelAll gives the jobs a moment to clean up.
func (ps *proposals) cancelAll() {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	limit, stop := context.WithTimeout(context.Background(), 2*time.Second)
	defer stop()
	for _, p := range ps.all {
		if p.job == nil {
			continue
		}
		p.job.Cancel()
		select {
		case <-p.job.Ended:
		case <-limit.Done():
		}
	}
}

func (s *Server) planLand(ctx context.Context, t target) (any, error) {
	var body struct {
		Squash bool `json:"squash"`
		Keep   bool `json:"keep"`
	}
	if err := cmp.Or(t.Control.CheckOn(), decodeBody(t.request, &body)); err != nil {
		return nil, err
	}
	return s.proposals.offer(t.agent.Worktree.Path, func() (app.Proposal, error) {
		return t.PlanLand(context.WithoutCancel(ctx), fromPage, t.agent, app.LandOptions{Squash: body.Squash, Keep: body.Keep})
	}), nil
}

// planRemove takes only a worktree of a repository that the Worktrees screen lists.
func (s *Server) planRemove(r *http.Request) (any, error) {
	var body struct {
		Path string `json:"path"`
	}
	backend, ctx := s.backend.Load(), context.WithoutCancel(r.Context())
	if err := cmp.Or(backend.Control.CheckOn(), decodeBody(r, &body)); err != nil {
		return nil, err
	}
	q, err := backend.WorktreeQuery(ctx, app.WorktreeScope{Filter: backend.Query.Filter})
	if err != nil {
		return nil, err
	}
	if !backend.CheckoutReader().Covers(ctx, q, body.Path) {
		return nil, refusal{http.StatusNotFound, errors.New("that is not one of the worktrees that are listed")}
	}
	return s.proposals.offer(body.Path, func() (app.Proposal, error) {
		return backend.PlanRemove(ctx, fromPage, body.Path, app.RemoveOptions{Save: true})
	}), nil
}

// withProposal finds the proposal that the path names, and holds the lock while do runs.
func (s *Server) withProposal(do func(*proposal) error) handler {
	return func(r *http.Request) (any, error) {
		s.proposals.mu.Lock()
		defer s.proposals.mu.Unlock()
		p := s.proposals.find(func(p *proposal) bool { return p.ticket == r.PathValue("ticket") })
		if p == nil {
			return nil, refusal{http.StatusNotFound, errors.New("the server no longer knows this plan, and may have restarted; ask for it again")}
		}
		if err := do(p); err != nil {
			return nil, err
		}
		if p.job == nil {
			return nil, refusal{http.StatusNotFound, errors.New("it was not started; ask for the plan again")}
		}
		return p.job.State(), nil
	}
}

// agree starts a proposal's job once, however often it is asked.
func (s *Server) agree(r *http.Request) (any, error) {
	var body struct {
		Commit string `json:"commit"`
	}
	backend := s.backend.Load()
	if err := cmp.Or(backend.Control.CheckOn(), decodeBody(r, &body)); err != nil {
		return nil, err
	}
	ctx := context.WithoutCancel(r.Context())
	if err := checkClient(r, backend.Snapshot(ctx, app.Query{}).Agents); err != nil {
		return nil, err
	}
	return s.withProposal(func(p *proposal) error {
		if body.Commit != p.Commit {
			return errors.New("that is not the commit that the plan showed")
		}
		if p.job == nil {
			p.job = backend.StartJob(ctx, p.Proposal)
		}
		return nil
	})(r)
}

func lookAtJob(*proposal) error { return nil }

func cancelJob(p *proposal) error {
	if p.job != nil {
		p.job.Cancel()
	}
	return nil
}
