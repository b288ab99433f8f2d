package claude

import (
	"bytes"
	"context"
	"path/filepath"
	"strconv"

	"reconciler/observers/logs"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/tail"
)

// Log tells how a run ended, since `claude -p` kills its Stop hook as it exits.
func Log() logs.Format { return logs.Format{End: readEnding, Name: nameInSessionFile} }

// nameInSessionFile lets a hook record the name. Claude deletes that file when its terminal closes.
func nameInSessionFile(record *records.Record) string {
	path := filepath.Join(record.Turn.Transcript, "../../../sessions", strconv.Itoa(record.Process.PID)+".json")
	file, err := new(Sessions).read(context.Background(), path)
	if err != nil {
		return record.Name
	}
	return agent.CleanName(file.content.chosenName())
}

// endingLine is a line of a transcript. Its content is prose, and has no field.
type endingLine struct {
	Type      string       `json:"type"`
	Timestamp lenient.Time `json:"timestamp"`
	Sidechain bool         `json:"isSidechain"`
	APIError  bool         `json:"isApiErrorMessage"`
	Message   struct {
		StopReason string `json:"stop_reason"`
	} `json:"message"`
}

// readEnding tells from the last message of a transcript whether its turn has ended.
func readEnding(log *tail.Log) logs.Reading {
	for text := range log.Backward() {
		var line endingLine
		if !lenient.Decode(text, &line) || line.Sidechain || line.Type != "user" && line.Type != "assistant" {
			continue
		}
		r := logs.Reading{Status: logs.Working(), Last: line.Timestamp.Time}
		switch reason := line.Message.StopReason; {
		case line.APIError:
			r.Status = logs.Ended(agent.Failed)
		case line.Type == "user" && bytes.Contains(text, []byte(`"text":"[Request interrupted by user`)):
			r.Status = logs.Ended(agent.Interrupted)
		case reason != "" && reason != "tool_use" && reason != "pause_turn":
			r.Status = logs.Ended(agent.Completed)
		}
		return r
	}
	return logs.Reading{}
}
