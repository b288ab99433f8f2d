package logs

import (
	"bytes"
	"strings"

	"reconciler/reconcile/agent"
	"reconciler/reconcile/system/tail"
)

// ChosenName returns the name that the user gave a session, for a tool that has it only in its log.
// known is the name that an earlier call returned, which stands if the end of the log tells nothing.
func ChosenName(tool, path, known string) string {
	if tool != "qwen" || path == "" {
		return known
	}
	var logs tail.Cache[string]
	name, _, err := logs.Read(path, func(log *tail.Log) string { return qwenName(log, known) })
	if err != nil {
		return known
	}
	return name
}

// qwenName returns the latest title, if the user typed it. Qwen Code also marks a title as manual
// where a model wrote it for a bare /rename, or /branch took it from the first prompt.
func qwenName(log *tail.Log, known string) string {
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
		if !tail.Decode(data, &line) {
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
