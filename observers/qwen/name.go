// Package qwen holds the code for Qwen Code.
package qwen

import (
	"bytes"
	"strings"

	"reconciler/observers/logs"
	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/lenient"
	"reconciler/reconcile/system/records"
	"reconciler/reconcile/system/tail"
)

// Log has the name that the user gave a session.
func Log() logs.Format { return logs.Format{Name: chosenName} }

func chosenName(record *records.Record) string {
	name, _, err := new(tail.Cache[string]).Read(record.Turn.Transcript, func(log *tail.Log) string { return readName(log, record.Name) })
	if err != nil {
		return record.Name
	}
	return name
}

// readName returns the latest title, if the user typed it. Qwen Code also marks a title as manual
// where a model wrote it for a bare /rename, or /branch took it from the first prompt.
func readName(log *tail.Log, known string) string {
	var title string
	typed := map[string]bool{known: true}
	for data := range log.Backward() {
		if !bytes.Contains(data, []byte(`"custom_title"`)) && !bytes.Contains(data, []byte(`"slash_command"`)) {
			continue
		}
		var line struct {
			Subtype       string
			SystemPayload struct{ CustomTitle, RawCommand string }
		}
		if !lenient.Decode(data, &line) {
			continue
		}
		words := strings.Fields(line.SystemPayload.RawCommand)
		switch {
		case line.Subtype == "custom_title" && title == "":
			title = agent.CleanName(strings.Join(strings.Fields(line.SystemPayload.CustomTitle), " "))
		case line.Subtype == "slash_command" && len(words) > 1 && (words[0] == "/rename" || words[0] == "/tag"):
			typed[agent.CleanName(strings.Join(words[1:], " "))] = true
		}
		if title != "" && typed[title] {
			return title
		}
	}
	if title == "" {
		return known
	}
	return ""
}
