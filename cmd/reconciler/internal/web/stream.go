package web

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

const (
	// maxStreams is well under maxConnections, so that open pages leave room for their requests.
	maxStreams = 32
	// beatEvery is how often a stream says that it is alive. The page calls itself stale without that.
	beatEvery = 5 * time.Second
)

// stream sends a line of JSON with the list, another whenever that changes, and one with only the time in between.
// Each line also says whether the passes have stopped coming.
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
		list := []byte("null")
		select {
		case <-r.Context().Done():
			return
		case <-changed:
			_, list = s.feed.current()
		case <-beat.C:
		}
		if !s.hasToken(r) {
			return
		}
		_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout))
		now := time.Now()
		_, err := fmt.Fprintf(w, `{"now":%d,"stale_since":%d,"list":%s}`+"\n", now.UnixMilli(), s.feed.staleSince(now), list)
		if errors.Join(err, connection.Flush()) != nil {
			return
		}
	}
}
