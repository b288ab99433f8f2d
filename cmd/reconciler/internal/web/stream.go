package web

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"reconciler/reconcile"
	"reconciler/reconcile/agent"
)

const (
	// maxStreams is well under maxConnections, so that open pages leave room for their requests.
	maxStreams = 32
	// beatEvery is how often a stream says that it is alive. The page calls itself stale without that.
	beatEvery = 5 * time.Second
)

// list is what the page's inbox shows.
type list struct {
	Rows    []row                   `json:"rows"`
	Errors  []reconcile.SourceError `json:"errors"`
	Hosts   []reconcile.Host        `json:"hosts,omitempty"`
	Control bool                    `json:"control"`
}

// row is an agent as `who --json` has it, with what that leaves for a view to say.
type row struct {
	agent.Agent
	Group      string `json:"group"`
	Stale      bool   `json:"stale,omitempty"`
	Remote     bool   `json:"remote,omitempty"`
	WindowName string `json:"window_name,omitempty"`
}

func encodeList(backend *Backend, snapshot reconcile.Snapshot) []byte {
	l := list{Rows: []row{}, Errors: snapshot.Errors, Hosts: slices.Clone(snapshot.Hosts), Control: backend.Config.Control.Enabled}
	for i := range l.Hosts {
		if l.Hosts[i].State == reconcile.Live {
			l.Hosts[i].LastSeen = time.Time{} // every heartbeat of a host would be a change
		}
	}
	for _, a := range backend.Filter.Select(snapshot.Rows()) {
		r := row{Agent: a, Group: groupOf(a), Stale: a.Stale, Remote: isRemote(a), WindowName: a.Terminal.WindowName}
		r.StartedAt = r.StartedAt.Truncate(time.Minute) // one that is worked out from the boot time varies
		l.Rows = append(l.Rows, r)
	}
	data, _ := agent.JSON(l) // the pass has made every time valid
	return data
}

// groupOf names the part of the queue that an agent is in.
func groupOf(a agent.Agent) string {
	switch {
	case a.NeedsPerson():
		return "waiting"
	case a.Unseen && a.Failed():
		return "failed"
	case a.Unseen:
		return "finished"
	case a.State == agent.Working:
		return "working"
	}
	return "rest"
}

func isRemote(a agent.Agent) bool { return a.Source == agent.Fleet.Name }

// stream sends a line of JSON whenever the list changes, and one with only the time in between.
func (s *Server) stream(w http.ResponseWriter, r *http.Request) {
	changed, ok := s.feed.watch()
	if !ok {
		fail(w, refusal{http.StatusServiceUnavailable, fmt.Errorf("%d pages are open already", maxStreams)})
		return
	}
	defer s.feed.unwatch(changed)
	w.Header().Set("Content-Type", "application/x-ndjson")
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Time{}) // its passing would end the request
	beat := time.NewTicker(beatEvery)
	defer beat.Stop()
	for {
		message := []byte("null")
		select {
		case <-r.Context().Done():
			return
		case <-changed:
			_, message = s.feed.current()
		case <-beat.C:
		}
		if !s.hasToken(r) {
			return
		}
		_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout))
		_, err := fmt.Fprintf(w, "{\"now\":%d,\"list\":%s}\n", time.Now().UnixMilli(), message)
		if errors.Join(err, connection.Flush()) != nil {
			return
		}
	}
}
