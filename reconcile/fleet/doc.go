// Package fleet makes one list of many machines, through a NATS JetStream key-value bucket.
//
// Each host writes one [Entry] under its own key: on a change, and again as a heartbeat. The entry
// is the whole truth about that host, so a lost write is mended by the next, as a missed event is by
// the next pass. A [Publisher] writes it; [Pass] and [Updates] add everyone else's to what is seen here.
//
// Only the server's clock says whether a host is still there: it stamps each entry as it stores it,
// and stamps its answer when asked about the bucket, which takes no permission to write.
//
// Any fault ends a connection, and a new one starts from nothing after a back-off. That one path
// covers a restart, an election, a lost bucket and renewed credentials alike.
package fleet
