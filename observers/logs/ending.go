package logs

import (
	"bytes"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/fileio"
	"reconciler/reconcile/system/process"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/tail"
	"reconciler/resources/catalogue"
)

// Ending returns the last status of a session that has ended while its hooks say that a turn is
// open. A tool can stop the hook for a turn's end as it exits, or have none for an interrupt, and
// then only its log knows.
func (l *Observer) Ending(record *records.Record) agent.Status {
	tool := catalogue.Lookup(record.Tool)
	if tool == nil {
		return record.Status
	}
	parse := formatOf(tool).read
	if tool.Log.EndFormat == "claude" {
		parse = readClaude
	}
	if parse == nil {
		return record.Status
	}
	path := l.logOf(process.NewTable(), tool, record)
	if path == "" {
		return record.Status
	}
	r, _, err := l.readings.Read(path, parse)
	switch {
	case err == nil && r.status.State.AtRest() && r.last.After(record.Since.Add(-clockSlack)):
		return r.status
	case fileio.Missing(err) && record.InTurn() && record.Headless && record.Closed && tool.Log.EndFormat != "":
		return agent.Status{State: agent.Unknown} // it was told to keep no log
	}
	return record.Status
}

// claudeLine is a line of a transcript. Its content is prose, and has no field.
type claudeLine struct {
	Type      string    `json:"type"`
	Timestamp tail.Time `json:"timestamp"`
	Sidechain bool      `json:"isSidechain"`
	APIError  bool      `json:"isApiErrorMessage"`
	Message   struct {
		StopReason string `json:"stop_reason"`
	} `json:"message"`
}

// readClaude tells from the last message of a transcript whether its turn has ended.
func readClaude(log *tail.Log) reading {
	for text := range log.Backward() {
		var line claudeLine
		if !tail.Decode(text, &line) || line.Sidechain || line.Type != "user" && line.Type != "assistant" {
			continue
		}
		r := reading{status: working(), last: line.Timestamp.Time}
		switch reason := line.Message.StopReason; {
		case line.APIError:
			r.status = ended(agent.Failed)
		case line.Type == "user" && bytes.Contains(text, []byte(`"text":"[Request interrupted by user`)):
			r.status = ended(agent.Interrupted)
		case reason != "" && reason != "tool_use" && reason != "pause_turn":
			r.status = ended(agent.Completed)
		}
		return r
	}
	return reading{}
}
