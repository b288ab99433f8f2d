package logs

import (
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/resources/catalogue"
)

// Ending returns the last status of a session that has ended while its hooks say that a turn is
// open. A tool can stop the hook for a turn's end as it exits, or have none for an interrupt, and
// then only its log knows.
func (l *Observer) Ending(record *records.Record) agent.Status {
	format := l.Formats[record.Tool]
	parse := format.Read
	if format.End != nil {
		parse = format.End
	}
	if parse == nil {
		return record.Status
	}
	path := l.logOf(process.NewTable(), catalogue.Lookup(record.Tool), record)
	if path == "" {
		return record.Status
	}
	r, _, err := l.readings.Read(path, parse)
	switch {
	case err == nil && r.Status.State.AtRest() && r.Last.After(record.Since.Add(-ClockSlack)):
		return r.Status
	case fileio.Missing(err) && record.InTurn() && record.Headless && record.Closed && format.End != nil:
		return agent.Status{State: agent.Unknown} // it was told to keep no log
	}
	return record.Status
}

// ChosenName returns the name that the user gave a session, for a tool whose hooks do not tell it.
func (l *Observer) ChosenName(record *records.Record) string {
	read := l.Formats[record.Tool].Name
	if read == nil || record.Turn.Transcript == "" {
		return record.Name
	}
	return read(record)
}
