package control

import (
	"strings"
	"testing"
)

func TestASummaryIsOneLineAndMarksWhatItLeavesOut(t *testing.T) {
	for want, request := range map[string]Request{
		"Bash: ls -l":    {Kind: KindPermission, Tool: "Bash", Text: "ls\t-l"},
		"Bash: ls …":     {Kind: KindPermission, Tool: "Bash", Text: "\nls\nrm -rf build"},
		"Bash":           {Kind: KindPermission, Tool: "Bash"},
		"Which?":         {Kind: KindQuestion, Tool: "AskUserQuestion", Text: "Which?"},
		"Plan: # Fix it": {Kind: KindPlan, Tool: "ExitPlanMode", Text: "# Fix it"},

		strings.Repeat("長", maxSummary/3) + " …": {Text: strings.Repeat("長", maxSummary)},
	} {
		if got := request.Summary(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
