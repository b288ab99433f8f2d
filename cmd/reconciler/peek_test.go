package main

import (
	"testing"

	"reconciler/hack/fixture"
	"reconciler/reconcile/act/control"
	"reconciler/reconcile/agent"
)

func TestPeekLeavesOutAScreensEmptyRowsAndRepeatedWords(t *testing.T) {
	peek := control.Peek{
		Request: &control.Request{ID: "r1", Kind: control.KindQuestion, Tool: "question"},
		Screen:  "\n\ntop\n\n \n\n\n  bottom",
	}
	text := formatPeek(agent.Agent{ID: agent.NewID("opencode", "s1"), Tool: "opencode"}, peek)
	fixture.WantIn(t, text, "Request r1 (question):", "Screen:\n  top\n  \n    bottom\n")
}
