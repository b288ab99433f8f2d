package cline

import (
	"context"
	"slices"
	"time"

	"github.com/ncruces/go-sqlite3"

	"reconciler/reconcile"
	"reconciler/reconcile/system/fileio/sqlitefile"
	"reconciler/reconcile/system/scan"
	"reconciler/resources/catalogue"
)

// client is the process that last drove a session in the hub.
type client struct {
	pid        int
	registered time.Time
	// asOf is the time of the manifest for which it was looked up.
	asOf time.Time
}

// hubLog is the hub's database of events. It is opened when first needed.
type hubLog struct {
	path string
	db   *sqlite3.Conn
}

func (h *hubLog) close() {
	if h.db != nil {
		_ = h.db.Close() // nothing was written
	}
}

const clientQuery = `
	SELECT json_extract(envelope_json, '$.payload.metadata.pid'), created_at FROM hub_events
	WHERE session_id IS NULL AND event = 'hub.client.registered' AND json_extract(envelope_json, '$.payload.clientId') = (
		SELECT coalesce(json_extract(envelope_json, '$.payload.clientId'), json_extract(envelope_json, '$.payload.session.createdByClientId'))
		FROM hub_events WHERE session_id = ? AND event IN ('session.created', 'run.started') ORDER BY sequence DESC LIMIT 1)
	ORDER BY sequence DESC LIMIT 1`

// clientOf returns a pid of 0 if the log cannot be read or does not tell.
func (h *hubLog) clientOf(ctx context.Context, session string) client {
	if h.db == nil {
		db, err := sqlitefile.Open(ctx, h.path)
		if err != nil {
			return client{}
		}
		h.db = db
	}
	row, _, err := h.db.Prepare(clientQuery)
	if err != nil {
		return client{}
	}
	defer row.Close()
	if row.BindText(1, session) != nil || !row.Step() {
		return client{}
	}
	return client{pid: row.ColumnInt(0), registered: time.UnixMilli(row.ColumnInt64(1))}
}

// terminalOf returns the terminal of a session in the hub, if it has one, and whether that is known.
func (c *Observer) terminalOf(ctx context.Context, view *reconcile.View, log *hubLog, s session, matches []scan.Match) (scan.Match, bool) {
	terminals := slices.DeleteFunc(slices.Clone(matches), func(m scan.Match) bool { return m.Role != catalogue.Session })
	if len(terminals) == 0 {
		return scan.Match{}, true
	}
	known := c.clients.At(s.Path)
	if !known.asOf.Equal(s.UpdatedAt) {
		if found := log.clientOf(ctx, s.SessionID); found.pid != 0 {
			*known = found
		}
		// The event of a turn's start and the manifest are written in no known order.
		if view.Now.Sub(s.UpdatedAt) > clockSlack {
			known.asOf = s.UpdatedAt
		}
	}
	return running(view, terminals, known.pid, known.registered), known.pid != 0
}
