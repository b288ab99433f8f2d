package web

import (
	"cmp"
	"net/http"
	"time"

	"reconciler/cmd/reconciler/internal/app"
	"reconciler/cmd/reconciler/internal/table"
	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/enrich/checkouts"
)

// pageWorktrees is `worktrees --json`, with the words of its table.
type pageWorktrees struct {
	checkouts.Report
	Worktrees []pageCheckout `json:"worktrees"`
	ReadAt    time.Time      `json:"read_at"`
}

type pageCheckout struct {
	checkouts.Assessment
	// Folder and RepoName have ~ for the home folder.
	Folder   string `json:"folder"`
	RepoName string `json:"repo_name"`
	// Work is its changes against the base.
	Work string    `json:"work"`
	Pull view.Pull `json:"pull,omitzero"`
	// Labels has one for each of Agents.
	Labels []string `json:"labels,omitempty"`
}

func (s *Server) worktrees(r *http.Request) (any, error) {
	s.reports.Lock()
	defer s.reports.Unlock()
	backend, began := s.backend.Load(), time.Now()
	q, err := backend.WorktreeQuery(r.Context(), app.WorktreeScope{Filter: backend.Query.Filter})
	if err != nil {
		return nil, err
	}
	report := backend.WithPullRequests(r.Context(), backend.checkouts.List(r.Context(), q))
	labels := map[agent.ID]string{}
	for _, a := range q.Occupancy.Agents {
		labels[a.ID] = agent.Printable(a.Label)
	}
	shown, screen := pageWorktrees{report, []pageCheckout{}, began}, backend.screen()
	for _, tree := range report.Worktrees {
		row := pageCheckout{Assessment: *tree, Folder: screen.Path(tree.Path), RepoName: screen.Path(tree.RepoName()), Work: table.CheckoutChanges(&tree.Checkout)}
		row.Pull = view.PullOf(tree.PullStatus, 0)
		for _, id := range tree.Agents {
			row.Labels = append(row.Labels, cmp.Or(labels[id], id.Short()))
		}
		shown.Worktrees = append(shown.Worktrees, row)
	}
	return shown, nil
}
