package web

import (
	"time"

	"reconciler/cmd/reconciler/internal/view"
	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

// List is what the page's inbox shows.
type List struct {
	Rows   []view.Row   `json:"rows"`
	Counts []view.Count `json:"counts,omitempty"`
	// Pending is how many agents wait or have an unseen result.
	Pending     int                     `json:"pending"`
	Lost        int                     `json:"lost,omitempty"`
	Actions     []view.Action           `json:"actions"`
	Errors      []reconcile.SourceError `json:"errors"`
	Hosts       []reconcile.Host        `json:"hosts,omitempty"` // only the unreachable ones
	HighPercent int                     `json:"high_percent"`
	Control     bool                    `json:"control"`
}

// encodeList returns the same bytes for as long as nothing that the page shows has changed.
func encodeList(backend *Backend, snapshot reconcile.Snapshot) []byte {
	agents := backend.Query.Filter.Select(snapshot.Rows())
	for i := range agents {
		agents[i].StartedAt = agents[i].StartedAt.Truncate(time.Minute) // one that is worked out from the boot time varies
	}
	rows := view.Rows(agents)
	for i := range rows {
		rows[i].Subject = view.OneLine(backend.Subject(rows[i].Agent))
	}
	data, _ := agent.JSON(List{ // the pass has made every time valid
		Rows: rows, Counts: view.Counts(agents), Pending: view.Pending(agents), Actions: view.Actions(), HighPercent: view.HighPercent,
		Lost:   len(backend.Query.Filter.Places().Select(snapshot.Lost)),
		Errors: snapshot.Errors, Hosts: snapshot.HostsThatAre(reconcile.Unreachable), Control: backend.Config.Control.Enabled,
	})
	return data
}
