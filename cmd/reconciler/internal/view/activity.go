package view

import (
	"strconv"
	"strings"

	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

// shownRepeats is the fewest repeats of a call that are worth a mention.
const shownRepeats = 3

func doing(activity agent.Activity) string {
	switch {
	case activity.Retrying:
		return "retrying"
	case activity.Repeats < shownRepeats:
		return activity.Tool
	case activity.Tool == "":
		return "same call ×" + strconv.Itoa(activity.Repeats)
	}
	return activity.Tool + " ×" + strconv.Itoa(activity.Repeats)
}

// OneLine is a call's command or file as it is safe to show on one line.
func OneLine(text string) string {
	const most = 400
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return control.Visible(strings.NewReplacer("\r\n", " ↵ ", "\n", " ↵ ", "\t", " ").Replace(strings.TrimSpace(text)))
}
