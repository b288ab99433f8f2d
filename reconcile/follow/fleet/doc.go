// Package fleet makes one list of many machines, through a NATS JetStream key-value bucket.
//
// Each host writes one [Entry] under its own key: on a change, and again as a heartbeat. The entry
// holds the host's whole list, so the next write makes up for a lost one.
// A [Publisher] writes it; [Pass] and [Updates] add the other hosts to the local list.
//
// Only the server's clock says whether a host is still there: it stamps each entry as it stores it,
// and stamps its answer when asked about the bucket, which takes no permission to write.
//
// Any fault ends a connection, and a new one starts from nothing after a back-off. That one path
// covers a restart, an election, a lost bucket and renewed credentials alike.
package fleet
